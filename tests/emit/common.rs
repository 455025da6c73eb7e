//! Builds a kernel, and gives its code or its error.

use std::assert_matches;

use ptx::ast::{Name, Origin, Visit};
use ptx::emit::{FunctionBuilder, ModuleBuilder};

/// The instructions that `build` emits in a kernel, on one line, or `refused`.
#[track_caller]
pub fn emitted<T>(target: &str, build: impl FnOnce(FunctionBuilder) -> T) -> String {
    let module = ModuleBuilder::new(target);
    build(module.kernel("k"));
    let Ok(module) = module.finish() else { return "refused".into() };
    reread(&module);
    code_of(&module, "k").trim_end_matches("ret;").trim_end().into()
}

/// The instructions of a function, on one line.
pub fn code_of(module: &ptx::Module, name: &str) -> String {
    let function = module.functions().find(|function| function.name == name && function.body.is_some()).unwrap();
    one_line(&ptx::ast::instructions(function).map(ptx::to_text).collect::<Vec<_>>().join(" "))
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The code and message of the only error of a module, which must name a line of these tests.
#[track_caller]
pub fn refusal_of(module: ModuleBuilder) -> String {
    let error = module.finish().map(|module| ptx::print(&module)).unwrap_err();
    let [diagnostic] = error.diagnostics() else { panic!("there are several errors:\n{error}") };
    assert_matches!(diagnostic.origin, Origin::Rust(place) if place.file().starts_with("tests"), "{error}");
    assert!(diagnostic.is_error());
    format!("{}: {}", diagnostic.code, diagnostic.message)
}

/// The same for what `build` emits in a kernel.
#[track_caller]
pub fn refusal<T>(build: impl FnOnce(FunctionBuilder) -> T) -> String {
    let module = ModuleBuilder::new("sm_90");
    build(module.kernel("k"));
    refusal_of(module)
}

/// A name that still says which builder made it is slow to check and to print.
struct NamesArePlain;

impl Visit<'_> for NamesArePlain {
    fn visit_name(&mut self, name: &Name) {
        assert_eq!(name.padded(), Name::new(name.as_str()).padded(), "{name}");
    }

    fn visit_declared_name(&mut self, name: &Name) {
        self.visit_name(name);
    }
}

/// The text of a valid module, which must pass `check` when it is read again.
#[track_caller]
pub fn text_of(module: ModuleBuilder) -> String {
    reread(&module.finish().unwrap())
}

#[track_caller]
pub fn reread(module: &ptx::Module) -> String {
    NamesArePlain.visit_module(module);
    let text = ptx::print(module);
    let parsed = ptx::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(ptx::check(&parsed), [], "{text}");
    assert!(parsed == *module, "the text reads as another module:\n{text}");
    text
}
