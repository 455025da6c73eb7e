//! Each `.loc` names the right file, also in a function that comes from another module.

use ptx::Module;
use ptx::ast::{File, Function};
use ptx::emit::ModuleBuilder;
use ptx::instructions::Trap;

use crate::{refusal, refusal_of, reread};

/// The function and the path of each `trap`.
fn paths(module: ModuleBuilder) -> Vec<String> {
    let (module, mut paths) = (module.finish().unwrap(), Vec::new());
    reread(&module);
    ptx::names::walk(&module, |place| {
        if place.statement.instruction().is_some_and(|it| it.as_trap().is_some()) {
            let file = module.files().find(|file| file.index == place.position().unwrap().file).unwrap();
            paths.push(format!("{} {}", place.function.name, file.name));
        }
    });
    paths
}

fn built(name: &str, files: &[&str]) -> Module {
    let module = ModuleBuilder::new("sm_90");
    let k = module.kernel(name);
    for path in files {
        k.block(|| k.loc(module.file(path), 1, 1));
        k.emit(Trap::new());
    }
    module.finish().unwrap()
}

fn first(module: &Module) -> Function {
    module.functions().next().unwrap().clone()
}

#[test]
fn a_built_function_brings_its_files() {
    let joins: [fn(&ModuleBuilder, Module); 3] = [
        |module, part| _ = module.resume_function(first(&part)),
        |module, part| _ = module.resume_function(first(&ptx::parse(&ptx::print(&part)).unwrap())),
        |module, part| module.push(first(&part)),
    ];
    for join in joins {
        let module = ModuleBuilder::new("sm_90");
        module.file("common.h");
        join(&module, std::thread::spawn(|| built("a", &["a.c"])).join().unwrap());
        join(&module, built("b", &["b.c", "common.h", "a.c", "b.c"]));
        assert_eq!(paths(module), ["a a.c", "b b.c", "b common.h", "b a.c", "b b.c"]);
    }
}

const PARSED: &str = r#".version 8.0 .target sm_90 .address_size 64
    .file 1 "unused.cu" .file 2 "old.cu"
    .entry old() { .loc 2 5 1 trap; }"#;

#[test]
fn a_parsed_function_needs_its_module() {
    let parsed = ptx::parse(PARSED).unwrap();
    let with_files = || {
        let module = ModuleBuilder::new("sm_90");
        _ = ["x.c", "y.c"].map(|path| module.file(path));
        module
    };
    let module = with_files();
    assert!(module.resume_function_from(&parsed, "new").is_none());
    module.resume_function_from(&parsed, "old").unwrap();
    assert_eq!(paths(module), ["old old.cu"]);

    let module = with_files();
    module.resume_function(first(&parsed));
    assert_eq!(refusal_of(module), "debug-info: `.loc` in `old` names file 2 of another module");
}

#[test]
fn a_number_stays_where_it_is_known_to_be_right() {
    let parsed = ptx::parse(PARSED).unwrap();
    let module = ModuleBuilder::resume(parsed.clone());
    module.resume_function(Function { name: "copy".into(), ..first(&parsed) });
    assert_eq!(paths(module), ["old old.cu", "copy old.cu"]);

    let module = ModuleBuilder::new("sm_90");
    module.resume_function(first(&parsed));
    module.push(File::new(2, "moved.cu"));
    assert_eq!(paths(module), ["old moved.cu"]);
}

#[test]
fn a_file_stays_in_its_module() {
    let message = refusal(|k| {
        k.module().file("mine.c");
        k.loc(ModuleBuilder::new("sm_90").file("theirs.c"), 1, 1);
    });
    assert_eq!(message, "debug-info: the source file was made for another module");

    let moved = refusal(|k| {
        k.loc(k.module().file("mine.c"), 1, 1);
        k.restore_statements(k.take_statements());
        let other = ModuleBuilder::new("sm_90");
        let theirs = other.kernel("k");
        theirs.loc(other.file("theirs.c"), 1, 1);
        k.restore_statements(theirs.take_statements());
    });
    assert_eq!(moved, message);
}
