//! The hash table behind [`Scopes`](super::Scopes).
//!
//! Each bucket is a list from the newest symbol to the oldest. So the first match is the innermost, and leaving a block
//! takes symbols off the front of their lists without looking at a name.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Symbol;
use crate::Name;

/// A single name or the prefix of a range, with its hash.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    spelling: Spelling<'a>,
    /// Its lowest bit tells a range from a name.
    pub hash: u32,
}

#[derive(Clone, Copy)]
enum Spelling<'a> {
    /// A short one is hashed and compared as a whole, which is quicker than as bytes.
    Single(&'a Name),
    Prefix(&'a [u8]),
}

impl<'a> Key<'a> {
    #[inline(always)]
    pub fn single(name: &'a Name) -> Self {
        Self { spelling: Spelling::Single(name), hash: (FxBuildHasher.hash_one(name) as u32) << 1 }
    }

    #[inline(always)]
    pub fn range(prefix: &'a [u8]) -> Self {
        Self { spelling: Spelling::Prefix(prefix), hash: (FxBuildHasher.hash_one(prefix) as u32) << 1 | 1 }
    }

    #[inline(always)]
    fn matches(self, entry: &Entry) -> bool {
        entry.hash == self.hash
            && match self.spelling {
                Spelling::Single(name) => entry.symbol.name == *name,
                Spelling::Prefix(prefix) => entry.symbol.name.as_bytes() == prefix,
            }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub symbol: Symbol,
    pub depth: u32,
    /// For a label, that the walk has not come to it yet.
    pub ahead: bool,
    /// For a range, that a single name has been declared over one of its members.
    pub overlaid: bool,
    hash: u32,
    next: u32,
}

const END: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(super) struct Table {
    /// Every symbol so far, in order.
    pub entries: Vec<Entry>,
    /// The first entry of each list. Their number is a power of two.
    buckets: Vec<u32>,
    /// The entries of the module scope, and those of the open blocks.
    pub outermost: Vec<u32>,
    pub open: Vec<u32>,
}

impl Table {
    pub fn new() -> Self {
        /// Enough for a small kernel, which then never waits for anything to grow.
        const ROOM: usize = 12;
        let (entries, open) = (Vec::with_capacity(ROOM), Vec::with_capacity(ROOM));
        Self { entries, buckets: vec![END; 64], outermost: Vec::new(), open }
    }

    /// The positions of the visible entries with this key, from the innermost outwards.
    #[inline(always)]
    pub fn find<'k>(&self, key: Key<'k>) -> Matches<'_, 'k> {
        Matches { entries: &self.entries, next: self.buckets[self.bucket(key.hash)] as usize, key }
    }

    /// Adds a symbol, whose key has this hash, and returns its position. Depth 0 is allowed inside a block too.
    #[inline(always)]
    pub fn insert(&mut self, symbol: Symbol, hash: u32, depth: usize, ahead: bool) -> usize {
        let position = self.entries.len();
        self.entries.push(Entry { symbol, depth: depth as u32, ahead, overlaid: false, hash, next: END });
        if depth == 0 { &mut self.outermost } else { &mut self.open }.push(position as u32);
        if self.outermost.len() + self.open.len() > self.buckets.len() / 2 {
            self.grow();
        } else if depth == 0 && !self.open.is_empty() {
            self.link_last(position as u32);
        } else {
            self.link_first(position as u32);
        }
        position
    }

    /// Takes the newest entry of the open blocks out of sight.
    #[inline]
    pub fn close_last(&mut self) -> Option<&Entry> {
        let entry = &self.entries[self.open.pop()? as usize];
        let bucket = self.bucket(entry.hash);
        self.buckets[bucket] = entry.next;
        Some(entry)
    }

    #[inline]
    fn bucket(&self, hash: u32) -> usize {
        (hash >> 1) as usize & (self.buckets.len() - 1)
    }

    #[inline]
    fn link_first(&mut self, position: u32) {
        let bucket = self.bucket(self.entries[position as usize].hash);
        self.entries[position as usize].next = std::mem::replace(&mut self.buckets[bucket], position);
    }

    fn link_last(&mut self, position: u32) {
        let first = self.buckets[self.bucket(self.entries[position as usize].hash)];
        let list = std::iter::successors(Some(first), |&link| Some(self.entries.get(link as usize)?.next));
        match list.take_while(|&link| link != END).last() {
            Some(last) => self.entries[last as usize].next = position,
            None => self.link_first(position),
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets = vec![END; 4 * self.buckets.len()];
        for position in [&self.outermost[..], &self.open].concat() {
            self.link_first(position);
        }
    }
}

/// What [`Table::find`] gives. Adapters would not be inlined, and then cost more than the search.
pub(super) struct Matches<'t, 'k> {
    entries: &'t [Entry],
    next: usize,
    key: Key<'k>,
}

impl<'t> Iterator for Matches<'t, '_> {
    type Item = (usize, &'t Entry);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let entry = self.entries.get(self.next)?;
            let position = std::mem::replace(&mut self.next, entry.next as usize);
            if self.key.matches(entry) {
                return Some((position, entry));
            }
        }
    }
}
