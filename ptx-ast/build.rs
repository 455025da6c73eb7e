//! Generates the instruction types and the tables from the spec.

use ptx_codegen::Output;

fn main() -> std::process::ExitCode {
    // Deserializing builds instructions from their parts, just as parsing does.
    let parsers = cfg!(feature = "serde").then_some(Output::Parsers);
    ptx_codegen::build(ptx_spec::FILES, [Output::Types, Output::Tables].into_iter().chain(parsers))
}
