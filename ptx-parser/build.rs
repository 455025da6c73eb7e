//! Generates the parser of each instruction from the spec.

fn main() -> std::process::ExitCode {
    ptx_codegen::build(ptx_spec::FILES, [ptx_codegen::Output::Parsers])
}
