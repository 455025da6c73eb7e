//! Whatever parses can be linted, valid or not, and every finding can be shown.
#![no_main]

use ptx_ast::Report;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    let Ok(module) = ptx_parser::parse(text) else { return };
    let report = Report::new("fuzz.ptx", text, module.source);
    for finding in ptx_analysis::lint(&module) {
        assert!(report.position(&finding).is_some() && report.render(&finding).contains("fuzz.ptx"));
    }
});
