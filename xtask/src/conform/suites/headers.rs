//! The versions and targets of the spec against those of ptxas.

use std::time::Duration;

use anyhow::{Context as _, Result};
use ptx::ast::tables::TargetInfo;
use ptx::ast::{ISA, Version};
use ptx_oracle::Exit;

use crate::conform::{Context, Outcome, progress};

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let ptxas = &context.ptxas;
    let newest = ptxas.newest_version();
    let takes = |version: Version, target: &TargetInfo| -> Result<bool> {
        let architecture = ptxas.architecture(target).with_context(|| format!("ptxas lacks `{}`", target.name))?;
        let text = format!(".version {version}\n.target {}\n.entry kernel {{ ret; }}\n", target.name);
        let run = ptxas.run(text.as_bytes(), &[&format!("-arch=compute_{architecture}")], Duration::from_secs(60))?;
        Ok(run.exit == Exit::Accepted)
    };

    let names: Vec<_> = ptxas.architectures().iter().map(|number| format!("sm_{number}")).collect();
    let lacking = names.iter().filter(|name| ISA.target(name).is_none()).map(|name| format!("the spec lacks {name}"));
    outcome.require_all(names.len(), "architectures of ptxas are in the spec", &lacking.collect::<Vec<_>>())?;

    let numbers = (1..=newest.major).flat_map(|major| (0..10).map(move |minor| Version::new(major, minor)));
    let mut versions: Vec<_> = numbers.filter(|&version| version < newest).collect();
    versions.push(newest);
    let faults = progress::map("versions", &versions, |&version| {
        Ok(match (takes(version, &ISA.targets[0])?, ISA.has_version(version)) {
            (true, false) => Some(format!("the spec lacks .version {version}")),
            (false, true) => Some(format!("ptxas lacks .version {version}")),
            _ => None,
        })
    })?;
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    outcome.require_all(versions.len(), "version numbers are in both or in neither", &faults)?;

    let targets: Vec<_> = ISA.targets.iter().filter(|target| target.since <= newest).collect();
    let faults = progress::map("targets", &targets, |target| {
        let below = ISA.versions.iter().rfind(|&&version| version < target.since);
        let starts_there = takes(target.since, target)? && !below.map_or(Ok(false), |&below| takes(below, target))?;
        Ok((!starts_there).then(|| format!("{} does not start at .version {}", target.name, target.since)))
    })?;
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    outcome.require_all(targets.len(), "targets start at the version that the spec says", &faults)
}
