//! Whole modules: declarations, calls, control flow and versions.

use ptx::ast::Type::*;
use ptx::ast::{Linkage, StateSpace, Version};
use ptx::emit::{Data, FunctionBuilder, ModuleBuilder, Prototype};

use crate::{one_line, text_of};

#[test]
fn declarations() {
    let module = ModuleBuilder::new("sm_80");
    module.comment("Declarations move ahead of the functions.");
    let k = module.kernel("k").launch_bounds(256, 2);
    let weights = module.declare(Data::constant("weights", F16).values([1.0, -0.5]).align(4));
    let count = module.declare(Data::global("count", U64).value(7).linkage(Linkage::Visible));
    let scratch = module.declare(Data::dynamic_shared("scratch", F32).align(16));
    module.declare(Data::global("handlers", U64).addresses(["handler"]));
    module.function("handler").linkage(Linkage::Weak);

    k.loc(module.file("a.cu"), 3, 1);
    k.store(k.address(&scratch), k.convert(F32, k.load(k.address(&weights).at(1))));
    k.if_then(k.param("flag", Pred), || {
        k.loc(module.file("a.cu"), 4, 5);
        let tile = k.declare(Data::shared("tile", U64).array(32));
        k.store(k.to_space(None, tile.at(2)), k.load(k.address(&count)));
        k.load(k.pointer_param("any", None, F32, 16));
        k.load(k.bytes_param("blob", 24, 8).cast(U32).at(5));
    });
    insta::assert_snapshot!(text_of(module));
}

#[test]
fn an_initial_value_fills_all_128_bits() {
    let declared = |data| {
        let module = ModuleBuilder::new("sm_90");
        module.declare(data);
        one_line(text_of(module).lines().last().unwrap())
    };
    assert_eq!(declared(Data::global("g", B128).value(-1)), ".global .align 16 .b64 g[2] = {-1, -1};");
    let array = Data::constant("c", B128).array(3).align(32).values([5, -2]);
    assert_eq!(declared(array), ".const .align 32 .b64 c[6] = {5, 0, -2, -1};");
    assert_eq!(declared(Data::global("g", B128)), ".global .b128 g;");
}

#[test]
fn calls() {
    let module = ModuleBuilder::new("sm_80");
    let (k, split) = (module.kernel("k"), module.function("split").returns(&[S8, F64]));
    let (small, fields) = (split.param("small", S8), split.struct_param("pair", &[F16, F64]));
    split.ret((small, fields[1]));

    let results = k.call(split, (-1, 0.5, 2));
    let is_odd = module.extern_function("is_odd", &Prototype::new(&[S8]).returns(&[Pred]));
    let odd = k.call_indirect(k.function_address(&is_odd), is_odd.prototype(), [results[0]]);
    k.when(odd[0]).ret();
    insta::assert_snapshot!(text_of(module));
}

#[test]
fn control_flow() {
    let module = ModuleBuilder::new("sm_80");
    let f = module.function("f").returns(&[S32]);
    let (n, sum) = (f.param("n", S32), f.var(S32, 0));
    f.comment("for");
    f.for_range(-4, n, 2, |i| f.assign(sum, f.add(sum, i)));
    f.comment("while");
    f.while_loop(|| f.gt(sum, 9), || f.assign(sum, f.shr(sum, 1)));
    f.comment("if");
    f.if_then(f.eq(n, 0), || f.assign(sum, 1)).otherwise(|| f.assign(sum, 2));
    f.comment("switch");
    let [zero, one, other] = [(); 3].map(|()| f.label());
    f.switch(f.convert(U32, sum), &[zero, one], other);
    [zero, one, other].into_iter().for_each(|label| f.place(label));
    f.if_then(f.lt(n, 0), || f.ret([0])).otherwise(|| f.ret([sum]));
    insta::assert_snapshot!(text_of(module));
}

#[test]
fn the_version_is_the_lowest_documented_one() {
    let version = |module: ModuleBuilder, build: fn(FunctionBuilder)| {
        build(module.kernel("k"));
        module.finish().unwrap().version().unwrap().to_string()
    };
    let new = ModuleBuilder::new;
    assert_eq!(version(new("sm_20"), |_| {}), "2.3");
    assert_eq!(version(new("sm_70"), |_| {}), "6.0");
    assert_eq!(version(new("sm_70"), |k| k.asm("nanosleep.u32 8;", ())), "6.2");
    assert_eq!(version(new("sm_70"), |k| k.asm("shfl.up.b32 %0, %0, 1, 0;", [k.reg(U32)])), "6.0");
    assert_eq!(version(new("sm_70").with_version(Version::new(8, 0)), |_| {}), "8.0");
}

#[test]
fn inline_assembly_takes_any_operand() {
    let module = ModuleBuilder::new("sm_80");
    let k = module.kernel("k");
    let (x, done) = (k.pointer_param("x", StateSpace::Global, U32, 8), k.label());
    let template =
        "{ .reg .u32 t; mov.u32 t, %tid.x; mov.u32 %0, %%laneid; @%1 bra %2; st.global.v2.u32 %3, {t, %4}; }";
    k.asm(template, (k.reg(U32), !k.reg(Pred), done, x.at(2), 7));
    k.place(done);
    let text = text_of(module).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains("%tid.x; mov.u32 %r0, %laneid; @!%p0 bra $L0; st.global.v2.u32 [%rd0+8], {t, 7};"), "{text}");
}

#[test]
fn text_stays_text() {
    let module = ModuleBuilder::new("sm_80");
    let k = module.kernel("k");
    for text in ["\ntrap;", "*/ trap; /*\n", "\"; trap; //", "\0 é \r trap;"] {
        module.comment(text);
        k.comment(text);
        k.loc(module.file(text), 1, 1);
    }
    let parsed = ptx::parse(&text_of(module)).unwrap();
    let statements = parsed.functions().flat_map(|function| function.body.iter().flatten());
    let opcodes: Vec<_> = statements.filter_map(|statement| Some(statement.instruction()?.opcode().as_str())).collect();
    assert_eq!(opcodes, ["ret"]);
}

#[test]
fn declarations_stay_ahead_of_a_long_body() {
    for length in [250, 254, 255, 256, 600] {
        let module = ModuleBuilder::new("sm_80");
        let k = module.kernel("k");
        let n = k.param("n", U32);
        k.block(|| (0..length).for_each(|_| k.assign(n, 1)));
        k.param("late", F64);
        let module = module.finish().unwrap();
        let body = module.functions().next().unwrap().body.as_ref().unwrap();
        let starts: Vec<_> =
            body.iter().map(|it| ptx::to_text(it).split_whitespace().next().unwrap().to_owned()).collect();
        assert_eq!(starts, [".reg", ".reg", "ld.param.u32", "ld.param.f64", "{", "ret;"]);
        assert_eq!(ptx::to_text(&body[4]).matches("mov").count(), length);
    }
}
