use ptx_ast::instructions::Add;
use ptx_ast::{Address, Guard, Operand, Statement, Type};
use ptx_parser::{items, parse, parse_instruction, parse_operand, parse_statement, parse_statements};

#[test]
fn single_pieces_parse() {
    let add = Add::new(Type::S32, "d", "a", 1);
    assert_eq!(parse_instruction("add.s32 d, a, 1").unwrap(), add.clone().into());
    assert_eq!(parse_instruction("add.s32 d, a, 1; // sum").unwrap(), add.clone().into());
    assert_eq!(parse_statement("@p add.s32 d, a, 1;").unwrap(), Statement::guarded(Guard::when("p"), add.clone()));
    assert_eq!(parse_statements("top: add.s32 d, a, 1;").unwrap(), [Statement::label("top"), add.into()]);
    assert_eq!(parse_operand("[a+-4]").unwrap(), Address::new("a").offset(-4).into());
    assert_eq!(parse_operand("{%tid.x, _}").unwrap(), Operand::vector(["%tid.x", "_"]));
}

#[test]
fn a_single_piece_is_the_whole_text() {
    for text in ["", "ret; ret;", "@p ret;", "top:"] {
        assert!(parse_instruction(text).is_err(), "{text}");
    }
    for text in ["", "ret; ret;", "ret", "}"] {
        assert!(parse_statement(text).is_err(), "{text}");
    }
    assert!(parse_statements("ret; }").is_err());
    assert!(parse_operand("a, b").is_err());
}

#[test]
fn streaming_gives_the_items_of_the_module() {
    let text = "// a\n// b\n.version 8.0 // c\n.global /* d */ .u32 x;\n.entry k() { ret; }\n// e";
    let streamed: Vec<_> = items(text).map(Result::unwrap).collect();
    assert_eq!(streamed.len(), 8);
    assert_eq!(streamed, parse(text).unwrap().items);
}

#[test]
fn streaming_gives_what_precedes_a_fault_and_ends_with_it() {
    let mut stream = items(".version 8.0\n.wrong\n.target sm_80");
    assert_eq!(stream.next().unwrap().unwrap().origin().span().unwrap().source, stream.source());
    assert_eq!(stream.next().unwrap().unwrap_err().line, 2);
    assert!(stream.next().is_none());
    assert_eq!(items("\0 binary").map(|item| item.is_err()).collect::<Vec<_>>(), [true]);
}

#[test]
fn parsers_on_one_thread_do_not_disturb_each_other() {
    let texts = [".func a() { add.s32 d, a, b; } .func b() { add.s32 d, a, b; }", ".func c() { sub.s32 d, a, b; }"];
    let mut first = items(texts[0]);
    let mut streamed = vec![first.next().unwrap().unwrap()];
    let other = parse(texts[1]).unwrap();
    streamed.extend(first.map(Result::unwrap));
    assert_eq!(streamed, parse(texts[0]).unwrap().items);
    assert_eq!(other, parse(texts[1]).unwrap());
}
