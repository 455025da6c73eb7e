//! Any bytes give modules or an error that blames them, and the modules get plain, distinct file names.
#![no_main]

use std::collections::HashSet;
use std::io::Cursor;
use std::path::Path;

use ptx_binaries::{Error, ErrorKind, Options};

/// Memory never fails to be read, so such an error is a read past the end that nothing has foreseen.
fn blames_the_file(error: &Error) {
    assert_ne!(error.kind(), ErrorKind::Io, "{error}");
    assert!(!error.to_string().contains(char::is_control), "{error:?}");
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for scan in [false, true] {
        let mut options = Options::default();
        options.scan = scan;
        let Ok(modules) = options.unpack(Cursor::new(bytes)).inspect_err(blames_the_file) else { continue };
        let names: HashSet<_> = modules.iter().map(|module| module.file_name(Path::new("a.so"))).collect();
        assert!(!modules.is_empty() && names.len() == modules.len());
        assert!(names.iter().all(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '_')));
        for module in modules {
            let text = module.bytes().inspect_err(blames_the_file);
            assert_eq!(text, module.bytes());
        }
    }
});
