//! `ptx-tools retarget`.

use std::path::PathBuf;

use ptx::ast::ISA;
use ptx::{NewVersion, Version};

use crate::output::{Outcome, Status, for_each_input};

#[derive(clap::Args)]
pub struct Args {
    /// The module.
    #[arg(value_name = "FILE", default_value = "-")]
    file: PathBuf,
    /// The new `.version`; `min` is the lowest that ptxas takes. By default it changes only if the target needs that.
    #[arg(long, value_name = "min|X.Y", value_parser = version)]
    version: Option<NewVersion>,
    /// The new architecture, such as `sm_80`.
    #[arg(long, value_name = "NAME", value_parser = target)]
    target: Option<String>,
}

fn version(text: &str) -> Result<NewVersion, String> {
    match text.parse::<Version>() {
        _ if text == "min" => Ok(NewVersion::Lowest),
        Ok(version) if ISA.versions.contains(&version) => Ok(NewVersion::Exactly(version)),
        Ok(version) => Err(format!("there is no PTX ISA {version}")),
        Err(error) => Err(format!("{error}, or `min`")),
    }
}

fn target(name: &str) -> Result<String, String> {
    let known = || ISA.targets.iter().map(|target| target.name).collect::<Vec<_>>().join(", ");
    ISA.target(name).map(|_| name.into()).ok_or_else(|| format!("the targets are {}", known()))
}

pub fn run(args: &Args) -> Status {
    for_each_input(std::slice::from_ref(&args.file), |input| {
        let mut module = input.parse()?;
        match ptx::retarget(&mut module, args.version.unwrap_or_default(), args.target.as_deref()) {
            Ok(()) => Ok(Outcome::text(ptx::print(&module))),
            Err(obstacles) => Err(input.faults(&module, &obstacles)),
        }
    })
}
