//! The builder, as a user of the crate `ptx` sees it.

mod errors;
mod instrument;
mod modules;
mod operations;
mod plain_data;
// It lives in xtask, which would not package with a file from outside its folder.
#[path = "../../xtask/src/conform/suites/emit/programs.rs"]
mod programs;
mod resume;

use ptx::emit::ModuleBuilder;

/// The text of a valid module, which must pass `check` when it is read again.
#[track_caller]
fn text_of(module: ModuleBuilder) -> String {
    reread(&module.finish().unwrap())
}

#[track_caller]
fn reread(module: &ptx::Module) -> String {
    let text = ptx::print(module);
    let parsed = ptx::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(ptx::check(&parsed), [], "{text}");
    assert!(parsed == *module, "the text reads as another module:\n{text}");
    text
}

#[test]
fn random_programs_pass_the_checker() {
    for seed in 0..48 {
        reread(&programs::random(seed).unwrap_or_else(|error| panic!("seed {seed}: {error}")));
    }
}

#[test]
fn every_conversion_passes_the_checker() {
    for target in programs::TARGETS {
        reread(&programs::conversions(target).unwrap());
    }
}
