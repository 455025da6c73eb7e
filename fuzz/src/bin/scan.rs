//! The scanner finds what the lexer's rules find.
#![no_main]

#[path = "../../../ptx-ast/tests/ast/scan/agreement.rs"]
mod agreement;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| agreement::assert_agreement(&String::from_utf8_lossy(bytes)));
