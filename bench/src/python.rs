//! The Python package against the same work in Rust, and against pyptx. `python/bench.py` does the Python jobs.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ptx::Inspect;
use ptx::analysis::{edit_module, print_preserving};
use ptx::ast::{Opcode, Statement, instructions};
use ptx_bench::{Sample, Table, root};

/// On smaller files, a single run is too short to time.
const LARGE: usize = 100_000;
const ROUNDS: usize = 7;
const INSERTED: &str = "membar.gl;";

pub fn run(samples: &[Sample], interpreter: &Path) -> Result<()> {
    let mut python = Worker::start(interpreter)?;
    let large: Vec<_> = samples.iter().filter(|sample| sample.text.len() >= LARGE).collect();
    ensure!(!large.is_empty(), "the Python benchmark needs a file of at least {LARGE} bytes");

    println!("\nPython's time divided by Rust's. Each job includes the parse.");
    let mut table = Table::new(&["File", "Parse", "Check", "Opcodes", "Operands", "Edit", "pyptx ÷ our parse"]);
    for Sample { name, path, text } in large {
        ptx::parse(text).with_context(|| name.clone())?;
        python.load(path);
        let times = [
            python.beside("parse", || ptx::parse(text)),
            python.beside("check", || ptx::check_text(text)),
            python
                .beside("walk", || sum(text, |it| it.instruction().is_some_and(|it| it.opcode() == Opcode::Ld).into())),
            python.beside("operands", || sum(text, |it| it.typed_operands().len())),
            python.beside("edit", || edit(text)),
        ];
        let peer = python.ask("pyptx") / times[0][0];
        table.row(name, &[&times.map(|[python, rust]| python / rust)[..], &[peer]].concat());
    }
    table.finish();
    growth(&mut python)?;
    println!("\n`import ptx_tools` takes {:.1} ms.", import_time(interpreter, "ptx_tools")? * 1e3);
    println!("`import pyptx.parser` takes {:.1} ms.", import_time(interpreter, "pyptx.parser")? * 1e3);
    Ok(())
}

fn sum(text: &str, count: impl Fn(&Statement) -> usize) -> Result<usize> {
    Ok(ptx::parse(text)?.functions().flat_map(instructions).map(count).sum())
}

fn edit(text: &str) -> Result<String> {
    let mut module = ptx::parse(text)?;
    edit_module(&mut module, |_, cursor| {
        if cursor.statement().is_instruction() {
            cursor.insert_after(ptx::parser::parse_statements(black_box(INSERTED)).expect("it is valid"));
        }
    });
    Ok(print_preserving(&module, text))
}

/// The time for each instruction must not grow with their number.
fn growth(python: &mut Worker) -> Result<()> {
    println!("\nNanoseconds for each instruction of one kernel, from Python and from Rust.");
    let mut table = Table::new(&["Instructions", "Parse", "Opcodes", "Operands", "Edit", "Parse, Rust", "Edit, Rust"]);
    let file = tempfile::NamedTempFile::new()?;
    for count in [4_000, 40_000, 400_000] {
        let text = format!(".entry k()\n{{\n{}}}\n", "\tadd.s32 \t%r1, %r2, 4;\n".repeat(count));
        std::fs::write(&file, &text)?;
        python.load(file.path());
        let [parse, own_parse] = python.beside("parse", || ptx::parse(&text));
        let [edit, own_edit] = python.beside("edit", || edit(&text));
        let [walk, operands] = ["walk", "operands"].map(|name| python.beside(name, || ())[0]);
        let times = [parse, walk, operands, edit, own_parse, own_edit];
        table.row(&count.to_string(), &times.map(|time| time * 1e9 / count as f64));
    }
    Ok(())
}

/// The best of several new processes, without the start of the interpreter.
fn import_time(interpreter: &Path, module: &str) -> Result<f64> {
    let program = format!("from time import perf_counter as now; start = now(); import {module}; print(now() - start)");
    (0..20).try_fold(f64::INFINITY, |best, _| {
        let output = Command::new(interpreter).args(["-c", &program]).stderr(Stdio::inherit()).output()?;
        Ok(best.min(String::from_utf8(output.stdout)?.trim().parse()?))
    })
}

struct Worker {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Worker {
    fn start(interpreter: &Path) -> Result<Self> {
        let mut command = Command::new(interpreter);
        command.arg(root().join("python/bench.py")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().with_context(|| format!("cannot run {}", interpreter.display()))?;
        let answers = BufReader::new(process.stdout.take().context("it has a pipe")?);
        Ok(Self { process, answers })
    }

    /// The seconds that a job takes, or NaN if it is refused.
    fn ask(&mut self, request: &str) -> f64 {
        let (requests, mut answer) = (self.process.stdin.as_mut().expect("it has a pipe"), String::new());
        let asked = requests.write_all(format!("{request}\n").as_bytes());
        let seconds = asked.and_then(|()| self.answers.read_line(&mut answer)).ok().and(answer.trim().parse().ok());
        seconds.unwrap_or_else(|| panic!("Python has ended at `{request}`"))
    }

    fn load(&mut self, path: &Path) {
        self.ask(&format!("load {}", path.display()));
    }

    /// The best times of a job in Python and in Rust. Each runs twice in a row, so that it once finds the caches warm.
    fn beside<T>(&mut self, name: &str, mut in_rust: impl FnMut() -> T) -> [f64; 2] {
        let mut rust_time = || {
            let start = Instant::now();
            drop(black_box(in_rust()));
            start.elapsed().as_secs_f64()
        };
        (0..ROUNDS).fold([f64::INFINITY; 2], |[python, rust], _| {
            [python.min(self.ask(name)).min(self.ask(name)), rust.min(rust_time()).min(rust_time())]
        })
    }
}
