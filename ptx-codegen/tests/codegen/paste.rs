//! Snippets in the manual's notation, with no annotation.

use ptx_codegen::api;
use ptx_tables::Isa;

use crate::{extend, spec, vocabulary};

fn paste(text: &str) -> &'static Isa {
    extend(vocabulary(), text).unwrap_or_else(|error| panic!("{error}"))
}

/// How a mnemonic prints, if it is valid.
fn printed(isa: &'static Isa, mnemonic: &str) -> Option<String> {
    isa.mnemonic(mnemonic, &[]).ok().map(|mnemonic| mnemonic.to_string())
}

fn assert_spellings(isa: &'static Isa, valid: &[&str], invalid: &[&str]) {
    valid.iter().for_each(|&mnemonic| assert_eq!(printed(isa, mnemonic).as_deref(), Some(mnemonic)));
    invalid.iter().for_each(|mnemonic| assert_eq!(printed(isa, mnemonic), None));
}

fn structs(isa: &Isa) -> Vec<String> {
    api::listing(isa).lines().filter(|line| line.starts_with("struct")).map(Into::into).collect()
}

const IRREGULAR: &str = "\
Packed types, with a title:

    // a comment
    op.mode{.shared{::cta}}.keep.type  d[|p], [a]{, hint}

    op    = { frob, knob }
    .mode = { up*, .down** }
    .mode = { .left };
    ---------------------------
    FP8 floating point type
    op.{1d,2d}.q8  d, [a], {x, y};
    .keep = { .keep::buffer::how }
    ::buffer = { ::a, ::b }
    ::how = { ::fill }
    .type = .other = { .q8, .f32 }
       .type defaults to .f32
";

#[test]
fn the_irregular_notation() {
    let isa = paste(IRREGULAR);
    assert_eq!(isa.instructions.iter().map(|info| info.name).collect::<Vec<_>>(), ["frob", "knob"]);
    let valid = ["frob.up.keep::a::fill.f32", "knob.left.shared::cta.keep::b::fill.q8", "frob.2d.q8"];
    assert_spellings(
        isa,
        &valid,
        &["frob.up.f32", "frob.keep::a::fill.f32", "frob.2d.f32", "frob.up.down.keep::a::fill.q8"],
    );
}

#[test]
fn line_ends_and_marks_change_nothing() {
    let windows = format!("\u{feff}{}", IRREGULAR.replace('\n', "\r\n"));
    for text in
        [windows, IRREGULAR.replace('\n', "\r"), IRREGULAR.replace("  ", "\u{a0}\t"), IRREGULAR.trim_end().into()]
    {
        assert_eq!(api::listing(paste(&text)), api::listing(paste(IRREGULAR)));
    }
}

#[test]
fn modifiers_print_in_the_order_of_the_snippet() {
    let isa = paste("frob.type{.fast}.rnd.global d, a;\n.type = { .u32, .f32 }\n.rnd = { .rn, .rq }");
    assert_eq!(printed(isa, "frob.global.rq.fast.u32").unwrap(), "frob.u32.fast.rq.global");
}

#[test]
fn new_types_keep_their_places() {
    let isa = paste("pack.q8.f32 d, a;\npack.f32.q8 d, a;\nmix.t.f16 d, a;\nmix.f16.t d;\n.t = { .q4, .f32 };");
    let valid = ["pack.q8.f32", "pack.f32.q8", "mix.q4.f16", "mix.f16.q4", "mix.f16.f32"];
    assert_spellings(isa, &valid, &["pack.q8.q8", "pack.q8", "mix.q4.f32"]);
}

#[test]
fn names_that_rust_reserves() {
    let isa = paste("frob{.into}{.self}{.new}{.2x}.mode type, fn, cp-size;\n.mode = { .1d_x, .Self, .bank[2] };");
    assert!(api::listing(isa).contains("enum FrobMode { Mode1dX, ModeSelf, Bank2 }"));
    let expected = "struct Frob { boxed, new(mode: FrobMode, ty, fn_, cp_size), into: bool, self_: bool, new_: bool, is_2x: bool }";
    assert_eq!(structs(isa), [expected]);
}

#[test]
fn added_forms_use_the_fields_that_exist() {
    let base = r#"@instruction wait "Waits.";
        wait{.rnd}.type  done, [address], state{, limit};
        .type = { .b32, .b64 };
        .rnd = { .rn, .rz };"#;
    let base = vocabulary().into_iter().chain([ptx_codegen::Source::new("base", base)]).collect();
    let isa = extend(base, "wait{.rnd}.loud.q8  ok|p {, report}, [a], b;\n.rnd = { .rn, .rq }").unwrap();
    let expected =
        "struct Wait { boxed, new(ty: Type, done, address, state), rounding?: Rounding, loud: bool, report?, limit? }";
    assert_eq!(structs(isa), [expected]);
    assert_spellings(isa, &["wait.rq.loud.q8", "wait.rz.b32"], &["wait.rq.b32", "wait.q8", "wait.loud.b32"]);
}

/// The fields that the operands of the last form fill.
fn operand_fields(isa: &Isa, name: &str) -> String {
    let info = isa.instruction(name).unwrap();
    let operands = info.forms.last().unwrap().operands.iter();
    operands.map(|operand| info.operands[usize::from(operand.field)].name).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_new_operand_gets_a_field_of_its_own() {
    let base = r#"@instruction get "Gets.";
        get.u32  d, [address]{, cache_policy};
        get.far.u32  d, [address], size, [mbarrier], transpose_a;
        @instruction put "Puts.";
        put.u32  [address], b{, cache_policy};"#;
    let extend =
        |text| extend(vocabulary().into_iter().chain([ptx_codegen::Source::new("base", base)]).collect(), text);
    for (form, fields) in [
        ("get.new.u32 d, [a], idx;", "d address idx"),
        ("get.new.u32 d, [a]{, idx};", "d address idx"),
        ("get.new.u32 r, [p], b;", "d address b"),
        ("get.new.u32 d, [a], 16;", "d address operand_3"),
        ("get.new.u32 d, [address], _;", "d address operand_3"),
        ("get.new.u32 d, [a], cache_line;", "d address cache_line"),
        ("get.new.u32 d, [a], idx{, cache-policy};", "d address idx cache_policy"),
        ("get.new.u32 d, [a], dst_size, [table], c;", "d address dst_size table c"),
        ("get.new.u32 d, [a], size, [mbar], imm-trans-a;", "d address size mbarrier transpose_a"),
        ("get.old.u32 r, [p], lod;\nget.new.u32 r, [p], idx;", "d address idx"),
        ("get.old.u32 r, [ptr];\nget.new.u32 r, [ptr], cachePolicy;", "d address cache_policy"),
        ("put.new.u32 [a], b, idx;", "address b idx"),
        ("put.new.u32 [a], idx, b;", "address idx b"),
        ("put.new.u32 [a], idx, r;", "address idx b"),
        ("frob.old d, a, lod;\nfrob.new p, a, idx;", "d a idx"),
    ] {
        let name = form.split('.').next().unwrap();
        assert_eq!(operand_fields(extend(form).unwrap(), name), fields, "{form}");
    }
    // A plain value is no address, and the struct cannot do without one.
    assert!(extend("get.new.u32 d, idx;").is_err_and(|error| error.message.contains("every other form has `address`")));
}

#[test]
fn an_index_is_no_cache_policy() {
    let isa = extend(spec(), "ld.gather{.ss}.type d, [a], idx;\n.ss = { .global, .shared };\n.type = { .b32, .f32 };");
    assert_eq!(operand_fields(isa.unwrap(), "ld"), "d address idx");
}

#[test]
fn the_built_in_spec_takes_new_forms_versions_and_targets() {
    let isa = extend(
        spec(),
        "@version 19.0;\n@target sm_990a 19.0;
        add{.sat}.q8x4  d, a, b;
        cvt.rn.q8x4.f32.fast  d, a;
        ld.stream{.global}.type  d, [a]{, stride};
        .type = { .b32, .q8x4 }
        tcgen05.peek.cta_group.sync  r, [taddr];
        .cta_group = { .cta_group::1, .cta_group::4 }
        @since 19.0 sm_990a;",
    );
    let isa = isa.unwrap_or_else(|error| panic!("{error}"));
    let valid = ["add.sat.q8x4", "cvt.rn.q8x4.f32.fast", "ld.stream.global.q8x4", "tcgen05.peek.cta_group::4.sync"];
    assert_spellings(isa, &valid, &["add.ftz.q8x4", "cvt.rn.f32.q8x4.fast", "ld.q8x4", "sub.q8x4"]);
    assert_eq!(isa.instruction("tcgen05.peek").unwrap().type_name, "Tcgen05Peek");
    assert_eq!(isa.target("sm_990a").unwrap().since.to_string(), "19.0");
}
