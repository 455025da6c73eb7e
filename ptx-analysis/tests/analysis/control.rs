use std::assert_matches;
use std::collections::BTreeSet;

use ptx_analysis::petgraph::algo::dominators;
use ptx_analysis::petgraph::visit::EdgeRef;
use ptx_analysis::{Cfg, CfgError, Edge, Liveness, Register};
use ptx_ast::Function;

use crate::{kernel, module};

fn edges(body: &str) -> String {
    let function = kernel(body);
    let cfg = Cfg::new(&function).unwrap();
    let edges = cfg.graph().edge_references();
    let edges: BTreeSet<_> =
        edges.map(|it| format!("{}>{} {:?}", it.source().index(), it.target().index(), it.weight())).collect();
    Vec::from_iter(edges).join(", ")
}

#[test]
fn each_way_to_transfer_control_has_its_edge() {
    for (body, expected) in [
        ("", "0>1 Return"),
        ("@p bra end; call f; end: exit;", "0>1 FallThrough, 0>2 Branch, 1>2 FallThrough, 2>3 Exit"),
        ("top: again: bra top; ret;", "0>0 Branch, 1>2 Return"),
        ("@p ret; @p trap;", "0>1 FallThrough, 0>2 Return, 1>2 Exit, 1>2 Return"),
        ("bra end; end:", "0>1 Branch, 1>2 Return"),
        (
            "list: .branchtargets L<2>, L0; brx.idx i, list; L0: ret; L1: exit;",
            "0>1 Case(0), 0>1 Case(2), 0>2 Case(1), 1>3 Return, 2>3 Exit",
        ),
        (
            "{ L: @p bra L; bra out; } { L: bra L; } out: ret;",
            "0>0 Branch, 0>1 FallThrough, 1>3 Branch, 2>2 Branch, 3>4 Return",
        ),
        ("frobnicate end; exit; end: ret;", "0>1 FallThrough, 0>2 Branch, 1>3 Exit, 2>3 Return"),
    ] {
        assert_eq!(edges(body), expected, "{body}");
    }
}

#[test]
fn a_branch_without_a_label_is_an_error() {
    for (body, name) in [("bra in; { in: ret; }", "in"), ("t: .branchtargets L<4000000000>; L0: ret;", "L1")] {
        let error = Cfg::new(&kernel(body)).unwrap_err();
        assert_matches!(&error, CfgError::UnknownLabel { name: found, .. } if *found == name, "{error}");
    }
}

#[test]
fn a_graph_far_larger_than_its_function_is_refused() {
    let dense = |count: usize| {
        let cases: String = (0..count).map(|index| format!("L{index}: brx.idx a, t;")).collect();
        kernel(&format!("t: .branchtargets L<{count}>; {cases}"))
    };
    assert_eq!(Cfg::new(&dense(200)).unwrap().graph().edge_count(), 200 * 200);
    assert_matches!(Cfg::new(&dense(1000)), Err(CfgError::TooLarge { .. }));
}

#[test]
fn petgraph_works_on_the_graph_and_dot_shows_it() {
    let function = kernel("@p bra b; bra c; b: mov.u32 a, 1 & 3; c: ret;");
    let cfg = Cfg::new(&function).unwrap();
    let join = cfg.block_of(3).unwrap();
    assert_eq!(dominators::simple_fast(cfg.graph(), cfg.entry()).immediate_dominator(join), Some(cfg.entry()));
    assert_eq!(cfg.block_of(4), None);
    let dot = cfg.dot().to_string();
    assert!(dot.contains(r#"b2 [label="b:\l  mov.u32 a, 1 &amp; 3;\l"];"#), "{dot}");
    assert!(dot.contains(r#"b0 -> b2 [label="branch"];"#), "{dot}");
}

/// The registers that are live after each instruction.
fn live_after(function: &Function) -> Vec<String> {
    let (liveness, mut all) = (Liveness::new(function).unwrap(), Vec::new());
    liveness.for_each_instruction(|_, live| {
        let names: BTreeSet<_> =
            live.iter().map(|it| liveness.flow().name(it).map_or("CC", |it| it.as_str())).collect();
        all.insert(0, Vec::from_iter(names).join(" "));
    });
    all
}

#[test]
fn a_guarded_write_keeps_the_old_value_alive_around_a_loop() {
    let function = kernel(
        ".reg .pred p; .reg .b32 a, i, t; mov.b32 a, 0; mov.b32 i, 0;
        top: add.cc.u32 t, i, 1; addc.u32 i, t, 0; setp.lt.u32 p, i, 9; @p mov.b32 a, i; @p bra top; st.local.b32 [0], a;",
    );
    assert_eq!(live_after(&function), ["a", "a i", "CC a t", "a i", "a i p", "a i p", "a i", ""]);
}

#[test]
fn results_are_live_at_returns_but_not_at_exits() {
    let module = module(".func (.reg .b32 r) f(.reg .pred p) { mov.b32 r, 1; @p ret; mov.b32 r, 2; exit; }");
    assert_eq!(live_after(module.functions().next().unwrap()), ["p r", "r", "", ""]);
}

/// Whether some path from the start of `block` reads `register` before it is killed.
fn is_live_by_search(liveness: &Liveness, block: usize, register: Register) -> bool {
    let graph = liveness.cfg().graph();
    let (mut pending, mut seen) = (vec![graph.node_indices().nth(block).unwrap()], BTreeSet::new());
    while let Some(block) = pending.pop() {
        let mut steps = graph[block].instructions.clone().map(|index| liveness.flow().step(index));
        match steps.find(|step| step.reads.contains(&register) || step.kills.contains(&register)) {
            Some(step) if step.reads.contains(&register) => return true,
            None if seen.insert(block) => pending.extend(graph.neighbors(block)),
            _ => {}
        }
    }
    false
}

#[test]
fn liveness_agrees_with_a_search_on_random_code() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let mut body = String::from(".reg .pred p; .reg .b32 r<150>;");
        for block in 0..20 {
            body += &format!("L{block}:");
            for _ in 0..rng.usize(..12) {
                body += &format!("{} mov.b32 r{}, r{};", ["", "", "@p"][rng.usize(..3)], rng.u8(..150), rng.u8(..150));
            }
            body += &format!("{} bra L{};", ["", "@p", "@p"][rng.usize(..3)], rng.u8(..20));
        }
        let function = kernel(&body);
        let liveness = Liveness::new(&function).unwrap();
        assert!(liveness.cfg().graph().edge_weights().any(|edge| *edge == Edge::Branch));
        for block in liveness.cfg().graph().node_indices() {
            let expected = liveness.flow().registers().filter(|&it| is_live_by_search(&liveness, block.index(), it));
            assert!(liveness.live_in(block).iter().eq(expected), "{block:?} of {body}");
        }
    }
}
