//! What `info` keeps of a module.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use ptx::Module;
use ptx::analysis::{count_opcodes, keep_outline};
use ptx::ast::{Function, Name};

#[derive(Default)]
pub struct Outline {
    /// It may lack the instructions that make no difference.
    pub module: Module,
    /// For each function, the counts of its opcodes before any instruction was removed.
    counts: HashMap<Name, Vec<(String, usize)>>,
}

impl Outline {
    pub fn of_whole(module: Module) -> Self {
        let count =
            |function| count_opcodes([function]).into_iter().map(|(name, count)| (name.into(), count)).collect();
        let defined = module.functions().filter(|function| function.body.is_some());
        let counts = defined.map(|function| (function.name.clone(), count(function))).collect();
        Self { module, counts }
    }

    pub fn of_part(part: Module) -> Self {
        let mut outline = Self::of_whole(part);
        keep_outline(&mut outline.module);
        outline
    }

    pub fn append(&mut self, part: &mut Self) {
        self.module.source = part.module.source;
        self.module.items.append(&mut part.module.items);
        self.counts.extend(part.counts.drain());
    }

    /// The commonest first, and then by name.
    pub fn opcodes_of(&self, function: &Function) -> &[(String, usize)] {
        self.counts.get(&function.name).map_or(&[], Vec::as_slice)
    }

    pub fn instructions_of(&self, function: &Function) -> usize {
        self.opcodes_of(function).iter().map(|(_, count)| count).sum()
    }

    /// Those of all functions, in the same order.
    pub fn opcodes(&self) -> Vec<(&str, usize)> {
        let mut totals = BTreeMap::<&str, usize>::new();
        self.counts.values().flatten().for_each(|(name, count)| *totals.entry(name).or_default() += count);
        let mut totals: Vec<_> = totals.into_iter().collect();
        totals.sort_by_key(|&(_, count)| Reverse(count));
        totals
    }
}
