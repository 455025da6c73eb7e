//! Installs pinned builds of NVIDIA's programs from their Python wheels.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use ptx_oracle::Ptxas;

/// A program in a wheel.
pub struct Pin {
    pub package: &'static str,
    version: &'static str,
    program: &'static str,
}

/// The ptxas that the checker follows.
pub const PTXAS: Pin = Pin { package: "nvidia-cuda-nvcc", version: "13.5.37", program: "nvidia/cu13/bin/ptxas" };
/// For modules that the newest no longer takes, newest first.
pub const OLDER_PTXAS: [Pin; 2] = [
    Pin { package: "nvidia-cuda-nvcc-cu12", version: "12.9.86", program: "nvidia/cuda_nvcc/bin/ptxas" },
    Pin { package: "nvidia-cuda-nvcc-cu11", version: "11.8.89", program: "nvidia/cuda_nvcc/bin/ptxas" },
];
pub const CUOBJDUMP: Pin =
    Pin { package: "nvidia-cuda-cuobjdump", version: "13.5.76", program: "nvidia/cu13/bin/cuobjdump" };
pub const NVDISASM: Pin =
    Pin { package: "nvidia-cuda-nvdisasm", version: "13.5.76", program: "nvidia/cu13/bin/nvdisasm" };
pub const NVCC: Pin = Pin { program: "nvidia/cu13/bin/nvcc", ..PTXAS };
pub const NVLINK: Pin = Pin { program: "nvidia/cu13/bin/nvlink", ..PTXAS };
/// The folder of the compiler that nvcc drives.
pub const NVVM: Pin = Pin { package: "nvidia-nvvm", program: "nvidia/cu13/nvvm", ..PTXAS };
/// The folders of the headers that nvcc needs.
pub const CUDA_HEADERS: [Pin; 3] = [
    Pin { package: "nvidia-cuda-crt", program: "nvidia/cu13/include", ..PTXAS },
    Pin { package: "nvidia-cuda-runtime", program: "nvidia/cu13/include", ..PTXAS },
    Pin { package: "nvidia-cuda-cccl", version: "13.3.5.0.6", program: "nvidia/cu13/include" },
];
/// The folder of the header that nvcc needs to embed a fatbin.
pub const FATBIN_HEADERS: Pin = Pin { program: "nvidia/cu13/include", ..PTXAS };
/// The folder of the libraries that nvcc links.
pub const CUDA_LIBRARIES: Pin = Pin { program: "nvidia/cu13/lib", ..CUDA_HEADERS[1] };
/// Libraries full of PTX: the first compresses it with zstd, and the second with LZ4.
pub const CURAND: [Pin; 2] = [
    Pin { package: "nvidia-curand", version: "10.4.5.76", program: "nvidia/cu13/lib/libcurand.so.10" },
    Pin { package: "nvidia-curand-cu12", version: "10.3.10.19", program: "nvidia/curand/lib/libcurand.so.10" },
];

/// A folder with one folder for each package.
pub struct Tools {
    /// Locked while a package is installed.
    folder: Mutex<PathBuf>,
}

impl Tools {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder: Mutex::new(folder) }
    }

    pub fn ptxas(&self, pin: &Pin) -> Result<Ptxas> {
        Ok(Ptxas::open(self.program(pin)?)?)
    }

    /// The path of a program, which is installed on first use.
    pub fn program(&self, pin: &Pin) -> Result<PathBuf> {
        let folder = self.folder.lock().unwrap();
        let home = folder.join(pin.package);
        if !home.exists() {
            let requirement = format!("{}=={}", pin.package, pin.version);
            eprintln!("      installing {requirement} in {}", home.display());
            // An interrupted install must not look like a finished one.
            let staging = tempfile::tempdir_in(&*folder)?;
            let mut pip = Command::new("python3");
            pip.args(["-m", "pip", "install", "--no-deps", "--only-binary=:all:", &requirement, "--target"]);
            crate::output_of(pip.arg(staging.path().join(pin.package)))
                .context("NVIDIA's programs come from pip, on Linux; `--ptxas PATH` uses an installed ptxas instead")?;
            fs::rename(staging.path().join(pin.package), &home)?;
        }
        let record = home.join(format!("{}-{}.dist-info", pin.package.replace('-', "_"), pin.version));
        ensure!(record.exists(), "`{}` does not hold version {}; delete it", home.display(), pin.version);
        Ok(std::path::absolute(home.join(pin.program))?)
    }
}
