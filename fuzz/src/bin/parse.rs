//! The strict, the recovering and the streaming parser agree, and every error can be shown.
#![no_main]

use ptx_ast::Report;
use ptx_parser::Options;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    for options in [Options::default(), Options::default().keep_unknown_instructions()] {
        let recovered = options.parse_recovering(text);
        let streamed: Result<Vec<_>, _> = options.items(text).collect();
        let cut = options.parts(text, 1);
        if let Some(parts) = (0..cut.count()).map(|index| cut.parse(index)).collect::<Option<Vec<_>>>() {
            assert_eq!(streamed, Ok(parts.into_iter().flat_map(|part| part.items).collect()));
        }
        match options.parse(text) {
            Ok(module) => {
                assert_eq!(recovered.errors, []);
                assert_eq!(recovered.module, module);
                assert_eq!(streamed, Ok(module.items));
            }
            Err(error) => {
                assert_eq!(recovered.errors[0].message, error.diagnostic.message);
                assert_eq!(streamed.unwrap_err().to_string(), error.to_string());
            }
        }
        let report = Report::new("fuzz.ptx", text, recovered.module.source);
        assert!(recovered.errors.iter().all(|error| report.position(error).is_some()));
        if let Some(error) = recovered.errors.last() {
            assert!(report.render(error).contains("fuzz.ptx"));
        }
    }
    let _ = (ptx_parser::parse_statement(text), ptx_parser::parse_instruction(text), ptx_parser::parse_operand(text));
});
