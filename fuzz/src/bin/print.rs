//! Whatever parses prints, parses again to an equal tree, is a fixed point, and has the tokens of its text.
#![no_main]

use libfuzzer_sys::Corpus;
use ptx_ast::lexer::tokenize;
use ptx_parser::Options;
use ptx_unparser::Printer;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    let options = Options::default().keep_unknown_instructions();
    let Ok(module) = options.parse(&String::from_utf8_lossy(bytes)) else { return Corpus::Reject };
    for printer in [Printer::default(), Printer::default().without_comments()] {
        let text = printer.print(&module);
        let again = options.parse(&text).unwrap_or_else(|error| panic!("{error} in:\n{text}"));
        assert!(printer.strip_comments || again == module, "the tree differs:\n{text}");
        assert_eq!(printer.print(&again), text);
        assert_eq!(tokenize(&text).collect::<Result<Vec<_>, _>>(), Ok(printer.to_tokens(&module)));
    }
    Corpus::Keep
});
