//! Finds the targets that take a case, and the lowest version for each.

use std::collections::BTreeMap;

use anyhow::Result;
use ptx_codegen::targets_meant_by;
use ptx_oracle::Header;
use ptx_tables::{TargetInfo, TargetSet, Version};
use rayon::prelude::*;

use super::assembler::Assembler;
use super::case::Case;
use super::condition::condition;

pub fn measure(assembler: &Assembler<'_>, cases: &mut [Case]) -> Result<()> {
    let line = |(index, case): (usize, &Case)| Some((index, case.line(&case.accepted.as_ref()?.1)));
    let (indices, lines): (Vec<_>, Vec<_>) = cases.iter().enumerate().filter_map(line).unzip();
    let by_target = assembler.targets.par_iter().map(|&target| lowest_versions(assembler, target, &lines));
    for (target, versions) in assembler.targets.iter().zip(by_target.collect::<Result<Vec<_>>>()?) {
        versions
            .into_iter()
            .for_each(|(line, version)| _ = cases[indices[line]].versions.insert(target.index, version));
    }
    Ok(())
}

/// The index of each line that a target takes, with the lowest version.
fn lowest_versions(
    assembler: &Assembler<'_>,
    target: &'static TargetInfo,
    lines: &[String],
) -> Result<Vec<(usize, Version)>> {
    let errors = assembler.errors(assembler.newest(target), lines)?;
    // Each line waits for the next version that may take it. An error mostly says which that is.
    let mut waiting: Vec<_> =
        (0..lines.len()).filter(|&it| errors[it].is_none()).map(|it| (it, target.since)).collect();
    let mut found = Vec::new();
    for &version in &assembler.versions {
        let due: Vec<_> = waiting.extract_if(.., |(_, from)| *from <= version).map(|(line, _)| line).collect();
        let texts: Vec<_> = due.iter().map(|&line| lines[line].clone()).collect();
        for (line, error) in due.into_iter().zip(assembler.errors(Header::new(version, target), &texts)?) {
            match error {
                None => found.push((line, version)),
                Some(message) => waiting.push((line, needed_version(&message).unwrap_or(version))),
            }
        }
    }
    Ok(found)
}

fn needed_version(message: &str) -> Option<Version> {
    message.split_once("requires PTX ISA .version ")?.1.split(' ').next()?.parse().ok()
}

/// `@since` lines: one for what all cases need, and one for each further need of some.
pub fn propose(assembler: &Assembler<'_>, cases: &[&Case]) -> Vec<String> {
    // The cases that need each version, on the targets that take them, and then only on some targets.
    let mut groups = BTreeMap::<(Version, u128), Vec<&Case>>::new();
    let mut late = BTreeMap::<(Version, u128), Vec<&Case>>::new();
    for &case in cases {
        let Some(&lowest) = case.versions.values().min() else { continue };
        groups.entry((lowest, bits(case.versions.keys().copied()))).or_default().push(case);
        let mut delays = BTreeMap::<Version, u128>::new();
        for (&target, &version) in &case.versions {
            if version > lowest.max(assembler.isa.targets[usize::from(target)].since) {
                *delays.entry(version).or_default() |= bits([target]);
            }
        }
        delays.into_iter().for_each(|delay| late.entry(delay).or_default().push(case));
    }
    let Some(&(version, _)) = groups.keys().next() else { return Vec::new() };
    let common = (version, groups.keys().fold(0, |all, key| all | key.1));

    let gate = |version: Version, targets: u128| match names(assembler, targets) {
        _ if targets == bits(assembler.targets.iter().map(|target| target.index)) => Ok(format!("@since {version}")),
        Ok(names) => Ok(format!("@since {version} {names}")),
        Err(names) => Err(format!("// Needs {version}, and one of exactly these targets: {names}")),
    };
    let conditional = |gate: String, yes: &[&Case], no: &[&Case]| match condition(yes, no, true) {
        _ if no.is_empty() => format!("{gate};"),
        Some(condition) if gate.contains(" if ") => format!("{gate} && ({condition});"),
        Some(condition) => format!("{gate} if {condition};"),
        None => format!("// `{}` needs `{gate}`, but other forms of this block do not.", yes[0].spelling),
    };

    let mut lines = vec![gate(common.0, common.1).map_or_else(|remark| remark, |gate| gate + ";")];
    for (&key, yes) in groups.iter().filter(|(key, _)| **key != common) {
        // Cases that need even more may meet the condition too.
        let needs_less = |other: &(Version, u128)| other.0 < key.0 || other.1 & !key.1 != 0;
        let no: Vec<_> = groups.iter().filter(|(other, _)| needs_less(other)).flat_map(|(_, it)| it).copied().collect();
        let gate = if key.1 == common.1 { Ok(format!("@since {}", key.0)) } else { gate(key.0, key.1) };
        lines.push(gate.map_or_else(|remark| remark, |gate| conditional(gate, yes, &no)));
    }
    for ((version, targets), yes) in &late {
        let is_earlier =
            |case: &&Case| case.versions.iter().any(|(&it, other)| targets >> it & 1 != 0 && other < version);
        let no: Vec<_> = cases.iter().copied().filter(is_earlier).collect();
        lines.push(conditional(format!("@since {version} if ({})", exactly(assembler, *targets)), yes, &no));
    }
    lines.retain(|line| line != "@since 1.0;");
    lines
}

fn bits(targets: impl IntoIterator<Item = u8>) -> u128 {
    targets.into_iter().fold(0, |bits, index| bits | 1 << index)
}

/// What a target's name stands for in a list, among the targets that were probed.
fn meant_by(assembler: &Assembler<'_>, target: &TargetInfo) -> u128 {
    targets_meant_by(target, assembler.isa.targets).0 & bits(assembler.targets.iter().map(|it| it.index))
}

/// The shortest list of targets that stands for `wanted`, or else their names one by one.
fn names(assembler: &Assembler<'_>, wanted: u128) -> Result<String, String> {
    let members = || assembler.isa.targets_in(TargetSet(wanted));
    let join = |targets: Vec<&TargetInfo>| targets.iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
    let (mut left, mut chosen) = (wanted, Vec::new());
    while left != 0 {
        let usable =
            members().filter(|it| meant_by(assembler, it) & !wanted == 0 && meant_by(assembler, it) & left != 0);
        // Of equals, the last wins: the current name of a renamed target.
        let best = usable.max_by_key(|it| ((meant_by(assembler, it) & left).count_ones(), it.suffix != Some('f')));
        let best = best.ok_or_else(|| join(members().collect()))?;
        left &= !meant_by(assembler, best);
        chosen.push(best);
    }
    chosen.sort_by_key(|target| target.index);
    Ok(join(chosen))
}

/// A condition that holds for just these targets.
fn exactly(assembler: &Assembler<'_>, wanted: u128) -> String {
    let one = |target: &TargetInfo| match names(assembler, meant_by(assembler, target) & !wanted) {
        Ok(others) if !others.is_empty() => format!("target({}) && !target({others})", target.name),
        _ => format!("target({})", target.name),
    };
    assembler.isa.targets_in(TargetSet(wanted)).map(one).collect::<Vec<_>>().join(" || ")
}
