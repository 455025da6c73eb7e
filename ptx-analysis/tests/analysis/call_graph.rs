use std::collections::BTreeSet;

use ptx_analysis::petgraph::algo::is_cyclic_directed;
use ptx_analysis::petgraph::visit::EdgeRef;
use ptx_analysis::{CallGraph, Callee};

use crate::module;

#[test]
fn direct_listed_and_open_calls_and_aliases_have_their_edges() {
    let module = module(
        ".extern .func outside(); .func listed() {} .func taken() {} .func stored() {} .func other();
        .func recursive() { call recursive; call outside; call outside; }
        .alias other, recursive;
        .global .u64 table[1] = {stored};
        .entry k() {
            .reg .u64 x; mov.u64 x, taken; call other;
            few: .calltargets listed; call x, (), few; call x, (), few;
            { .reg .u64 recursive; any: .callprototype _ (); call recursive, (), any; }
        }",
    );
    let calls = CallGraph::new(&module);
    let name = |node| match calls.graph()[node] {
        Callee::Function(function) => function.name.as_str(),
        Callee::Pointer => "*",
    };
    let edges = calls.graph().edge_references();
    let edges: BTreeSet<_> =
        edges.map(|it| format!("{} {:?} {}", name(it.source()), it.weight(), name(it.target()))).collect();
    let expected = [
        "* Indirect stored",
        "* Indirect taken",
        "k Direct other",
        "k Indirect *",
        "k Indirect listed",
        "other Alias recursive",
        "recursive Direct outside",
        "recursive Direct recursive",
    ];
    assert_eq!(Vec::from_iter(edges), expected);
    assert_eq!(calls.graph().edge_count(), expected.len());
    assert_eq!(calls.node("k").map(name), Some("k"));
    assert!(is_cyclic_directed(calls.graph()));
}
