//! The builder's calls must fit the code of nvcc, in both directions.
//!
//! nvlink compares only sizes. So the two sides are also put in one module, where the checker compares each prototype
//! with its definition, and are run on the model, which shows that each field is where the other side has it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result};
use ptx::ast::{Comment, Item, ItemKind, Linkage, Module};

use super::operations::folding;
use crate::conform::tools::{CUDA_HEADERS, NVCC, NVLINK, NVVM};
use crate::conform::{Context, Outcome, progress};
use crate::gpu::calls::{self, COMPILED, COMPILED_PATH, TARGET};
use crate::output_of;

/// nvcc has another compiler for the second.
const TARGETS: [&str; 2] = [TARGET, "sm_100"];

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let compiled = progress::map("targets", &TARGETS, |target| compile(context, folder.path(), target))?;
    if context.options.bless {
        fs::write(crate::root().join(COMPILED_PATH), ptx::print(&compiled[0]))?;
    } else {
        let is_current = ptx::parse(COMPILED)? == compiled[0];
        outcome.require(is_current, format!("{COMPILED_PATH} is what nvcc writes; `--bless` renews it"));
    }

    for (target, theirs) in TARGETS.into_iter().zip(compiled) {
        let case = calls::case(target, &ptx::print(&theirs))?;
        let (linked, run) = (link(context, folder.path(), target, &case.modules), case.run_on_model());
        outcome.require(linked.is_ok(), format!("nvlink joins both sides for {target}"));
        outcome.require(
            run.is_ok(),
            format!("{} values of {} types arrive and return", case.values(), calls::all().len()),
        );
        linked.err().into_iter().chain(run.err()).for_each(|error| outcome.note(format!("{error:#}")));

        let joined = join(&ptx::parse(&case.modules[0])?, &theirs);
        let faults: Vec<_> = ptx::check(&joined).into_iter().filter(|it| it.is_error()).map(|it| it.message).collect();
        let prototypes = joined.functions().filter(|function| function.body.is_none()).count();
        outcome.require_all(prototypes, "functions have the same sizes and alignments on both sides", &faults)?;
    }
    Ok(())
}

/// An nvcc that finds its programs and headers in their wheels.
pub fn nvcc(context: &Context) -> Result<Command> {
    let nvvm = context.tools.program(&NVVM)?;
    let nvcc = context.tools.program(&NVCC)?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let programs = [nvvm.join("bin"), nvcc.with_file_name("")].into_iter().chain(std::env::split_paths(&path));
    let mut command = Command::new(&nvcc);
    command.env("PATH", std::env::join_paths(programs)?).env("CICC_PATH", nvvm.join("bin"));
    command.args(["--dont-use-profile", "-ldir"]).arg(nvvm.join("libdevice"));
    for headers in &CUDA_HEADERS {
        let headers = context.tools.program(headers)?;
        command.arg("-I").arg(headers.join("cccl")).arg("-I").arg(headers);
    }
    Ok(command)
}

/// The PTX that nvcc writes, with the lowest `.version`, so that any driver reads it.
fn compile(context: &Context, folder: &Path, target: &str) -> Result<Module> {
    let (source, mut command) = (folder.join(format!("{target}.cu")), nvcc(context)?);
    fs::write(&source, calls::source()?)?;
    command.args(["-rdc=true", "-ptx", "-arch", target]);
    output_of(command.arg(&source).arg("-o").arg(source.with_extension("ptx"))).context("nvcc needs g++")?;

    let mut module = ptx::parse(&fs::read_to_string(source.with_extension("ptx"))?)?;
    module.items.retain(|item| !matches!(item.kind, ItemKind::Trivia(_)));
    let lowest = module.target().and_then(|target| ptx::requires(&module).lowest_documented_version(target));
    module.items[0].kind = lowest.context("no `.version` takes the code of nvcc")?.into();
    module.items.insert(0, Comment::line(" Written by nvcc: `cargo xtask conform --suite calls --bless`.").into());
    Ok(module)
}

fn link(context: &Context, folder: &Path, target: &str, modules: &[String]) -> Result<()> {
    let mut nvlink = Command::new(context.tools.program(&NVLINK)?);
    nvlink.args(["-arch", target, "-o"]).arg(folder.join("linked.cubin"));
    for (index, text) in modules.iter().enumerate() {
        let object = folder.join(format!("{index}.cubin"));
        fs::write(&object, folding::cubin(&context.ptxas, text, &["-c", "-arch", target])?)?;
        nvlink.arg(object);
    }
    output_of(&mut nvlink).map(drop)
}

/// One module, which starts with what each side has declared of the other.
fn join(ours: &Module, theirs: &Module) -> Module {
    let mut functions: Vec<_> = ours.functions().chain(theirs.functions()).cloned().collect();
    functions.sort_by_key(|function| function.body.is_some());
    functions.iter_mut().for_each(|function| function.linkage = Some(Linkage::Visible));
    let newer = if ours.version() > theirs.version() { ours } else { theirs };
    let items = newer.header().cloned().map(Item::new).chain(functions.into_iter().map(Item::from));
    Module { items: items.collect(), source: None }
}
