//! Launches the examples that the GPU supports, and compares their results with the CPU's.

mod cases;
mod driver;

use anyhow::{Context, Result, ensure};

use crate::examples;
use driver::Gpu;

/// Whether every example that ran was right.
pub fn run() -> Result<bool> {
    let gpu = Gpu::open().context("this task needs an NVIDIA GPU and its driver")?;
    println!("GPU 0 is sm_{}", gpu.architecture);
    let (mut ran, mut passed) = (0, true);
    for (name, case) in examples::NAMES.into_iter().zip(cases::ALL) {
        let text = examples::text(name)?;
        let target = ptx::parse(&text)?.target().context("the example has no target")?;
        let number = i32::from(target.number);
        // Code for an `a` target runs on that architecture alone.
        if gpu.architecture < number || target.suffix.is_some() && gpu.architecture != number {
            println!("skip  {name} needs {}", target.name);
            continue;
        }
        let result = case(&gpu, &text).and_then(|(found, expected)| compare(&found, &expected));
        match &result {
            Ok(count) => println!("ok    {name}: {count} values equal the CPU's"),
            Err(error) => println!("FAIL  {name}: {error:#}"),
        }
        passed &= result.is_ok();
        ran += 1;
    }
    ensure!(ran > 0, "the GPU supports none of the examples");
    Ok(passed)
}

/// Every case has inputs whose results are exact, or rounded in only one way.
fn compare(found: &[f32], expected: &[f32]) -> Result<usize> {
    ensure!(found.len() == expected.len(), "there are {} values instead of {}", found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        ensure!(found == expected, "value {index} is {found}, but the CPU has {expected}");
    }
    Ok(found.len())
}
