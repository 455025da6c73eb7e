//! The printer, on parsed and on built trees.

mod built;
mod comments;
mod layout;

use ptx_ast::lexer::tokenize;
use ptx_parser::Options;
use ptx_unparser::Printer;

/// Every directive and kind of operand, in the standard layout. It parses, but makes no sense as a program.
const LANGUAGE: &str = include_str!("language.ptx");

/// Prints a text, and asserts what holds for all printed text.
fn formatted_by(printer: Printer, text: &str) -> String {
    let options = Options::default().keep_unknown_instructions();
    let parse = |text: &str| options.parse(text).unwrap_or_else(|error| panic!("{error} in:\n{text}"));
    let module = parse(text);
    let printed = printer.print(&module);
    let again = parse(&printed);
    assert!(printer.strip_comments || again == module, "the tree changes from:\n{text}\nto:\n{printed}");
    assert_eq!(printer.print(&again), printed, "no fixed point for:\n{text}");
    assert_eq!(printer.to_tokens(&module), tokenize(&printed).map(Result::unwrap).collect::<Vec<_>>());
    printed
}

fn formatted(text: &str) -> String {
    formatted_by(Printer::default(), text)
}

fn stripped(text: &str) -> String {
    formatted_by(Printer::default().without_comments(), text)
}
