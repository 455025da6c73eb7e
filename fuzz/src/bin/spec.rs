//! Any spec file, on top of the shared modifiers, types and targets, gives tables or an error that can be shown.
//!
//! Tables are never freed, so this target needs `-fork=1`, which starts a fresh process now and then.
#![no_main]

use std::sync::LazyLock;

use ptx_codegen::syntax::{File, parse};
use ptx_codegen::{Source, resolve};

static SHARED: LazyLock<[File; 3]> = LazyLock::new(|| {
    let files = Source::embedded(ptx_spec::FILES);
    ["language/modifiers.ptxspec", "language/targets.ptxspec", "language/types.ptxspec"]
        .map(|name| parse(*files.iter().find(|file| file.name == name).unwrap()).unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = Source::new("fuzz.ptxspec", String::from_utf8_lossy(bytes));
    if let Err(error) = parse(source).and_then(|file| resolve(&[&SHARED[..], &[file]].concat())) {
        assert!(error.to_string().starts_with("error"));
    }
});
