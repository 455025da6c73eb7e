//! Finds the headers at which an instance starts or stops being valid.

use std::ptr;
use std::rc::Rc;

use ptx_tables::{Expr, Gate};

use crate::frame::Needs;
use crate::instance::Placed;
use crate::{Generator, Header, Instance};

/// The headers that tell most about an instance. All of them declare the names that it uses.
#[derive(Clone, Debug)]
pub struct Boundaries {
    /// The newest headers that take it, one for each target that does. Only `a` targets, if any does.
    pub homes: Vec<Header>,
    /// The oldest header that takes it, and the version and the target just below.
    pub lowest: Vec<Header>,
    /// For each target, its oldest and newest version and those on both sides of a change of verdict.
    pub all: Vec<Header>,
}

impl Boundaries {
    /// One header that takes the instance.
    pub fn home(&self) -> Header {
        self.homes[0]
    }
}

/// All that decides which headers take an instance.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Conditions {
    gates: Vec<*const Gate>,
    /// The outcome under each header of the rules and conditional gates that read the header, if there are any.
    outcomes: Vec<bool>,
    needs: Needs,
    uses_sampler: bool,
}

pub(crate) fn reads_header(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |inner| found |= matches!(inner, Expr::Version | Expr::Target(_)));
    found
}

impl Generator {
    /// The boundaries of an instance from [`Generator::instance`]. Instances with the same gates share the result.
    ///
    /// # Panics
    /// If no header takes the instance, which one from this generator rules out.
    pub fn boundaries(&mut self, instance: &Instance) -> Rc<Boundaries> {
        self.find_boundaries(instance).expect("some header takes each instance of this generator")
    }

    pub(crate) fn find_boundaries(&mut self, instance: &Instance) -> Option<Rc<Boundaries>> {
        let Instance { mnemonic, form, needs, uses_sampler, .. } = *instance;
        let (varying, mut gates): (Vec<&Gate>, Vec<_>) =
            form.gates.iter().partition(|gate| gate.when.is_some_and(reads_header));
        gates.retain(|gate| mnemonic.holds(gate.when, &Placed(instance, None)));
        let rules: Vec<_> = form.rules.iter().filter(|rule| reads_header(rule.holds)).collect();
        let outcome = |&header: &Header| {
            let holds = |condition| mnemonic.holds(condition, &Placed(instance, Some(header)));
            rules.iter().all(|rule| holds(Some(rule.holds)))
                && varying.iter().all(|gate| gate.admits(header.version, header.target) || !holds(gate.when))
        };
        let is_constant = rules.is_empty() && varying.is_empty();
        let outcomes = if is_constant { Vec::new() } else { self.headers.iter().map(outcome).collect() };

        let key =
            Conditions { gates: gates.iter().copied().map(ptr::from_ref).collect(), outcomes, needs, uses_sampler };
        let entry = self.known_boundaries.entry(key).or_insert_with_key(|key| {
            let usable = self.headers.iter().enumerate().filter(|(_, header)| needs.met_by(**header));
            let verdicts = usable.map(|(index, &header)| {
                let open = gates.iter().all(|gate| gate.admits(header.version, header.target));
                (Header { samplers: uses_sampler, ..header }, open && key.outcomes.get(index) != Some(&false))
            });
            trace(&verdicts.collect::<Vec<_>>()).map(Rc::new)
        });
        entry.clone()
    }
}

/// Picks from headers, ordered by target and then by version, with whether each takes the instance.
fn trace(verdicts: &[(Header, bool)]) -> Option<Boundaries> {
    let targets: Vec<_> = verdicts.chunk_by(|a, b| a.0.target.index == b.0.target.index).collect();
    let mut all = Vec::new();
    for versions in &targets {
        all.push(versions[0].0);
        all.extend(versions.array_windows().filter(|[old, new]| old.1 != new.1).flat_map(|[old, new]| [old.0, new.0]));
        all.push(versions[versions.len() - 1].0);
    }
    all.dedup();

    let first_open = |versions: &[(Header, bool)]| versions.iter().position(|verdict| verdict.1);
    let (target, version) = targets.iter().enumerate().find_map(|(at, versions)| Some((at, first_open(versions)?)))?;
    let mut lowest = vec![targets[target][version].0];
    lowest.extend(version.checked_sub(1).map(|below| targets[target][below].0));
    lowest.extend(target.checked_sub(1).and_then(|below| Some(targets[below].last()?.0)));

    let mut homes: Vec<_> = targets.iter().filter_map(|all| Some(all.iter().rfind(|verdict| verdict.1)?.0)).collect();
    // Few homes mean few runs of ptxas, and `a` targets have the most instructions.
    if homes.iter().any(|home| home.target.suffix == Some('a')) {
        homes.retain(|home| home.target.suffix == Some('a'));
    }
    Some(Boundaries { homes, lowest, all })
}
