//! The messages for mistakes, and the lines that they name.

use ptx::ast::Type::*;
use ptx::ast::{Origin, Version};
use ptx::emit::{Data, FunctionBuilder, ModuleBuilder, Prototype, Value};
use ptx::instructions::{Add, Elect, Fma, Redux};
use ptx::modifiers::ReduceOp;

/// The errors of a module, with each place replaced by the line of this file that it names.
fn messages(module: ModuleBuilder) -> String {
    let error = module.finish().unwrap_err();
    let mut text = error.to_string();
    for diagnostic in error.diagnostics() {
        for origin in diagnostic.related.iter().map(|related| related.0).chain([diagnostic.origin]) {
            let Origin::Rust(place) = origin else { panic!("no line of Rust in {diagnostic}") };
            assert_eq!(place.file(), file!());
            let line = include_str!("errors.rs").lines().nth(place.line() as usize - 1).unwrap();
            text = text.replace(&format!("{place}\n"), &format!("{}\n", line.trim()));
            text = text.strip_suffix(&place.to_string()).map_or(text.clone(), |rest| rest.to_owned() + line.trim());
        }
    }
    text
}

fn kernel_messages(build: impl FnOnce(FunctionBuilder)) -> String {
    let module = ModuleBuilder::new("sm_75");
    build(module.kernel("k"));
    messages(module)
}

#[test]
fn wrong_type() {
    insta::assert_snapshot!(kernel_messages(|k| {
        let (n, x) = (k.param("n", U32), k.param("x", F32));
        let sum = k.add(x, n);
        k.mul(sum, x);
        k.emit(Add::new(F32, x, x, n));
        k.emit(Fma::new(U32, n, n, n, n));
        k.store(k.global_param("out", F64), x);
        k.if_then(n, || {});
        k.add(n, Value::typed(S32, 1));
    }));
}

#[test]
fn label_never_placed() {
    insta::assert_snapshot!(kernel_messages(|k| {
        let done = k.label();
        k.branch(done);
    }));
}

#[test]
fn too_new_for_the_target() {
    insta::assert_snapshot!(kernel_messages(|k| {
        k.emit(Redux::new(ReduceOp::Add, U32, k.reg(U32), 1, u32::MAX));
        k.special("%cluster_ctarank");
        k.convert(Bf16, 1.0f32);
    }));
}

#[test]
fn too_new_for_the_version() {
    let module = ModuleBuilder::new("sm_90").with_version(Version::new(7, 8));
    let k = module.kernel("k");
    k.emit(Elect::new(ptx::ast::Operand::pair("_", k.reg(Pred)), u32::MAX));
    insta::assert_snapshot!(messages(module));
}

#[test]
fn constants_that_do_not_fit() {
    insta::assert_snapshot!(kernel_messages(|k| {
        k.add(k.reg(U32), -1);
        k.add(k.reg(S8), 128);
        k.add(k.reg(S32), 0.5);
        k.add(k.reg(F32), 16_777_217);
        k.add(k.reg(F64), u64::MAX);
        k.add(k.reg(F16), 65520.0);
        k.add(k.reg(F32), 1e-60);
        k.add(k.reg(F16x2), Value::packed(F16x2, [1.0, 1e9]));
        k.add(k.reg(F16x2), Value::packed(F16x2, [1.0]));
        k.var(Ue8m0x2, 1.0);
        k.shl(k.reg(U32), -1);
        k.module().declare(Data::global("bytes", U8).values([255, 256]));
        k.for_range(0, 4, 0, |_| {});
    }));
}

#[test]
fn operations_without_meaning() {
    insta::assert_snapshot!(kernel_messages(|k| {
        k.div(k.reg(B32), 2);
        k.lt(k.reg(B32), 2);
        k.convert(F32, k.reg(B32));
        k.add(k.reg(Pred), true);
        k.rem(k.reg(F32), 2.0);
        k.not(k.reg(F32));
        k.bitcast(U64, k.reg(F32));
        k.pack(B64, [k.reg(U32)]);
        k.convert(F16x2, k.reg(F32));
        k.reg(U4);
    }));
}

#[test]
fn names() {
    insta::assert_snapshot!(kernel_messages(|k| {
        k.module().kernel("a() {} .entry b");
        k.param("1st", U32);
        k.module().declare(Data::global("%r0", U32));
        k.address(&k.module().declare(Data::global("x", U32)));
        k.param("x", U32);
        k.special("%tid");
        k.special("%thread.x");
    }));
}

#[test]
fn calls_and_control() {
    insta::assert_snapshot!(kernel_messages(|k| {
        let f = k.module().function("f").returns(&[F32]);
        k.add(f.param("x", F32), 1.0);
        k.call(f, ());
        k.call(k.module().extern_function("g", &Prototype::new(&[U32])), [k.reg(U64)]);
        k.ret([1]);
        k.branch(f.label());
        let twice = k.label();
        k.place(twice);
        k.place(twice);
        let first_arm = k.if_then(k.reg(Pred), || {});
        k.comment("between the arms");
        first_arm.otherwise(|| {});
    }));
}

#[test]
fn inline_assembly() {
    insta::assert_snapshot!(kernel_messages(|k| {
        let (n, x) = (k.reg(U32), k.reg(F32));
        k.asm("fma.rn.f33 %0, %0, %0, %0;", [x]);
        k.asm("mov.f32 %0, %1;", [x]);
        k.asm("{ .reg .u32 %r<2>; mov.u32 %r1, %0; }", [n]);
        k.asm("{ popc.b64 %0, %0; }", [n]);
    }));
}

#[test]
fn unknown_target() {
    insta::assert_snapshot!(messages(ModuleBuilder::new("sm_91")));
}

#[test]
fn the_same_register_in_two_functions_has_two_makers() {
    let module = ModuleBuilder::new("sm_75");
    let (f, g) = (module.function("f"), module.function("g"));
    let first = f.reg(U32);
    let second = g.var(U32, 1);
    for (k, n) in [(g, second), (f, first)] {
        k.emit(Add::new(F32, k.reg(F32), n, n));
    }
    let text = messages(module);
    let notes: Vec<_> = text.lines().filter_map(|line| line.split_once("`%r0` was made here: let ")).collect();
    let makers: Vec<_> = notes.iter().map(|note| note.1.split(' ').next().unwrap()).collect();
    assert_eq!(makers, ["first", "second"], "{text}");
}
