//! Times, on one thread, the library calls behind `unpack` and `info` against parsing the same modules.
//!
//! `cargo run --release -p ptx-tools --example time_unpack FILE` prints the seconds as JSON.

use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::time::Instant;

use ptx::analysis::{count_opcodes, device_functions, kernels, undefined_names};

const RUNS: usize = 5;

fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = black_box(work());
    *seconds += start.elapsed().as_secs_f64();
    result
}

/// The seconds of unpacking, of parsing, and of the analyses of `info`.
fn run(path: &str) -> Result<[f64; 3], Box<dyn Error>> {
    let [mut unpack, mut parse, mut info] = [0.0; 3];
    let file = File::open(path)?;
    for packed in timed(&mut unpack, || ptx::unpack(file))? {
        let text = timed(&mut unpack, || packed.text())?;
        let module = timed(&mut parse, || ptx::parse(&text))?;
        let target = module.target().ok_or("a module has no known target")?;
        timed(&mut info, || {
            let functions = device_functions(&module).count();
            (kernels(&module, target), functions, undefined_names(&module), count_opcodes(module.functions()))
        });
    }
    Ok([unpack, parse, info])
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: time_unpack FILE")?;
    let mut best = [f64::INFINITY; 3];
    for _ in 0..RUNS {
        best.iter_mut().zip(run(&path)?).for_each(|(best, seconds)| *best = best.min(seconds));
    }
    let [unpack, parse, info] = best;
    println!("{}", serde_json::json!({"unpack": unpack, "parse": parse, "info": info}));
    Ok(())
}
