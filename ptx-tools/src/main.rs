//! The program `ptx-tools`.

use std::process::ExitCode;

/// A run is short and fills fresh memory, so page faults dominate it. This allocator has far fewer.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(ptx_tools::run(std::env::args_os()))
}
