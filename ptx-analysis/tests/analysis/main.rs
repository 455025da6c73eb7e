//! Tests of the public interface, in one binary so that it is linked once.

mod accesses;
mod call_graph;
mod chains;
mod control;
mod editing;
mod extraction;
mod holding;
mod inventory;
mod linting;
mod parameters;
mod preserving;
mod renaming;
mod renumbering;
mod signatures;
mod stripping;

use ptx_ast::{Function, Module};

const HEADER: &str = ".version 9.0\n.target sm_90a\n.address_size 64\n";

/// A module with a header and these items.
fn module(items: &str) -> Module {
    let options = ptx_parser::Options::default().keep_unknown_instructions();
    options.parse(&format!("{HEADER}{items}")).unwrap_or_else(|error| panic!("{error} in\n{items}"))
}

/// A kernel with this body.
fn kernel(body: &str) -> Function {
    module(&format!(".entry k() {{\n{body}\n}}")).functions().next().unwrap().clone()
}

/// The path and text of each valid module in the workspace's `tests/cases`.
fn accepted_cases() -> Vec<(String, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases/accept")).unwrap();
    let read = |path: std::path::PathBuf| {
        (path.display().to_string(), String::from_utf8_lossy_owned(std::fs::read(&path).unwrap()))
    };
    let mut cases: Vec<_> = folder.map(|entry| read(entry.unwrap().path())).collect();
    assert!(!cases.is_empty());
    cases.sort();
    cases
}
