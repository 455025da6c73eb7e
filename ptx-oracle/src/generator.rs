//! The state that the writers of instances share.

use std::rc::Rc;

use fastrand::Rng;
use ptx_tables::{Isa, Version};
use rustc_hash::FxHashMap;

use crate::boundaries::Conditions;
use crate::{Boundaries, Header};

/// Writes instructions from the tables of a spec. The same seed and calls give the same results.
pub struct Generator {
    /// The source of its choices, which callers may draw from too.
    pub rng: Rng,
    pub(crate) isa: &'static Isa,
    /// Every valid header, by target and then by version.
    pub(crate) headers: Vec<Header>,
    pub(crate) known_boundaries: FxHashMap<Conditions, Option<Rc<Boundaries>>>,
}

impl Generator {
    /// A generator for the part of `isa` up to the version `newest`.
    pub fn new(isa: &'static Isa, newest: Version, seed: u64) -> Self {
        let headers = isa.targets.iter().flat_map(|target| {
            let versions = isa.versions.iter().filter(move |version| (target.since..=newest).contains(version));
            versions.map(move |&version| Header::new(version, target))
        });
        Self { rng: Rng::with_seed(seed), isa, headers: headers.collect(), known_boundaries: FxHashMap::default() }
    }

    /// Every header that a module can have, by target and then by version.
    pub fn headers(&self) -> &[Header] {
        &self.headers
    }
}

/// One of `items`, which must not be empty.
pub(crate) fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.u32(..items.len() as u32) as usize]
}

/// True once in `n` times.
pub(crate) fn one_in(rng: &mut Rng, n: u32) -> bool {
    rng.u32(..n) == 0
}
