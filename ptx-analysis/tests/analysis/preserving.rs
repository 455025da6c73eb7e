use fastrand::Rng;
use ptx_analysis::{VisitMut, end_of_header, print_preserving, visit_mut};
use ptx_ast::{
    Comment, Function, Item, ItemKind, Module, Name, Node, Parameter, Section, SectionEntry, Signature, Spacing,
    Statement, StatementKind, Type,
};
use ptx_parser::{parse, parse_statements};
use ptx_unparser::Printer;

use crate::accepted_cases;

fn changed(source: &str, change: impl FnOnce(&mut Module)) -> String {
    let mut module = parse(source).unwrap();
    change(&mut module);
    print_preserving(&module, source)
}

fn body(module: &mut Module, function: usize) -> &mut Vec<Statement> {
    module.functions_mut().nth(function).unwrap().body.as_mut().unwrap()
}

#[test]
fn without_an_edit_the_output_is_the_input() {
    let odd = ["", " ", "\n", " \n \n ", "// a  ", "// a\r", "\u{feff}\n\n/* a */ .version 8.0 \x0c\r\r\n\t\0\n"];
    let odd = odd.map(|text| (text.to_owned(), text.to_owned()));
    for (name, text) in accepted_cases().into_iter().chain(odd) {
        for text in [text.replace('\n', "\r\n"), text] {
            assert_eq!(changed(&text, |_| {}), text, "{name}");
        }
    }
}

#[test]
fn new_lines_follow_the_file() {
    let source = "\u{feff}.version 8.0 // v\r\n.entry k()\r\n{\r\n    ret;\r\n}\r\n\0";
    let output = changed(source, |module| {
        body(module, 0).splice(..0, parse_statements("L: { exit; }").unwrap());
        module.items.insert(end_of_header(module), Function::func("f", Signature::default(), []).into());
        module.items.insert(0, Comment::line(" top").into());
    });
    let expected = "\u{feff}// top\r\n.version 8.0 // v\r\n.func f()\r\n{\r\n}\r\n.entry k()\r\n{\r\nL:\r\n    {\r\n    \texit;\r\n    }\r\n    ret;\r\n}\r\n\0";
    assert_eq!(output, expected);
}

#[test]
fn moved_cloned_and_wrapped_statements_keep_their_text() {
    let source = ".func f() {\n  ret  ;\n}\n.func g() {\n  exit  ;\n  trap  ;\n}\n";
    let output = changed(source, |module| {
        let moved = body(module, 0).remove(0);
        let second = body(module, 1);
        second.reverse();
        second.extend([second[0].clone(), Statement::block([moved])]);
    });
    assert_eq!(output, ".func f() {\n}\n.func g() {\n  trap  ;\n  exit  ;\n  trap  ;\n  {\n  ret  ;\n  }\n}\n");
}

#[test]
fn a_statement_from_another_text_is_not_read_from_this_one() {
    let foreign = body(&mut parse(".func f() {\n\texit ;\n}").unwrap(), 0).clone();
    let output = changed(".func f() {\n\ttrap ;\n}", |module| body(module, 0).extend(foreign));
    assert_eq!(output, ".func f() {\n\ttrap ;\n\texit;\n}");
}

#[test]
fn the_wrong_source_still_gives_the_right_module() {
    let module = parse(".func f() { exit; }").unwrap();
    for other in [".func f() { trap; }", ".func g() { exit; } // more", "?? {", ".func f() { ex", "a\0b"] {
        assert_eq!(parse(&print_preserving(&module, other)).unwrap(), module, "{other}");
    }
    let header = parse(".version 8.0\n.target sm_80\n").unwrap();
    assert_eq!(parse(&print_preserving(&header, ".version\n8.0\n.target sm_80\n")).unwrap(), header);
}

#[test]
fn text_that_failed_to_parse_is_kept() {
    let source = ".func f() {\n\tadd.f33 a;\n\tret;\n}\n.what\n";
    assert_eq!(print_preserving(&ptx_parser::parse_recovering(source).module, source), source);
}

#[test]
fn new_text_never_touches_its_neighbour() {
    let unguard = |module: &mut Module| body(module, 0)[1].kind = parse_statements("trap;").unwrap().remove(0).kind;
    assert_eq!(changed(".entry k() { .loc 1 2 3@p trap; }", unguard), ".entry k() { .loc 1 2 3 trap; }");
}

#[test]
fn a_comment_inside_a_statement_is_printed_once_or_removed() {
    let source = ".func f() // head\n{\n\tmov.b32 a, /* inside */ b;\n}\n";
    assert_eq!(changed(source, |module| _ = body(module, 0).remove(2)), source.replace("/* inside */", " "));
    assert_eq!(changed(source, |module| _ = body(module, 0).remove(0)), source.replace("// head", " "));
    let edit = |module: &mut Module| {
        *body(module, 0)[1].instruction_mut().unwrap().operands_mut().next().unwrap() = "c".into()
    };
    assert_eq!(changed(source, edit), ".func f() // head\n{\n\tmov.b32 \tc, b; /* inside */\n}\n");
    assert_eq!(changed(source, |module| body(module, 0).swap(1, 2)).matches("inside").count(), 1);
}

#[test]
fn a_new_parameter_leaves_the_rest_of_the_head() {
    let source = ".entry  k(\n  .param .u32  a\n)  // @k\n{\n  ret ;\n}\n";
    let add = |module: &mut Module| {
        module.functions_mut().next().unwrap().signature.parameters.push(Node::new(Parameter::new(Type::U64, "b")));
    };
    assert_eq!(changed(source, add), source.replace("  a\n", "  a,\n\t.param .u64 b\n"));
}

#[test]
fn one_number_of_packed_rows_changes_alone() {
    let source = ".section .s {\n.b8  1\n.b8  2,  3\n.b32  4\n}";
    let output = changed(source, |module| {
        let ItemKind::Section(section) = &mut module.items[0].kind else { unreachable!() };
        let SectionEntry::Packed(data) = &mut section.entries[0].kind else { unreachable!() };
        (data[0].value, data[3].value) = (10, 40);
    });
    assert_eq!(output, ".section .s {\n.b8  10\n.b8  2,  3\n.b32  40\n}");
}

#[test]
fn edited_dwarf_lines_get_no_braces() {
    let source = ".func  f;\n@@DWARF .section .s, \"\", @progbits\n@@DWARF .byte 1\n";
    let output = changed(source, |module| {
        let ItemKind::Section(section) = &mut module.items[1].kind else { unreachable!() };
        section.entries.push(Node::new(SectionEntry::Address(Type::B64, "f".into(), None)));
    });
    assert_eq!(output, format!("{source}@@DWARF .quad f\n"));
}

/// Removes, moves, clones, adds, respaces and changes nodes at random.
struct Vandal {
    rng: Rng,
    seen: Vec<Statement>,
}

impl Vandal {
    fn shuffle<K: Clone>(&mut self, list: &mut Vec<Node<K>>, new: Node<K>) {
        let (from, to) = (self.rng.usize(..list.len().max(1)), self.rng.usize(..list.len().max(1)));
        match self.rng.u8(..7) {
            _ if list.is_empty() => list.push(new),
            0 => _ = list.remove(from),
            1 => list.swap(from, to),
            2 => list.insert(to, list[from].clone()),
            3 => list.insert(to, new),
            4 => list[to].kind = new.kind,
            5 => list[to].kind = list[from].kind.clone(),
            _ => list[to].set_spacing([Spacing::SameLine, Spacing::NewLine, Spacing::BlankLine][from % 3]),
        }
    }
}

impl VisitMut for Vandal {
    fn visit_module_mut(&mut self, module: &mut Module) {
        visit_mut::visit_module_mut(self, module);
        self.shuffle(&mut module.items, Item::new(Comment::line(" new")));
    }

    fn visit_block_mut(&mut self, block: &mut Vec<Statement>) {
        visit_mut::visit_block_mut(self, block);
        self.seen.extend(block.iter().filter(|it| !matches!(it.kind, StatementKind::Block(_))).cloned());
        for _ in 0..3 {
            let new = self.seen[self.rng.usize(..self.seen.len())].clone();
            self.shuffle(block, new);
        }
    }

    fn visit_section_mut(&mut self, section: &mut Section) {
        self.shuffle(&mut section.entries, Node::new(SectionEntry::Trivia(Comment::line(" new").into())));
    }

    fn visit_declared_name_mut(&mut self, name: &mut Name) {
        if self.rng.u8(..8) == 0 {
            *name = "other".into();
        }
    }
}

/// The same tokens with other white space, and with comments between them.
fn respaced(source: &str, rng: &mut Rng) -> String {
    let code = |text: &str| parse(text).ok().map(|module| Printer::default().without_comments().to_text(&module));
    let (mut text, expected) = (source.to_owned(), code(source));
    for _ in 0..12 {
        let gaps: Vec<_> = text.match_indices([' ', '\n', '\t']).map(|(offset, _)| offset).collect();
        let (mut trial, Some(gap)) = (text.clone(), rng.choice(gaps)) else { break };
        let end = text.len() - text[gap..].trim_start().len();
        trial.replace_range(gap..end, rng.choice(["", "", " ", "\n\n", "/*c*/", " // c\n"]).unwrap());
        if code(&trial) == expected {
            text = trial;
        }
    }
    text
}

#[test]
fn after_random_edits_the_output_parses_to_the_tree() {
    const ROUNDS: usize = 12;
    let foreign = parse_statements(".loc 1 2 3\n// line\n/* block */ L: { call (a), f,\n(b); }").unwrap();
    let mut vandal = Vandal { rng: Rng::with_seed(1), seen: Vec::new() };
    for (name, source) in accepted_cases() {
        for round in 0..ROUNDS {
            let source = if round % 2 == 0 { source.clone() } else { respaced(&source, &mut vandal.rng) };
            let mut module = parse(&source).unwrap();
            vandal.seen.clone_from(&foreign);
            vandal.visit_module_mut(&mut module);
            // `@@DWARF` lines have no braces, so an edit can give a tree that no text stands for. `check` refuses those.
            if source.contains("@@DWARF") && parse(&module.to_string()).as_ref() != Ok(&module) {
                continue;
            }
            let output = print_preserving(&module, &source);
            let again = parse(&output).unwrap_or_else(|error| panic!("{name}: {error}\n{output}"));
            assert!(again == module, "{name}:\n{source}\nbecame\n{output}\nfor\n{module}");
        }
    }
}
