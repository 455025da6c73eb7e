//! Any text can be checked, every fault can be shown, and printing does not change the verdict.
#![no_main]

use ptx_ast::{Diagnostic, Module, Report};

fn is_valid(module: &Module) -> bool {
    !ptx_check::check(module).iter().any(Diagnostic::is_error)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    let (module, faults) = ptx_check::check_text(text);
    let report = Report::new("fuzz.ptx", text, module.source);
    assert!(faults.iter().all(|fault| report.position(fault).is_some()));
    if let Some(fault) = faults.last() {
        assert!(report.render(fault).contains("fuzz.ptx"));
    }
    if let Ok(module) = ptx_parser::parse(text) {
        let again = ptx_parser::parse(&ptx_unparser::print(&module)).expect("printed text parses");
        assert_eq!(is_valid(&again), is_valid(&module));
        let _ = ptx_check::requires(&module);
    }
});
