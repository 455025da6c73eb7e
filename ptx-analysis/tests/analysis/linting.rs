//! What `lint` reports, and the harmless code that looks like it.

use ptx_analysis::lint;
use ptx_ast::codes;

use super::module;

const START: &str = ".shared .align 16 .b8 tile[256]; .shared .f32 floats[64]; .extern .shared .b8 dynamic[];
.entry k(.param .u64 to, .param .u32 count) {
.local .align 8 .b8 frame[16];
.reg .b64 out, a, b; .reg .b32 t, n, r, s, v<4>, unset; .reg .f32 c<4>; .reg .pred p, q, unknown;
ld.param.u64 out, [to]; ld.param.u32 n, [count]; mov.u32 t, %tid.x;";
const MMA: &str = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {c0, c1, c2, c3}, out, out, 1, 1, 1, 0, 0;";

/// The codes of the findings in a kernel with this body.
fn found(body: &str) -> Vec<&'static str> {
    let body = body
        .replace("MMA;", MMA)
        .replace("FENCE;", "wgmma.fence.sync.aligned;")
        .replace("COMMIT;", "wgmma.commit_group.sync.aligned;")
        .replace("WAIT", "wgmma.wait_group.sync.aligned");
    lint(&module(&format!("{START}\n{body}\n}}"))).iter().map(|finding| finding.code).collect()
}

#[track_caller]
fn assert_each(expected: &[&str], bodies: &[&str]) {
    let wrong: Vec<_> = bodies.iter().map(|body| (body, found(body))).filter(|(_, codes)| codes != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}

#[test]
fn an_address_keeps_its_state_space() {
    assert_each(
        &[codes::WRONG_SPACE],
        &[
            "mov.u64 a, tile; st.u32 [a], t;",
            "mov.u64 a, tile; cvt.u64.u32 b, t; mad.lo.u64 a, b, 4, a; st.global.u32 [a], t;",
            "cvta.shared.u64 a, tile; st.shared.u32 [a], t;",
            "cvta.to.global.u64 a, out; ld.shared.u32 r, [a];",
            "cvta.local.u64 a, frame; atom.add.u32 r, [a], 1;",
            "mov.u64 a, tile; again: st.u32 [a], t; add.u64 a, a, 4; setp.lt.u64 p, a, out; @p bra again;",
        ],
    );
    assert_each(
        &[codes::WRONG_CONVERSION],
        &[
            "cvta.shared.u64 a, tile; cvta.shared.u64 a, a; st.u32 [a], t;",
            "mov.u64 a, tile; cvta.to.shared.u64 a, a; st.shared.u32 [a], t;",
            "cvta.shared.u64 a, tile; cvta.to.global.u64 a, a; st.global.u32 [a], t;",
        ],
    );
    assert_each(
        &[],
        &[
            "cvta.shared.u64 a, tile; st.u32 [a], t; cvta.to.shared.u64 a, a; st.shared.u32 [a], t;",
            "st.u32 [tile], t;",
            "cvta.to.global.u64 a, out; st.u32 [a], t;",
            "mov.u64 a, tile; mov.u64 b, floats; sub.u64 a, a, b; add.u64 a, a, out; st.global.u32 [a], t;",
            "cvta.shared.u64 a, tile; isspacep.global p, a; @p st.global.u32 [a], t;",
        ],
    );
}

#[test]
fn an_access_is_aligned() {
    assert_each(
        &[codes::MISALIGNED],
        &[
            "ld.shared.v4.u32 {v0, v1, v2, v3}, [tile+4];",
            "mov.u32 r, tile; mad.lo.u32 r, n, 4, r; st.shared.u32 [r+2], t;",
            "mov.u32 r, tile; mad.lo.u32 r, t, 4, r; st.shared.u64 [r], out;",
            "ld.global.u32 r, [out]; st.global.u32 [out+2], r;",
        ],
    );
    assert_each(&[codes::UNDER_ALIGNED], &["ld.shared.v4.u32 {v0, v1, v2, v3}, [floats];"]);
    assert_each(
        &[],
        &[
            "ld.shared.v4.u32 {v0, v1, v2, v3}, [dynamic+16];",
            "st.global.u32 [out+2], t;",
            ".shared .align 1 .f32 natural[4]; st.shared.u32 [natural], t;",
            "and.b32 s, t, 1; setp.eq.u32 p, s, 0; mov.u32 r, tile; mad.lo.u32 r, t, 4, r; @p st.shared.u64 [r], out;",
        ],
    );
}

#[test]
fn an_access_stays_in_its_variable() {
    assert_each(
        &[codes::OUT_OF_BOUNDS],
        &[
            "st.shared.u32 [tile+256], t;",
            "st.local.u32 [frame+-4], t;",
            "st.shared.u32 floats[64], t;",
            "mov.u32 r, tile; mad.lo.u32 r, t, 4, r; st.shared.u32 [r+256], t;",
            "mov.u32 r, tile; again: st.shared.u32 [r+0x100000], t; add.u32 r, r, 4; setp.lt.u32 p, r, n; @p bra again;",
        ],
    );
    assert_each(
        &[],
        &[
            "st.shared.u32 [tile+252], t; st.shared.u32 [dynamic+4096], t;",
            "mov.u32 r, tile; mad.lo.u32 r, t, 4, r; st.shared.u32 [r], t;",
            "mov.u32 r, 1; setp.eq.u32 p, r, 2; @p st.shared.u32 [tile+256], t;",
            // What unrolling leaves of loops.
            "mov.u32 r, tile; again: st.shared.u32 [r+256], t; add.u32 r, r, 512; setp.lt.u32 p, r, n; @p bra again;",
            "add.s32 r, n, 64; min.s32 s, r, t; add.s32 r, n, 128; setp.ge.s32 p, r, s; @p bra end;
             st.shared.u32 [tile+512], t; end:",
        ],
    );
}

#[test]
fn a_register_is_written_where_it_matters() {
    assert_each(
        &[codes::NEVER_WRITTEN],
        &[
            "st.global.u32 [out], unset;",
            "mov.u32 r, unset; st.global.u32 [out], r;",
            "add.u64 b, a, 4; ld.global.u32 r, [b];",
            "@unknown st.global.u32 [out], t;",
            "setp.eq.u32 p, unset, 0; @p bra end; st.global.u32 [out], t; end:",
            "st.global.u32 [out], r; mov.u32 r, 1;",
        ],
    );
    assert_each(
        &[],
        &[
            "setp.eq.u32 p, t, 0; @p mov.u32 r, 1; @p st.global.u32 [out], r;",
            "st.global.v2.u32 [out], {t, unset};",
            "mov.b64 a, {t, unset}; st.global.u64 [out], a;",
            "st.local.u32 [frame], unset;",
            "xor.b32 r, unset, unset; st.global.u32 [out], r;",
        ],
    );
    let does_nothing = ".entry k() { .reg .pred p; @p bra end; end: ret; }";
    assert_eq!(lint(&module(does_nothing)), []);
}

#[test]
fn a_warp_meets_at_a_barrier() {
    assert_each(
        &[codes::DIVERGENT],
        &[
            "setp.eq.u32 p, t, 0; @p bra end; bar.sync 0; end: st.global.u32 [out], t;",
            "setp.lt.u32 p, t, 16; @p bar.sync 0; st.global.u32 [out], t;",
            "and.b32 r, t, 1; setp.eq.u32 p, r, 0; @p bra even; bar.sync 0; ret; even: bar.sync 0;",
            "mov.u32 r, %laneid; setp.lt.u32 p, r, 8; @p bra end; shfl.sync.bfly.b32 r, t, 1, 31, -1;
             end: st.global.u32 [out], r;",
        ],
    );
    assert_each(
        &[],
        &[
            // An early exit.
            "setp.ge.u32 p, t, 7; @p bra end; bar.sync 0; st.global.u32 [out], t; end: ret;",
            // Warp specialisation.
            "shr.u32 r, t, 5; setp.eq.u32 p, r, 0; @p bra first; bar.sync 1, 64; ret; first: bar.sync 1, 64;",
            "setp.eq.u32 p, n, 0; @p bra end; bar.sync 0; end: st.global.u32 [out], t;",
            "setp.eq.u32 p, t, 0; @p bra met; st.global.u32 [out], t; met: bar.sync 0; st.global.u32 [out], n;",
            "setp.eq.u32 p, t, 0; @p bra first; barrier.sync 0; ret; first: barrier.sync 0;",
            "mov.u32 r, %laneid; setp.ge.u32 p, r, 8; @p bra end; shfl.sync.bfly.b32 r, t, 1, 31, 0xff;
             end: st.global.u32 [out], r;",
        ],
    );
}

#[test]
fn an_asynchronous_instruction_has_its_fence_and_wait() {
    assert_each(
        &[codes::IN_FLIGHT],
        &[
            "FENCE; MMA; st.global.f32 [out], c0;",
            "FENCE; MMA; WAIT 0; st.global.f32 [out], c0;",
            "FENCE; MMA; COMMIT; WAIT 1; st.global.f32 [out], c0;",
            "FENCE; MMA; COMMIT; mov.b32 r, c1; WAIT 0;",
        ],
    );
    assert_each(&[codes::MISSING_WAIT], &["FENCE; MMA; COMMIT;"]);
    assert_each(
        &[codes::MISSING_FENCE],
        &["MMA; COMMIT; WAIT 0;", "FENCE; ld.global.f32 c0, [out]; MMA; COMMIT; WAIT 0;"],
    );
    assert_each(
        &[],
        &[
            "FENCE; MMA; MMA; COMMIT; WAIT 0; st.global.f32 [out], c0;",
            "again: FENCE; MMA; COMMIT; WAIT 1; sub.u32 n, n, 1; setp.ne.u32 p, n, 0; @p bra again;
             WAIT 0; st.global.f32 [out], c0;",
            // The hardware makes this use wait.
            "tcgen05.ld.sync.aligned.32x32b.x1.b32 {r}, [n]; st.global.u32 [out], r;",
        ],
    );
}

/// The address is outside only if the instruction gives another value than Rust does.
#[test]
fn formulas_compute_what_the_instructions_do() {
    type Model = fn(i32, i32) -> i32;
    let models: [(&str, Model); 14] = [
        ("add.s32", i32::wrapping_add),
        ("sub.u32", i32::wrapping_sub),
        ("mul.lo.s32", i32::wrapping_mul),
        ("mul.hi.s32", |a, b| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        ("mul.hi.u32", |a, b| ((u64::from(a as u32) * u64::from(b as u32)) >> 32) as i32),
        ("div.s32", i32::wrapping_div),
        ("div.u32", |a, b| (a as u32 / b as u32) as i32),
        ("rem.u32", |a, b| (a as u32 % b as u32) as i32),
        ("min.s32", i32::min),
        ("max.u32", |a, b| (a as u32).max(b as u32) as i32),
        ("xor.b32", |a, b| a ^ b),
        ("shl.b32", |a, b| a.unbounded_shl(b as u32)),
        ("shr.s32", |a, b| a.unbounded_shr(b as u32)),
        ("shr.u32", |a, b| (a as u32).unbounded_shr(b as u32) as i32),
    ];
    let edges = [1, 5, 31, 32, -1, -7, i32::MAX, i32::MIN];
    for ((mnemonic, model), a) in models.iter().flat_map(|model| edges.map(|a| (model, a))) {
        for b in edges {
            let (instruction, right) = (format!("{mnemonic} r, {a}, {b};"), model(a, b));
            let body = format!("{instruction} setp.ne.s32 p, r, {right}; @p st.shared.u32 [tile+256], t;");
            assert_eq!(found(&body), [""; 0], "{instruction}");
        }
    }
}
