//! Def-use chains and loops, against searches that follow their definitions.

use std::collections::BTreeSet;

use petgraph::Direction::Incoming;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::NodeIndex;
use ptx_analysis::{Cfg, DefUse, Loops, Site};
use ptx_ast::Function;
use ptx_ast::meaning::Through;

use crate::kernel;

fn random_kernel(seed: u64) -> Function {
    let (mut rng, mut body) = (fastrand::Rng::with_seed(seed), ".reg .b32 r<4>; .reg .pred p;\n".to_owned());
    for label in 0..8 {
        body += &format!("L{label}:\n");
        for _ in 0..rng.usize(..4) {
            let guard = if rng.u8(..3) == 0 { "" } else { "@p " };
            let [d, a, target] = [rng.u8(..4), rng.u8(..4), rng.u8(..8)];
            body += &match rng.u8(..8) {
                0..3 => format!("{guard}bra L{target};\n"),
                3 => format!("{guard}mov.b32 r{d}, r{a};\n"),
                _ => format!("add.u32 r{d}, r{a}, 1;\n"),
            };
        }
    }
    kernel(&body)
}

/// The writes that reach a read, and whether the entry does, by a search backwards.
fn search(chains: &DefUse<'_>, read: Site, reached: impl Fn(NodeIndex) -> bool) -> (BTreeSet<usize>, bool) {
    let (cfg, start) = (chains.cfg(), chains.cfg().block_of(read.instruction).unwrap());
    let (mut writes, mut from_entry, mut seen) = (BTreeSet::new(), false, BTreeSet::new());
    let mut pending = vec![(start, read.instruction)];
    'blocks: while let Some((block, end)) = pending.pop() {
        for index in (cfg.graph()[block].instructions.start..end).rev() {
            let step = chains.flow().step(index);
            writes.extend(step.writes.contains(&read.register).then_some(index));
            if step.kills.contains(&read.register) {
                continue 'blocks;
            }
        }
        from_entry |= block == cfg.entry();
        let previous = cfg.graph().neighbors_directed(block, Incoming).filter(|&it| reached(it) && seen.insert(it));
        pending.extend(previous.map(|it| (it, cfg.graph()[it].instructions.end)));
    }
    (writes, from_entry)
}

#[test]
fn chains_are_those_that_a_search_finds() {
    for seed in 0..300 {
        let function = random_kernel(seed);
        let chains = DefUse::new(&function).unwrap();
        let dominators = simple_fast(chains.cfg().graph(), chains.cfg().entry());
        let count = chains.flow().steps().len();
        let reads: Vec<_> = (0..count).flat_map(|index| chains.reads(index)).copied().collect();
        for &read in &reads {
            let found = chains.definitions(read);
            let found = (found.writes.iter().map(|write| write.instruction).collect(), found.from_entry);
            assert_eq!(
                found,
                search(&chains, read, |block| dominators.dominators(block).is_some()),
                "{read:?} in {function}"
            );
        }
        for &write in (0..count).flat_map(|index| chains.writes(index)) {
            let seeing = reads.iter().copied().filter(|&read| chains.definitions(read).writes.contains(&write));
            assert_eq!(chains.uses(write), seeing.collect::<Vec<_>>(), "{write:?} in {function}");
        }
    }
}

#[test]
fn a_site_names_its_operand() {
    let function = kernel(".reg .b32 a; .reg .pred p; setp.eq.b32 p, a, 0; add.cc.u32 a, a, 1; @p addc.u32 a, 2, a;");
    let chains = DefUse::new(&function).unwrap();
    let source = |&read: &Site| (read.through, chains.definitions(read).writes[0].through);
    let expected = [
        (Through::Guard, Through::Operand("p")),
        (Through::Operand("b"), Through::Operand("d")),
        (Through::Implicit, Through::Implicit),
    ];
    assert_eq!(chains.reads(2).iter().map(source).collect::<Vec<_>>(), expected);
}

#[test]
fn loops_are_those_that_back_edges_define() {
    let mut nested = 0;
    for seed in 0..300 {
        let function = random_kernel(seed);
        let cfg = Cfg::new(&function).unwrap();
        let (graph, loops) = (cfg.graph(), Loops::new(&cfg));
        let dominators = simple_fast(graph, cfg.entry());
        let dominates = |outer, inner| dominators.dominators(inner).is_some_and(|mut all| all.any(|it| it == outer));
        for header in graph.node_indices() {
            let mut pending: Vec<_> =
                graph.neighbors_directed(header, Incoming).filter(|&it| dominates(header, it)).collect();
            let mut blocks: BTreeSet<_> = pending.first().map(|_| header).into_iter().collect();
            while let Some(block) = pending.pop() {
                if dominates(header, block) && blocks.insert(block) {
                    pending.extend(graph.neighbors_directed(block, Incoming));
                }
            }
            let found = loops.all().iter().find(|it| it.header == header);
            assert_eq!(found.map_or(Vec::new(), |it| loops.blocks(it)), Vec::from_iter(blocks), "{function}");
            let around = loops.all().iter().filter(|it| loops.blocks(it).contains(&header)).count();
            assert_eq!(loops.innermost(header).map_or(0, |it| it.depth), around, "{function}");
            nested += usize::from(around > 1);
        }
    }
    assert!(nested > 50, "only {nested} blocks are in nested loops");
}
