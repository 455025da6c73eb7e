//! The ptxas that is probed, and the headers that it takes.

use std::time::Duration;

use anyhow::Result;
use ptx_oracle::{Depth, Error, Exit, Header, Ptxas, Verdict};
use ptx_tables::{Isa, TargetInfo, Version};

pub struct Assembler<'a> {
    ptxas: &'a Ptxas,
    pub isa: &'static Isa,
    /// The versions that both it and the spec have, in ascending order.
    pub versions: Vec<Version>,
    /// The targets that both have.
    pub targets: Vec<&'static TargetInfo>,
}

impl<'a> Assembler<'a> {
    pub fn new(ptxas: &'a Ptxas, isa: &'static Isa) -> Self {
        let newest = ptxas.newest_version();
        let targets = isa.targets.iter().filter(|it| it.since <= newest && ptxas.architecture(it).is_some()).collect();
        Self { ptxas, isa, versions: isa.versions.iter().copied().filter(|&it| it <= newest).collect(), targets }
    }

    /// The header with the newest version.
    pub fn newest(&self, target: &'static TargetInfo) -> Header {
        Header::new(self.ptxas.newest_version(), target)
    }

    /// For each line, the first error, if it has one.
    pub fn errors(&self, header: Header, lines: &[String]) -> Result<Vec<Option<String>>> {
        let lines: Vec<_> = lines.iter().map(String::as_str).collect();
        let verdicts = match self.ptxas.judge(header, &lines, Depth::Parse) {
            // An older ptxas may have a later architecture to assemble a target for, and yet not know the target.
            Err(Error::Frame { message, .. }) => vec![Verdict::Refused(message); lines.len()],
            verdicts => verdicts?,
        };
        let error = |verdict| match verdict {
            Verdict::Accepted => None,
            Verdict::Refused(message) | Verdict::Fatal(message) => Some(message),
            Verdict::Crashed => Some("ptxas crashes".into()),
        };
        Ok(verdicts.into_iter().map(error).collect())
    }
}

/// Declarations of the versions and targets that ptxas has and the spec lacks.
pub fn undeclared(ptxas: &Ptxas, isa: &Isa) -> Result<Vec<String>> {
    let takes = |version: &Version, architecture: &str| -> Result<bool> {
        let text = format!(".version {version}\n.target sm_{architecture}\n.entry kernel {{ ret; }}\n");
        let run = ptxas.run(text.as_bytes(), &[&format!("-arch=compute_{architecture}")], Duration::from_secs(60))?;
        Ok(run.exit == Exit::Accepted)
    };
    let newest = ptxas.newest_version();
    let mut versions: Vec<_> = isa.versions.iter().copied().filter(|&version| version <= newest).collect();
    let last = versions.last().copied().unwrap_or_default();
    let numbers = (last.major..=newest.major).flat_map(|major| (0..20).map(move |minor| Version::new(major, minor)));
    let mut lines = Vec::new();
    for version in numbers.filter(|&version| version > last && version <= newest) {
        if takes(&version, &ptxas.architectures()[0])? {
            versions.push(version);
            lines.push(format!("@version {version};"));
        }
    }
    for architecture in ptxas.architectures().iter().filter(|name| isa.target(&format!("sm_{name}")).is_none()) {
        let mut lowest = None;
        for version in versions.iter().rev() {
            if !takes(version, architecture)? {
                break;
            }
            lowest = Some(version);
        }
        lines.extend(lowest.map(|version| format!("@target sm_{architecture} {version};")));
    }
    Ok(lines)
}
