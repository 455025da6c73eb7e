//! The walk that resolves names and follows `.loc`.

use ptx_ast::names;

#[test]
fn each_use_has_its_declaration_and_source_line() {
    let text = ".global .u32 g; .entry k(.param .u64 p) { .reg .b32 r<2>; ld.param.u32 r0, [p];
        { .reg .f32 r1; .loc 1 5 0 ld.f32 r1, [g]; bra out; } out: st.u32 [nowhere], r1; }
        .func f() { mov.u32 r0, %tid.x; }";
    let module = ptx_parser::parse(text).unwrap();
    let mut seen = Vec::new();
    names::walk(&module, |place| {
        for (name, symbol) in place.uses() {
            let (what, line) =
                (symbol.map_or("nothing".into(), |it| it.describe()), place.position().map(|it| it.line));
            seen.push(format!("{} {} {line:?}: {name} is {what}", place.function.name, place.index.unwrap()));
        }
    });
    let expected = [
        "k 0 None: r0 is a `.b32` register",
        "k 0 None: p is a `.param .u64` variable",
        "k 1 Some(5): r1 is a `.f32` register",
        "k 1 Some(5): g is a `.global .u32` variable",
        "k 2 Some(5): out is a label",
        "k 3 Some(5): nowhere is nothing",
        "k 3 Some(5): r1 is a `.b32` register",
        "f 0 None: r0 is nothing",
        "f 0 None: %tid is a special register",
    ];
    assert_eq!(seen, expected);
}
