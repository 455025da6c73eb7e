//! Directives land in typed fields. The tests of `ptx-unparser` take every one of them through printing.

use ptx_ast::{
    Attribute, Declaration, File, FunctionDirective, Initializer, Inlined, Integer, ItemKind, Linkage, Loc, Masked,
    Pointer, SectionEntry, SourcePosition, StateSpace, Storage, SymbolAddress, Type, Variable, Vector,
};
use ptx_parser::{parse, parse_statement};

fn item(text: &str) -> ItemKind {
    let [item] = parse(text).unwrap().items.try_into().unwrap();
    item.kind
}

#[test]
fn headers() {
    let module = parse(".version 8.5 .target sm_80, debug, sm_90a .address_size 0x40").unwrap();
    assert_eq!(module.version(), "8.5".parse().ok());
    assert_eq!(module.target_name().unwrap(), "sm_90a");
    assert_eq!(module.address_size(), Some(64));
}

#[test]
fn declarations() {
    let mut storage = Storage::new(StateSpace::Global, Type::F32).align(16).vector(Vector::V4);
    storage.attributes.push(Attribute::Managed);
    let mut expected = Declaration::new(storage, Variable::array("a", 32)).linkage(Linkage::Weak);
    expected.variables.push(Variable::range("b", 16));
    let text = ".weak .align 16 .attribute(.managed) .global .align 4 .v4.f32 a[WARP_SZ], b<0x10>;";
    assert_eq!(item(text), expected.into());

    let ItemKind::Declaration(banked) = item(".extern .const[2] .b8 c[][3];") else { panic!() };
    assert_eq!((banked.storage.bank, &banked.variables[0].dimensions[..]), (Some(2), &[None, Some(3)][..]));
}

#[test]
fn a_declaration_may_declare_nothing() {
    let expected =
        Declaration { linkage: None, storage: Storage::new(StateSpace::Global, Type::U32), variables: vec![] };
    assert_eq!(item(".global .u32;"), expected.into());
    assert!(parse(".global .u32 , x;").is_err());
}

#[test]
fn initializers_are_packed_where_that_loses_nothing() {
    let value = |text: &str| match item(&format!(".global .u8 x = {text};")) {
        ItemKind::Declaration(mut declaration) => declaration.variables.remove(0).initializer.unwrap(),
        other => panic!("{other:?}"),
    };
    assert_eq!(value("{0, 255}"), Initializer::Bytes([0, 255].into()));
    assert_eq!(value("{0, 256, -1}"), Initializer::Integers([0, 256, -1].into()));
    assert_eq!(value("{1, 0x2}"), Initializer::List([1.into(), Integer::hex(2).into()].into()));
    assert_eq!(value("{width = 4}"), Initializer::Fields([("width".into(), 4.into())].into()));
    let address = SymbolAddress { name: "g".into(), generic: true, offset: Some(4.into()) }.into();
    let masked = Masked { mask: Integer::hex(0xff00), value: address };
    assert_eq!(value("0xFF00(generic(g)+4)"), Initializer::Masked(masked.into()));
}

#[test]
fn signatures() {
    let text = ".entry k(.param .u64 .ptr .global .align 8 p) .maxntid 8, 4 .minnctapersm 2 .explicitcluster {}";
    let ItemKind::Function(kernel) = item(text) else { panic!() };
    let pointer = Pointer { ptr: true, space: Some(StateSpace::Global), bank: None, opaque: None, align: Some(8) };
    assert_eq!(kernel.signature.parameters[0].kind.pointer, Some(pointer));
    let directives: Vec<_> = kernel.signature.directives.into_iter().map(|node| node.kind).collect();
    use FunctionDirective::{ExplicitCluster, MaxNtid, MinNctaPerSm};
    assert_eq!(directives, [MaxNtid(vec![8, 4]), MinNctaPerSm(2), ExplicitCluster]);
}

#[test]
fn only_a_kernel_prototype_needs_its_semicolon() {
    let with = ".extern .func f(); .pragma \"nounroll\"; .extern .func g; .global .u32 x; .extern .func h();";
    let without = ".extern .func f() .pragma \"nounroll\"; .extern .func g .global .u32 x; .extern .func h()";
    assert_eq!(parse(without).unwrap(), parse(with).unwrap());
    assert!(parse(".extern .entry k();").is_ok() && parse(".extern .entry k()").is_err());
}

#[test]
fn source_positions() {
    let file = File { timestamp: Some(5), size: Some(6), ..File::new(1, "dir\\") };
    assert_eq!(item(".file 1 \"dir\\\", 5, 6"), file.into());
    let at = SourcePosition { file: 5, line: 6, column: 7 };
    let loc = Loc { inlined: Some(Inlined { function_name: "f".into(), offset: Some(4), at }), ..Loc::new(1, 2, 3) };
    assert_eq!(parse_statement(".loc 1 2 3, function_name f+4, inlined_at 5 6 7").unwrap(), loc.into());
}

#[test]
fn section_rows() {
    let ItemKind::Section(section) =
        item(".section .debug_info { a: .b8 1, 2 .b16 3 .b32 a-b .b64 .text+8 .b8 1, -1 }")
    else {
        panic!()
    };
    let entries: Vec<_> = section.entries.into_iter().map(|entry| entry.kind).collect();
    let [SectionEntry::Label(_), SectionEntry::Packed(data), rest @ ..] = &entries[..] else { panic!("{entries:?}") };
    let data: Vec<_> = data.iter().map(|datum| (datum.ty, datum.continues_row, datum.value)).collect();
    assert_eq!(data, [(Type::B8, false, 1), (Type::B8, true, 2), (Type::B16, false, 3)]);
    let expected = [
        SectionEntry::Difference(Type::B32, Box::new(["a".into(), "b".into()])),
        SectionEntry::Address(Type::B64, ".text".into(), Some(8.into())),
        SectionEntry::Integers(Type::B8, vec![1.into(), (-1).into()]),
    ];
    assert_eq!(rest, expected);
}

#[test]
fn section_rows_may_have_the_types_of_an_assembler() {
    assert_eq!(item(".section .s { .byte 1, 2 .4byte .s .quad g }"), item(".section .s { .b8 1, 2 .b32 .s .b64 g }"));
}

#[test]
fn a_section_name_is_no_keyword() {
    assert!(parse(".section .text { .b32 .nv_info }").is_ok());
    assert!(parse(".section .wide { .b32 .x }").is_ok());
    for name in [
        ".branchtargets",
        ".maxntid",
        ".v2",
        ".uni",
        ".b8",
        ".quad",
        ".u32",
        ".global",
        ".loc",
        ".9z",
        "._",
        "debug_info",
    ] {
        assert!(parse(&format!(".section {name} {{ }}")).is_err(), "{name}");
    }
}

#[test]
fn dwarf_lines_are_sections() {
    let text = "@@DWARF .section .a, \"x\", @progbits @@DWARF .byte 1,\n2 @@DWARF .section .b, \"\", @progbits
        .func f @@DWARF .quad f";
    let rows = |item: &ptx_ast::Item| {
        let ItemKind::Section(section) = &item.kind else { return None };
        Some((section.name.to_string(), section.entries.iter().map(|entry| entry.kind.clone()).collect::<Vec<_>>()))
    };
    let sections: Vec<_> = parse(text).unwrap().items.iter().filter_map(rows).collect();
    let head = |flags: &str| SectionEntry::DwarfHead(flags.into());
    let bytes =
        [(false, 1), (true, 2)].map(|(continues_row, value)| ptx_ast::Datum { ty: Type::B8, continues_row, value });
    let expected = [
        (".a".to_owned(), vec![head("x"), SectionEntry::Packed(bytes.into())]),
        (".b".to_owned(), vec![head("")]),
        (String::new(), vec![SectionEntry::Address(Type::B64, "f".into(), None)]),
    ];
    assert_eq!(sections, expected);
    for text in
        ["@@DWARF", "@@DWARF a:", "@@DWARF .section .a", "@@DWARF .byte 1 .byte 2", ".entry k { @@DWARF .byte 1 }"]
    {
        assert_eq!(parse(text).unwrap_err().diagnostic.code, "syntax", "{text}");
    }
}

#[test]
fn a_declaration_of_nothing_needs_no_space() {
    assert_eq!(item(".align 4 .v2 .b8;"), item(".reg .align 4 .v2 .b8;"));
    assert_eq!(parse_statement(".b8;").unwrap(), parse_statement(".reg .b8;").unwrap());
    assert_eq!(parse(".func f() .b8;").unwrap().items.len(), 2);
    assert!(parse(".b8 x;").is_err());
}

#[test]
fn a_number_with_the_top_bit_set_is_cut_to_32_bits() {
    assert_eq!(item(".file 0x8000000000000007 \"a\""), item(".file 7 \"a\""));
    assert!(parse(".file 0x4000000000000007 \"a\"").is_err());
}
