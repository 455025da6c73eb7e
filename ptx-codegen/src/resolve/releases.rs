//! Resolves `@release`. Each release starts as a copy of the one before it.

use ptx_tables::{Constructs, Release, TargetSet, Version};

use super::Result;
use super::expr::integer;
use super::header::{Header, parse_version};
use crate::syntax::{Declaration, Expr};

pub(super) fn resolve(declarations: &[&Declaration], header: &Header) -> Result<Vec<Release>> {
    let mut written = Vec::new();
    for declaration in declarations {
        if let Declaration::Release { number, attributes } = declaration {
            written.push((parse_version(*number)?, number, attributes));
        }
    }
    written.sort_by_key(|&(cuda, ..)| cuda);

    let mut release = Release {
        cuda: Version::default(),
        driver: None,
        isa: Version::default(),
        targets: TargetSet(0),
        architectures: TargetSet(0),
        narrow_addresses: TargetSet(0),
        takes: Constructs::empty(),
        shared_bytes: vec![u32::MAX; header.targets.len()].leak(),
        __non_exhaustive: (),
    };
    let mut releases = Vec::new();
    for (cuda, number, attributes) in written {
        if cuda == release.cuda {
            return Err(number.error(format!("the release {cuda} is declared twice")));
        }
        (release.cuda, release.driver) = (cuda, None);
        attributes.iter().try_for_each(|attribute| apply(&mut release, attribute, header))?;
        releases.push(release);
    }
    Ok(releases)
}

fn apply(release: &mut Release, attribute: &Expr, header: &Header) -> Result<()> {
    let exactly = |names: &[Expr]| {
        names.iter().try_fold(0, |bits, name| Ok(bits | 1u128 << header.target(name.head)?.index)).map(TargetSet)
    };
    match (&*attribute.head, &attribute.arguments[..]) {
        ("isa", [version]) => release.isa = header.version(version.head)?,
        ("driver", [branch]) => release.driver = Some(integer(branch.head)?),
        ("adds", names) => {
            let added = exactly(names)?;
            release.targets.0 |= added.0;
            release.architectures.0 |= added.0;
        }
        ("drops", names) => release.architectures.0 &= !exactly(names)?.0,
        ("narrow_addresses_below", [first]) => {
            release.narrow_addresses = TargetSet(!header.target_set([first.head].into_iter())?.0);
        }
        ("takes", names) => release.takes |= constructs(names)?,
        ("refuses", names) => release.takes -= constructs(names)?,
        ("shared_bytes", [bytes, names @ ..]) => {
            let (bytes, chosen) = (integer(bytes.head)?, exactly(names)?);
            let limit = |(target, &old)| if names.is_empty() || chosen.contains(target) { bytes } else { old };
            release.shared_bytes = super::leak_all(header.targets.iter().zip(release.shared_bytes).map(limit));
        }
        _ => {
            let known = "`isa(X.Y)`, `driver(N)`, `adds(...)`, `drops(...)`, `takes(...)`, `refuses(...)`, \
                         `narrow_addresses_below(TARGET)` or `shared_bytes(N, ...)`";
            return Err(attribute.head.error(format!("expected {known}")));
        }
    }
    Ok(())
}

fn constructs(names: &[Expr]) -> Result<Constructs> {
    let flag = |name: &Expr| {
        let known = Constructs::from_name(&name.head.to_ascii_uppercase());
        known.ok_or_else(|| {
            let all: Vec<_> = Constructs::all().iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect();
            name.head.error(format!("expected one of `{}`", all.join("`, `")))
        })
    };
    names.iter().map(flag).collect()
}
