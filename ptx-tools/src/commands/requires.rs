//! `ptx-tools requires`.

use std::collections::HashSet;
use std::path::PathBuf;

use ptx::ast::tables::{TargetInfo, TargetSet};
use ptx::ast::{ISA, ItemKind, Origin};
use ptx::checker::{Need, Requirements};
use ptx::{Module, Report};

use crate::input::Input;
use crate::output::{Outcome, Status, for_one_module};

#[derive(clap::Args)]
pub struct Args {
    /// The module.
    #[arg(value_name = "FILE", default_value = "-")]
    file: PathBuf,
}

pub fn run(args: &Args) -> Status {
    for_one_module(&args.file, describe)
}

fn describe(input: &Input) -> Result<Outcome, Outcome> {
    let module = input.parse()?;
    let requirements = ptx::requires(&module);
    let is_complete = requirements.is_complete();
    let target =
        module.target().filter(|_| is_complete).ok_or_else(|| input.faults(&module, requirements.diagnostics()))?;

    let summary = Summary { input, report: input.report(&module), module: &module, requirements: &requirements };
    let text = summary.version(target) + &summary.targets() + &summary.releases(target);
    Ok(match requirements.lowest_version(target) {
        Some(_) => Outcome { messages: input.note_faults(&module, requirements.diagnostics()), ..Outcome::text(text) },
        None => Outcome { text: text.into(), ..input.faults(&module, &ptx::check(&module)) },
    })
}

struct Summary<'a> {
    input: &'a Input,
    report: Report<'a>,
    module: &'a Module,
    requirements: &'a Requirements,
}

impl Summary<'_> {
    fn version(&self, target: &TargetInfo) -> String {
        let name = target.name;
        let Some(lowest) = self.requirements.lowest_version(target) else {
            return format!("lowest version: none for {name}\n");
        };
        let mut text = format!("lowest version: {lowest} for {name}\n");
        if lowest == target.since {
            let directive = self.module.items.iter().find(|item| matches!(item.kind, ItemKind::Target(_)));
            text +=
                &self.reason(directive.map_or(Origin::Unknown, |item| item.origin()), format!("{name} needs {lowest}"));
        }
        for need in self.requirements.needs() {
            match (need.lowest_version(target), need.highest_version(target)) {
                (Some(version), _) if version == lowest && Some(&lowest) != ISA.versions.first() => {
                    text += &self.reason(need.origin(), format!("{need} needs {lowest}"));
                }
                (_, Some(highest)) if Some(&highest) != ISA.versions.last() => {
                    text += &self.reason(need.origin(), format!("{need} allows at most {highest}"));
                }
                _ => {}
            }
        }
        text
    }

    fn targets(&self) -> String {
        let names: Vec<_> = self.requirements.targets().map(|target| target.name).collect();
        let text = format!("targets: {}\n", if names.is_empty() { "none".into() } else { names.join(" ") });

        // A statement forces nothing if another rules out all that it does, and more.
        let sets: HashSet<_> = self.requirements.needs().iter().map(Need::targets).collect();
        let is_implied = |set: TargetSet| sets.iter().any(|other| *other != set && other.0 & !set.0 == 0);
        let has_all = |set| ISA.targets_in(set).count() == ISA.targets.len();
        let forcing =
            self.requirements.needs().iter().filter(|need| !has_all(need.targets()) && !is_implied(need.targets()));
        forcing.fold(text, |text, need| {
            text + &self.reason(need.origin(), format!("{need} needs {}", need.describe_targets()))
        })
    }

    fn releases(&self, target: &TargetInfo) -> String {
        let Some(lowest) = self.requirements.lowest_release(target) else { return String::new() };
        let mut text = format!("lowest release: {lowest}\n");
        if let Some(declared) = self.module.version() {
            match ISA.first_release(declared, target) {
                Some(release) if release.cuda <= lowest.cuda => {}
                Some(release) => {
                    text +=
                        &format!("  after `retarget --cuda {}`; `.version` {declared} needs {release}\n", lowest.cuda);
                }
                None => text += &format!("  after `retarget`; no known release reads `.version` {declared}\n"),
            }
        }
        if let Some(last) = ISA.releases_for(target).next_back().filter(|&last| Some(last) != ISA.releases.last()) {
            text += &format!("  the last that makes code for {} itself is {last}\n", target.name);
        }
        text
    }

    fn reason(&self, origin: Origin, reason: String) -> String {
        let line = self.report.position_of(origin).map_or(1, |position| position.line);
        format!("  {}:{line}: {reason}\n", self.input.name)
    }
}
