//! Launches the examples and the builder's cases on a GPU, and compares their results with the CPU's.
//!
//! All that it needs is compiled in. The conformance run checks as much of the same cases as is possible without a GPU.

pub mod calls;
mod case;
mod device;
mod driver;
mod examples;
pub mod hardware;
mod memory;
mod model;
pub mod numbers;
mod operands;
pub mod operations;
pub mod printing;
mod typed;
mod warps;

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};

pub use case::Case;
use driver::Gpu;

/// The cases that the model can run.
pub fn cases() -> Result<Vec<Case>> {
    let mut cases = typed::cases()?;
    cases.extend(warps::cases()?);
    // Code for an older target runs on the newer ones too.
    let mut kernels = HashSet::new();
    cases.retain(|case| kernels.insert(case.modules[0].split_once(".entry").map(|(_, kernel)| kernel.to_owned())));
    cases.extend(memory::cases()?);
    cases.extend([operands::case()?, calls::case(calls::TARGET, calls::COMPILED)?]);
    Ok(cases)
}

/// Whether everything that the GPU supports was right.
pub fn run() -> Result<bool> {
    let gpu = Gpu::open().context("this task needs an NVIDIA GPU and its driver")?;
    println!("GPU 0 is sm_{}", gpu.architecture);
    let mut tally = Tally::default();
    for (example, launch) in crate::examples::ALL.iter().zip(examples::ALL) {
        let modules = [example.text()?];
        tally.run(&gpu, example.name, &modules[0], || launch(&gpu, &modules))?;
    }
    for case in cases()?.into_iter().chain(hardware::cases()?) {
        tally.run(&gpu, &case.name, &case.modules[0], || case.run(&gpu))?;
    }
    tally.run(&gpu, "printf", &printing::case()?.modules[0], printing::compare)?;
    let Tally { right, wrong, skipped } = tally;
    println!("\n{right} right, {wrong} wrong, {skipped} for other GPUs");
    ensure!(right + wrong > 0, "the GPU supports none of the cases");
    Ok(wrong == 0)
}

#[derive(Default)]
struct Tally {
    right: u32,
    wrong: u32,
    skipped: u32,
}

impl Tally {
    /// Runs a case if the GPU takes its module. `launch` gives the number of values that it has compared.
    fn run(&mut self, gpu: &Gpu, name: &str, text: &str, launch: impl FnOnce() -> Result<usize>) -> Result<()> {
        let target = ptx::parse(text)?.target().context("the module has no target")?;
        let number = i32::from(target.number);
        // Code for an `a` target runs on that architecture alone.
        if gpu.architecture < number || target.suffix.is_some() && gpu.architecture != number {
            println!("skip  {name} needs {}", target.name);
            self.skipped += 1;
            return Ok(());
        }
        let result = launch();
        match &result {
            Ok(count) => println!("ok    {name}: {count} values equal the CPU's"),
            Err(error) => println!("FAIL  {name}: {error:#}"),
        }
        *if result.is_ok() { &mut self.right } else { &mut self.wrong } += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_case_is_right_on_the_model() {
        for case in super::cases().unwrap() {
            case.run_on_model().unwrap_or_else(|error| panic!("{}: {error:#}", case.name));
        }
    }

    #[test]
    fn the_examples_that_the_model_can_run_are_right_on_it() {
        let all = crate::examples::ALL.iter().zip(super::examples::ALL);
        for name in ["saxpy", "reduce", "softmax", "ssa_backend"] {
            let (example, launch) = all.clone().find(|(example, _)| example.name == name).unwrap();
            launch(&super::model::Model::default(), &[example.text().unwrap()])
                .unwrap_or_else(|error| panic!("{name}: {error:#}"));
        }
    }
}
