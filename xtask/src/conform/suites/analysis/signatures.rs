//! Compares the layout of kernel parameters with what `cuobjdump -elf` finds in the cubin.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use ptx::analysis::{ParameterLayout, kernels};
use ptx::ast::ISA;
use ptx_oracle::Exit;

use super::examine_files;
use crate::conform::assembly::NO_DEBUG_INFO;
use crate::conform::cache::digest;
use crate::conform::{Context, Outcome, progress, tools};

/// What cuobjdump shows as the offset of a texture, sampler or surface.
const NO_OFFSET: u64 = 0xffff;

/// Parameters whose offsets depend on the architecture. The last two kernels are on both sides of the size from which
/// older architectures move the parameters.
const ALIGNED_KERNELS: &str = "
    .entry a(.param .u32 a0, .param .align 128 .b8 a1[4], .param .u8 a2, .param .align 2048 .b8 a3[4], .param .u16 a4) {}
    .entry b(.param .align 64 .b8 b0[1], .param .u64 .ptr .align 256 b1, .param .align 1 .u32 b2, .param .align 32 .u8 b3) {}
    .entry c(.param .u32 c0, .param .align 128 .b8 c1[4224]) {}
    .entry d(.param .u32 d0, .param .align 128 .b8 d1[4225]) {}
";

/// The offset and size of each parameter of each kernel that has any.
type Layouts = BTreeMap<String, Vec<(u64, u64)>>;

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let cuobjdump = context.tools.program(&tools::CUOBJDUMP)?;
    examine_files(context, outcome, &["files have the parameter offsets and sizes that cuobjdump shows"], |subject| {
        Ok(vec![(0, difference(context, &cuobjdump, &subject.text, &subject.recipe.architecture)?)])
    })?;

    let architectures = context.ptxas.architectures();
    let faults = progress::map("architectures", architectures, |name| {
        let text = format!(
            ".version {}\n.target sm_{name}\n.address_size 64{ALIGNED_KERNELS}",
            context.ptxas.newest_version()
        );
        let fault = difference(context, &cuobjdump, &text, name)?;
        Ok(fault.map(|fault| format!("sm_{name}: {fault}")))
    })?;
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    outcome.require_all(architectures.len(), "architectures have the `param_base` of the spec", &faults)
}

fn difference(context: &Context, cuobjdump: &Path, text: &str, architecture: &str) -> Result<Option<String>> {
    let target =
        ISA.target(&format!("sm_{architecture}")).with_context(|| format!("the spec lacks sm_{architecture}"))?;
    let (module, mut theirs) = (ptx::parse(text)?, dumped(context, cuobjdump, text, architecture)?);
    let place = |it: &ParameterLayout| (if it.size == 0 { NO_OFFSET } else { it.offset }, it.size);
    let differing = kernels(&module, target).into_iter().find_map(|kernel| {
        let (name, ours) = (&kernel.function.name, kernel.parameters.iter().map(place).collect::<Vec<_>>());
        let theirs = theirs.remove(name.as_str()).unwrap_or_default();
        (ours != theirs).then(|| format!("{name}: we have {ours:?}, cuobjdump has {theirs:?}"))
    });
    Ok(differing.or_else(|| theirs.keys().next().map(|name| format!("we lack the kernel {name}"))))
}

fn dumped(context: &Context, cuobjdump: &Path, text: &str, architecture: &str) -> Result<Layouts> {
    let question = digest(("parameters", context.ptxas.release(), architecture, text));
    if let Some(layouts) = context.cache.get(question) {
        return Ok(layouts);
    }
    // `-c` allows calls to other modules, but refuses some old ones.
    let options = ["-c", "-O0", NO_DEBUG_INFO, &format!("-arch=sm_{architecture}")];
    let assemble = |options: &[&str]| context.ptxas.run(text.as_bytes(), options, Duration::from_secs(900));
    let mut run = assemble(&options)?;
    if run.exit != Exit::Accepted {
        run = assemble(&options[1..])?;
    }
    ensure!(run.exit == Exit::Accepted, "ptxas fails: {}", run.output);
    let cubin = tempfile::Builder::new().suffix(".cubin").tempfile()?;
    std::fs::write(&cubin, run.cubin)?;
    let layouts = read_dump(&crate::output_of(Command::new(cuobjdump).arg("-elf").arg(cubin.path()))?);
    context.cache.put(question, &layouts)?;
    Ok(layouts)
}

/// Reads the lines `Ordinal : 0x1 Offset : 0x8 Size : 0x4` under each heading `.nv.info.KERNEL`.
fn read_dump(dump: &str) -> Layouts {
    let (mut kernel, mut found) = (None, BTreeMap::<&str, BTreeMap<_, _>>::new());
    for line in dump.lines() {
        let field = |name| {
            let digits = line.split_once(name)?.1.split_once("0x")?.1.split_whitespace().next()?;
            u64::from_str_radix(digits, 16).ok()
        };
        if line.starts_with('.') {
            kernel = line.trim_end().strip_prefix(".nv.info.");
        } else if let (Some(kernel), Some(ordinal)) = (kernel, field("Ordinal")) {
            found.entry(kernel).or_default().extend(field("Offset").zip(field("Size")).map(|place| (ordinal, place)));
        }
    }
    found.into_iter().map(|(kernel, places)| (kernel.into(), places.into_values().collect())).collect()
}
