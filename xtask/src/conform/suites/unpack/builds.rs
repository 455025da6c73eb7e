//! Makes a container of each kind that NVIDIA's programs can write.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result};

use crate::conform::suites::calls::nvcc;
use crate::conform::tools::{CUDA_LIBRARIES, FATBIN_HEADERS, NVCC};
use crate::conform::{Context, progress};
use crate::output_of;

/// The fatbins of every compression mode, in one file with zeros between them.
pub const PADDED: &str = "padded.fatbin";

const SOURCES: [(&str, &str); 3] = [
    ("scale.cu", "__global__ void scale(float *x, float a) { x[threadIdx.x] *= a; }"),
    ("twice.cu", "__device__ int twice(int x) { return 2 * x; }"),
    ("main.cu", "__device__ int twice(int);\n__global__ void k(int *x) { *x = twice(*x); }\nint main() {}"),
];

/// Each file, and the arguments of nvcc that make it.
const OBJECTS: [(&str, &str); 8] = [
    (
        "targets.o",
        "-c scale.cu -Xcompiler -fPIC -gencode arch=compute_75,code=[sm_75,compute_75] \
        -gencode arch=compute_90a,code=compute_90a -gencode arch=compute_100f,code=[sm_100f,compute_100f]",
    ),
    (
        "concat.o",
        "-c scale.cu --concat -lineinfo -gencode arch=compute_100,code=[sm_100,compute_100] \
        -gencode arch=compute_120,code=[sm_120,compute_120]",
    ),
    ("debug.o", "-c twice.cu -G"),
    ("lineinfo.o", "-c scale.cu -lineinfo --compress-mode speed"),
    ("uncompressed.o", "-c twice.cu -no-compress -Xcompiler -fPIC"),
    ("relocatable_device_code.o", "-dc twice.cu"),
    ("main.o", "-dc main.cu"),
    ("lto.o", "-dc twice.cu -dlto"),
];
const LINKED: [(&str, &str); 4] = [
    ("libshared.so", "--shared targets.o uncompressed.o"),
    ("libstatic.a", "--lib targets.o debug.o lineinfo.o relocatable_device_code.o"),
    ("program", "main.o relocatable_device_code.o targets.o"),
    ("relocatable_ptx", "--relocatable-ptx main.o relocatable_device_code.o"),
];

/// The names of the files that it has made in `folder`.
pub fn all(context: &Context, folder: &Path) -> Result<Vec<String>> {
    let mut files = fatbins(context, folder)?;
    SOURCES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    for builds in [&OBJECTS[..], &LINKED] {
        files.extend(progress::map("builds", builds, |(name, arguments)| {
            let mut nvcc = nvcc(context)?;
            nvcc.arg("-I").arg(context.tools.program(&FATBIN_HEADERS)?);
            nvcc.arg("-L").arg(context.tools.program(&CUDA_LIBRARIES)?);
            output_of(nvcc.args(arguments.split(' ')).args(["-o", name]).current_dir(folder))
                .context("nvcc needs g++")?;
            Ok(name.to_string())
        })?);
    }
    Ok(files)
}

/// The project's kernels, in each compression mode.
fn fatbins(context: &Context, folder: &Path) -> Result<Vec<String>> {
    let fatbinary = context.tools.program(&NVCC)?.with_file_name("fatbinary");
    let kernels = [("blur", 75), ("saxpy", 80), ("device_function", 86), ("row_sum", 90)];
    let images = kernels.map(|(name, number)| format!("--image3=kind=ptx,sm={number},file=kernels/{name}.ptx"));
    let (mut files, mut padded) = (Vec::new(), Vec::new());
    for mode in ["default", "size", "speed", "balance", "none"] {
        for concat in [None, Some("--concat")].into_iter().filter(|concat| concat.is_none() || mode != "none") {
            let name = format!("{mode}{}.fatbin", concat.unwrap_or_default());
            let mut command = Command::new(&fatbinary);
            command.args(["--compress-mode", mode]).args(concat).args(&images).current_dir(crate::root());
            output_of(command.arg("--create").arg(folder.join(&name)))?;
            padded.extend([fs::read(folder.join(&name))?, vec![0; 8]].concat());
            files.push(name);
        }
    }
    fs::write(folder.join(PADDED), padded)?;
    Ok([files, vec![PADDED.into()]].concat())
}
