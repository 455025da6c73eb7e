//! Versions and targets.

use std::collections::HashMap;

use ptx_tables::{TargetInfo, TargetSet, Version};

use super::Result;
use super::expr::integer;
use crate::syntax::{Declaration, Text};

/// What `.version` and `.target` can say.
#[derive(Default)]
pub(super) struct Header {
    pub(super) versions: Vec<Version>,
    pub(super) targets: Vec<TargetInfo>,
    lists: HashMap<&'static str, TargetSet>,
}

pub(super) fn parse_version(text: Text) -> Result<Version> {
    text.parse().map_err(|error: ptx_tables::InvalidVersion| text.error(error.to_string()))
}

fn number_and_suffix(name: Text) -> Result<(u16, Option<char>)> {
    let number = name.strip_prefix("sm_").and_then(|rest| rest.trim_suffix(['a', 'f']).parse().ok());
    let suffix = name.chars().last().filter(char::is_ascii_alphabetic);
    Ok((number.ok_or_else(|| name.error("expected a target such as `sm_90`, `sm_90a` or `sm_100f`"))?, suffix))
}

/// What the name of a target stands for in a list of targets.
pub fn targets_meant_by(named: &TargetInfo, all: &[TargetInfo]) -> TargetSet {
    let is_meant = |other: &&TargetInfo| match named.suffix {
        None => other.number >= named.number,
        Some('f') => other.suffix.is_some() && other.number / 10 == named.number / 10 && other.number >= named.number,
        suffix => other.suffix == suffix && other.number == named.number,
    };
    TargetSet(all.iter().filter(is_meant).fold(0, |bits, target| bits | 1 << target.index))
}

impl Header {
    pub(super) fn new(declarations: &[&Declaration]) -> Result<Self> {
        let mut header = Self::default();
        for declaration in declarations {
            if let Declaration::Versions(versions) = declaration {
                header.versions.extend(versions.iter().copied().map(parse_version).collect::<Result<Vec<_>>>()?);
            }
        }
        header.versions.sort();
        header.versions.dedup();
        for declaration in declarations {
            if let Declaration::Target { name, since, attributes } = declaration {
                header.add_target(*name, *since, attributes)?;
            }
        }
        for declaration in declarations {
            if let Declaration::TargetList { name, targets } = declaration {
                // A second list of the same name adds to the first, so that a new target can join a feature.
                let set = header.target_set(targets.iter().copied())?;
                header.lists.entry(name.as_str()).or_insert(set).0 |= set.0;
            }
        }
        Ok(header)
    }

    fn add_target(&mut self, name: Text, since: Text, attributes: &[crate::syntax::Expr]) -> Result<()> {
        if self.targets.iter().any(|other| *other.name == *name) {
            return Err(name.error(format!("the target `{name}` is declared twice")));
        } else if self.targets.len() == u128::BITS as usize {
            return Err(name.error(format!("a spec may have at most {} targets", u128::BITS)));
        }
        let ((number, suffix), since) = (number_and_suffix(name)?, self.version(since)?);
        let (index, name) = (self.targets.len() as u8, name.as_str());
        let mut target = TargetInfo {
            index,
            name,
            number,
            suffix,
            since,
            documented: since,
            param_base: None,
            __non_exhaustive: (),
        };
        for attribute in attributes {
            match (&*attribute.head, &attribute.arguments[..]) {
                ("documented", [version]) => target.documented = self.version(version.head)?,
                ("param_base", [offset]) => target.param_base = Some(integer(offset.head)?),
                ("as", [current]) => target.number = number_and_suffix(current.head)?.0,
                _ => return Err(attribute.head.error("expected `documented(X.Y)`, `param_base(N)` or `as(TARGET)`")),
            }
        }
        self.targets.push(target);
        Ok(())
    }

    /// A declared version.
    pub(super) fn version(&self, text: Text) -> Result<Version> {
        let known = Some(parse_version(text)?).filter(|version| self.versions.contains(version));
        known.ok_or_else(|| text.error(format!("unknown version; declare it with `@version {text};`")))
    }

    /// A declared target.
    pub(super) fn target(&self, name: Text) -> Result<&TargetInfo> {
        let named = self.targets.iter().find(|target| *target.name == *name);
        named.ok_or_else(|| name.error(format!("unknown target; declare it with `@target {name} X.Y;`")))
    }

    /// The union of what these names stand for.
    pub(super) fn target_set(&self, names: impl Iterator<Item = Text>) -> Result<TargetSet> {
        let mut bits = 0;
        for name in names {
            if let Some(list) = self.lists.get(&*name) {
                bits |= list.0;
                continue;
            }
            bits |= targets_meant_by(self.target(name)?, &self.targets).0;
        }
        Ok(TargetSet(bits))
    }
}
