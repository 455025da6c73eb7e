//! The suites. A new one is a file with a `run` function, and a row in [`SUITES`].

mod analysis;
mod calls;
mod constants;
mod emit;
mod enumerate;
mod gpu_cases;
mod headers;
mod lines;
mod lint;
mod modules;
mod mutate;
mod nvlink;
mod operations;
mod rehearsal;
mod releases;
mod retarget;
mod round_trip;
mod same_code;
mod unpack;
mod verdicts;
mod widths;

use anyhow::Result;

use super::{Context, Outcome};

pub struct Suite {
    pub name: &'static str,
    pub about: &'static str,
    pub input: Input,
    pub run: Run,
}

type Run = fn(&Context, &mut Outcome) -> Result<()>;

/// What a suite works on, which decides whether it runs when the command line narrows the input.
pub enum Input {
    /// The corpus, or the folders on the command line.
    Files,
    /// The instructions, or those that `--only` names.
    Instructions,
    /// Cases of its own.
    Own,
}

const fn suite(name: &'static str, input: Input, run: Run, about: &'static str) -> Suite {
    Suite { name, about, input, run }
}

pub const SUITES: &[Suite] = &[
    suite("headers", Input::Own, headers::run, "the spec has the versions and targets of ptxas"),
    suite("lines", Input::Instructions, lines::run, "recorded verdicts of ptxas on single instructions"),
    suite("enumerate", Input::Instructions, enumerate::run, "what we accept, ptxas accepts"),
    suite("mutate", Input::Instructions, mutate::run, "what ptxas accepts, we accept"),
    suite("modules", Input::Own, modules::run, "we take and refuse the mutants of whole modules that ptxas does"),
    suite("constants", Input::Own, constants::run, "constant expressions have the values that ptxas gives them"),
    suite("widths", Input::Instructions, widths::run, "an access has the size that the machine code gives it"),
    suite("same-code", Input::Instructions, same_code::run, "`retarget` refuses the moves that change machine code"),
    suite("emit", Input::Own, emit::run, "the examples and random programs of the builder assemble"),
    suite("operations", Input::Own, operations::run, "the builder's operations compute what Rust does"),
    suite("calls", Input::Own, calls::run, "the builder calls the code of nvcc, and is called by it"),
    suite(
        "gpu-cases",
        Input::Own,
        gpu_cases::run,
        "what `cargo xtask gpu` launches assembles, and is right on a model",
    ),
    suite("round-trip", Input::Files, round_trip::run, "a printed file means what the original does"),
    suite("verdicts", Input::Files, verdicts::run, "`ptx-tools check` takes and refuses the files that ptxas does"),
    suite("releases", Input::Files, releases::run, "`check --cuda --arch` answers as the ptxas of that release does"),
    suite("retarget", Input::Files, retarget::run, "`ptx-tools retarget --version min` finds the lowest version"),
    suite("lint", Input::Files, lint::run, "`lint` is silent on real code, and finds planted faults"),
    suite("rename", Input::Files, analysis::rename::run, "renaming registers changes nothing else"),
    suite(
        "count-loads",
        Input::Files,
        analysis::count_loads::run,
        "the example only inserts, and what it inserts is valid",
    ),
    suite("trace-memory", Input::Files, analysis::trace_memory::run, "the example records every global access"),
    suite("dead-code", Input::Files, analysis::dead_code::run, "a pass built on liveness removes nothing that matters"),
    suite("signatures", Input::Files, analysis::signatures::run, "kernel parameters are where cuobjdump shows them"),
    suite("extract", Input::Files, analysis::extract::run, "an extracted kernel assembles"),
    suite("strip", Input::Files, analysis::strip::run, "a stripped file assembles, with the same kernels"),
    suite("renumber", Input::Files, analysis::renumber::run, "renumbering leaves the machine code as it is"),
    suite("link", Input::Files, analysis::link::run, "the halves of a file link to a module that assembles"),
    suite("nvlink", Input::Own, nvlink::run, "`link` refuses what nvlink does"),
    suite("unpack", Input::Own, unpack::run, "`ptx-tools unpack` writes what cuobjdump extracts"),
    suite("rehearsal", Input::Own, rehearsal::run, "import and probe lead from the spec of 9.0 to that of 9.3"),
];
