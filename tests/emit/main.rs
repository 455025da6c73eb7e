//! The builder, as a user of the crate `ptx` sees it.

mod alignment;
mod back_end;
mod calls;
mod common;
mod constants;
mod dubious;
mod errors;
mod gpu_operations;
mod heads;
mod instrument;
mod lines;
mod modules;
mod operations;
mod owners;
mod plain_data;
mod pointers;
// The conformance run gives the same programs to ptxas.
#[path = "../../xtask/src/conform/suites/emit/programs.rs"]
mod programs;
mod resume;
mod vectors;

use common::*;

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
