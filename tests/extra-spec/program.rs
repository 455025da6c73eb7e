//! A user's program, which `tests/extra_spec.rs` builds with the spec files beside it.

use ptx::Instruction;
use ptx::instructions::{Add, Blend};
use ptx::modifiers::{BlendMode, Rounding, Type};

fn module(header: &str, line: &str) -> String {
    format!("{header}\n.address_size 64\n.entry k()\n{{\n.reg .b32 a, b, c;\n.reg .b64 p;\n{line}\n}}\n")
}

fn codes(header: &str, line: &str) -> Vec<&'static str> {
    ptx::check_text(&module(header, line)).1.iter().map(|diagnostic| diagnostic.code).collect()
}

fn printed(instruction: &Instruction) -> String {
    ptx::to_text(instruction).split_whitespace().collect::<Vec<_>>().join(" ").replace(';', "")
}

fn main() {
    const OLD: &str = ".version 8.0\n.target sm_80";
    const NEW: &str = ".version 19.0\n.target sm_990a";

    for (written, canonical) in [
        ("blend.over.f32 a, b, c", "blend.over.f32 a, b, c"),
        ("blend.q8x4.rz.under.fast {a, b}, 1, c, 0.5", "blend.fast.under.rz.q8x4 {a, b}, 1, c, 0.5"),
        ("blend.q8x4.over.f32 a, [p+4], c", "blend.over.q8x4.f32 a, [p+4], c"),
        ("add.q8x4.fused a, b, c, 7", "add.fused.q8x4 a, b, c, 7"),
    ] {
        assert_eq!(printed(&ptx::parse_instruction(written).unwrap()), canonical);
        let parsed = ptx::parse(&module(NEW, &format!("{written};"))).unwrap();
        assert_eq!(ptx::parse(&ptx::print(&parsed)).unwrap(), parsed);
        assert_eq!(ptx::check(&parsed), []);
    }

    for (header, line, code) in [
        (OLD, "blend.f32 a, b, c;", "bad-modifiers"),
        (OLD, "blend.over.under.f32 a, b, c;", "bad-modifiers"),
        (OLD, "blend.over.f32.q8x4 a, [p], c;", "bad-modifiers"),
        (OLD, "blend.fast.over.q8x4.f32 a, [p], c;", "bad-modifiers"),
        (OLD, "blend.over.rm.f32 a, b, c;", "unknown-modifier"),
        (OLD, "blend.over.u32 a, b, c;", "unknown-modifier"),
        (OLD, "blend.over.f32 a, b;", "operand-count"),
        (OLD, "blend.over.f32 a, b, missing;", ptx::codes::UNDECLARED),
        (OLD, "add.fused.u32 a, b, c, 1;", ptx::codes::TARGET),
        (NEW, "add.q8x4 a, b, c;", "bad-modifiers"),
        (NEW, "add.u32 a, b, c, 1;", "operand-count"),
    ] {
        assert_eq!(codes(header, line), [code], "{line}");
    }
    assert_eq!(codes(NEW, "add.fused.u32 a, b, c, 8;").len(), 1);
    assert!(codes(OLD, "blend.over.f32 a, b, c; add.u32 a, b, c;").is_empty());

    let [a, b, c] = ["a", "b", "c"].map(|name| ptx::parse_operand(name).unwrap());
    let blend = Blend::new(BlendMode::Under, Type::Q8x4, a.clone(), b.clone(), c.clone()).fast().rounding(Rounding::Rn);
    assert_eq!(printed(&blend.into()), "blend.fast.under.rn.q8x4 a, b, c");
    assert_eq!(printed(&Add::new(Type::U32, a, b, c).into()), "add.u32 a, b, c");

    let builder = ptx::emit::ModuleBuilder::new("sm_80");
    let k = builder.kernel("k");
    let (x, mode) = (k.reg(Type::F32), BlendMode::Over);
    ptx::ptx!(k, "blend.under.f32 #x, #x, #x;  blend.fast.#mode.f32 #x, #x, 0.5;");
    let built = builder.finish().unwrap();
    let code = ptx::ast::instructions(built.functions().next().unwrap()).filter_map(|it| it.instruction());
    let expected = ["blend.under.f32 %f0, %f0, %f0", "blend.fast.over.f32 %f0, %f0, 0.5", "ret"];
    assert_eq!(code.map(printed).collect::<Vec<_>>(), expected);
    println!("done");
}
