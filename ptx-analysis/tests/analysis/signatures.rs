use ptx_analysis::kernels;
use ptx_ast::{ISA, Module};

use crate::module;

/// The offset, size and alignment of each parameter of the first kernel.
fn layout(module: &Module, architecture: &str) -> Vec<(u64, u64, u32)> {
    let kernel = kernels(module, ISA.target(architecture).unwrap()).remove(0);
    kernel.parameters.iter().map(|it| (it.offset, it.size, it.align)).collect()
}

// The offsets in these tests are those in cubins from ptxas.

#[test]
fn high_alignment_depends_on_the_architecture_and_the_total_size() {
    let offset = |bytes, architecture| {
        layout(&module(&format!(".entry k(.param .u32 a, .param .align 128 .b8 b[{bytes}]) {{}}")), architecture)[1].0
    };
    let architectures = ["sm_60", "sm_75", "sm_90a", "sm_100"];
    assert_eq!(architectures.map(|name| offset(4224, name)), [0x80, 0x20, 0x70, 0x80]);
    assert_eq!(architectures.map(|name| offset(4225, name)), [0x80, 0x80, 0x70, 0x80]);
}

#[test]
fn alignment_is_at_least_natural_and_not_that_of_the_pointee() {
    let module = module(
        ".entry k(.param .u8 a, .param .align 1 .u32 b, .param .u64 .ptr .global .align 64 c, .param .u8 d,
            .param .align 2 .b64 e[3], .param .u8 f, .param .texref g, .param .u8 h) {}",
    );
    let expected = [(0, 1, 1), (4, 4, 4), (8, 8, 8), (16, 1, 1), (24, 24, 8), (48, 1, 1), (52, 0, 4), (52, 1, 1)];
    assert_eq!(layout(&module, "sm_75"), expected);
}

#[test]
fn before_ptx_1_4_parameters_are_in_the_body() {
    let module = ptx_parser::parse(".version 1.3 .target sm_10 .entry k { .param .u8 a; .param .u32 b; exit; }");
    assert_eq!(layout(&module.unwrap(), "sm_10"), [(0, 1, 1), (4, 4, 4)]);
}

#[test]
fn absurd_sizes_do_not_overflow() {
    let module = module(".entry k(.param .b64 a[0xFFFFFFFFFFFFFFFF], .param .align 0 .u32 b) {}");
    assert_eq!(layout(&module, "sm_90")[0], (0, u64::MAX, 8));
}

#[test]
fn bounds_and_shared_memory_belong_to_their_kernel() {
    let module = module(
        ".shared .b32 used[4], unused[4]; .extern .shared .b8 dynamic[]; .extern .entry declared();
        .func f() { .shared .b64 inner; st.u32 [used], 0; }
        .entry a() .maxntid 64, 2 .minnctapersm 3 { { .shared .b8 own[3]; } call f; call f; }
        .entry b() .explicitcluster { mov.u64 x, dynamic; mov.u64 x, a; }",
    );
    let [a, b] = &kernels(&module, module.target().unwrap())[..] else { panic!("there are two kernels") };
    assert_eq!((a.bounds.max_threads, a.bounds.min_blocks_per_sm), (Some([64, 2, 1]), Some(3)));
    assert_eq!(a.shared.iter().map(|it| &it.name).collect::<Vec<_>>(), ["used", "inner", "own"]);
    assert_eq!((a.shared_bytes(), a.has_dynamic_shared()), (27, false));
    assert_eq!((b.shared_bytes(), b.has_dynamic_shared(), b.bounds.explicit_cluster), (0, true, true));
}

#[test]
fn shared_memory_is_found_from_anywhere_in_a_cycle_of_calls() {
    let module = module(
        ".func f(); .func g(); .func h(); .func own() { .shared .b8 x[1]; }
        .func f() { call g; call own; } .func g() { call h; } .func h() { .shared .b8 y[2]; call f; call h; }
        .entry a() { call f; } .entry b() { call g; } .entry c() { call h; } .entry d() { call own; }",
    );
    let sizes: Vec<_> = kernels(&module, module.target().unwrap()).iter().map(|it| it.shared_bytes()).collect();
    assert_eq!(sizes, [3, 3, 3, 1]);
}

#[test]
fn shared_memory_is_found_through_pointers() {
    let module = module(
        ".shared .b8 x[1024], y[2]; .func f() { st.u8 [x], 1; } .func g() { st.u8 [y], 1; } .global .u64 table = f;
        .entry pointer() { .reg .b64 d; t: .callprototype _ (); call d, t; }
        .entry listed() { .reg .b64 d; t: .calltargets g; call d, t; } .entry neither() {}",
    );
    let sizes: Vec<_> = kernels(&module, module.target().unwrap()).iter().map(|it| it.shared_bytes()).collect();
    assert_eq!(sizes, [1024, 2, 0]);
}

/// Function `n` calls the one before and has a byte of its own, and kernel `n` calls every `step`th function.
#[test]
fn shared_memory_is_the_same_whether_kernels_or_variables_are_more() {
    for (kernel_count, step) in [(70, 2), (300, 1)] {
        let callee = |kernel: u64| (kernel * step).min(149);
        let functions = (1..150).map(|n| format!(".func f{n}() {{ .shared .b8 own; call f{}; }}", n - 1));
        let entries = (0..kernel_count).map(|n| format!(".entry k{n}() {{ call f{}; }}", callee(n)));
        let module = module(&format!(".func f0() {{}} {}", functions.chain(entries).collect::<String>()));
        let sizes = kernels(&module, module.target().unwrap()).into_iter().map(|it| it.shared_bytes());
        assert!(sizes.eq((0..kernel_count).map(callee)));
    }
}
