//! Compiles a small typed expression language, and prints the kernel `tiny(n, out)`, which sets `out[i] = main(i)` for
//! each `i < n`. Launch it with at least `n` threads.
//!
//! `cargo run --example tiny_compiler [FILE]` compiles a file, or else `default.tiny`, which shows the language. Its
//! types are `int`, `float` and `bool`, and a call of a type's name converts to it.

mod compile;
mod syntax;

use std::error::Error;
use std::process::ExitCode;

fn main() -> ExitCode {
    match build(std::env::args().nth(1)) {
        Ok(module) => print!("{}", ptx::print(&module)),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

/// The module for a file, or for `default.tiny`.
pub fn build(file: Option<String>) -> Result<ptx::Module, Box<dyn Error>> {
    let (path, source) = match file {
        Some(path) => {
            std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}")).map(|text| (path, text))?
        }
        None => ("default.tiny".into(), include_str!("default.tiny").into()),
    };
    let module = syntax::parse(&source).and_then(|program| compile::compile(&path, &program));
    let module = module.map_err(|(line, message)| format!("{path}:{line}: {message}"))?;
    Ok(module.finish()?)
}
