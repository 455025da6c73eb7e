//! `ptx-tools unpack`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ptx::binaries::{Options, PackedModule};
use serde_json::json;

use crate::container;
use crate::input::{Unreadable, name_of};
use crate::output::{Outcome, Status, run_in_order};

/// The most characters that the table shows of a name from inside the file.
const LONGEST_NAME: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// A fatbin, object file, archive, executable or shared library, or the output of `cuobjdump -ptx`.
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Write each module to a `.ptx` file in this folder, which is created if need be.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace files in that folder that have other contents.
    #[arg(long, requires = "out")]
    force: bool,
    /// Take only the module with this number. Without `--out`, print its text.
    #[arg(long, value_name = "N")]
    module: Option<usize>,
    /// Search every byte for fatbins. This also finds those that a program keeps among its data.
    #[arg(long)]
    scan: bool,
    /// Take a file whose modules add up to more than 64 MiB plus 1,000 times its size.
    #[arg(long)]
    any_size: bool,
    /// How to print the list.
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people.
    Table,
    /// One JSON object per line for each module.
    Json,
}

pub fn run(args: &Args) -> Status {
    unpack(args).unwrap_or_else(Outcome::emit)
}

fn unpack(args: &Args) -> Result<Status, Outcome> {
    let mut options = Options::default();
    (options.scan, options.any_size) = (args.scan, args.any_size);
    let mut modules = container::unpack(&args.file, options)?;
    if let Some(number) = args.module {
        let message =
            format!("{}: it has no module {number}; they go from 1 to {}", name_of(&args.file), modules.len());
        modules.retain(|module| module.number == number);
        let module = modules.first().ok_or_else(|| Outcome::error(Status::Failed, message))?;
        if args.out.is_none() {
            return Ok(Outcome::text(container::bytes_of(&args.file, module)?).emit());
        }
    }
    if let Some(folder) = &args.out {
        let fail = |error| Unreadable::new(folder, Status::Failed, format!("cannot create the folder: {error}"));
        fs::create_dir_all(folder).map_err(fail)?;
    }

    let folder = args.out.as_deref().unwrap_or(Path::new(""));
    let path = |module: &PackedModule<'_>| folder.join(container::file_name(&args.file, module));
    let jobs: Vec<_> = modules.into_iter().map(|module| (module, OnceLock::new())).collect();
    let handle = |(module, size): &(PackedModule<'_>, OnceLock<usize>)| {
        let (bytes, path) = (container::bytes_of(&args.file, module)?, path(module));
        if args.out.is_some() {
            write(&path, &bytes, args.force).map_err(|error| Unreadable::new(&path, Status::Failed, error))?;
        }
        size.get_or_init(|| bytes.len());
        Ok(Outcome::default())
    };
    let status = run_in_order(&jobs, |job| vec![job], handle);

    // The list comes last, so that a reader who goes away does not stop the writing.
    let rows: Vec<_> =
        jobs.iter().filter_map(|(module, size)| Some(Row { module, size: *size.get()?, path: path(module) })).collect();
    let text = match args.format {
        Format::Table => table(&rows),
        Format::Json => rows.iter().map(json_line).collect(),
    };
    Ok(status.max(Outcome::text(text).emit()))
}

/// Writes a new file, and never through a link.
fn write(path: &Path, bytes: &[u8], may_replace: bool) -> io::Result<()> {
    if let Ok(old) = fs::symlink_metadata(path) {
        if old.is_file() && old.len() == bytes.len() as u64 && fs::read(path).is_ok_and(|old| old == bytes) {
            return Ok(());
        } else if !may_replace {
            return Err(io::Error::other("it exists with other contents, and is unchanged; `--force` replaces it"));
        }
        fs::remove_file(path)?;
    }
    File::create_new(path)?.write_all(bytes).inspect_err(|_| _ = fs::remove_file(path))
}

/// A module that has been read, with its size and the file that it is or would be written to.
struct Row<'a> {
    module: &'a PackedModule<'a>,
    size: usize,
    path: PathBuf,
}

fn table(rows: &[Row<'_>]) -> String {
    let Some(width) = rows.iter().map(|row| row.path.to_string_lossy().chars().count()).max() else {
        return String::new();
    };
    let titles = ["module", "arch", "PTX", "bytes", "file", "from"].map(String::from);
    let line = |[number, architecture, version, size, file, origin]: [String; 6]| {
        let line = format!("{number:>6}  {architecture:<7}  {version:<4}  {size:>9}  {file:<width$}  {origin}");
        format!("{}\n", line.trim_end())
    };
    std::iter::once(titles).chain(rows.iter().map(cells)).map(line).collect()
}

fn cells(Row { module, size, path }: &Row<'_>) -> [String; 6] {
    let line = module.line.map(|line| format!("line {line}"));
    let origins = [module.member.as_deref(), module.identifier.as_deref(), line.as_deref()];
    [
        module.number.to_string(),
        module.architecture.map_or("?".into(), |architecture| architecture.to_string()),
        module.version.map_or("?".into(), |version| version.to_string()),
        size.to_string(),
        path.display().to_string(),
        origins.into_iter().flatten().map(printable).collect::<Vec<_>>().join(", "),
    ]
}

/// A name from inside the file must not send commands to the terminal.
fn printable(name: &str) -> String {
    let shown = name.chars().take(LONGEST_NAME).map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
    shown.collect::<String>() + if name.chars().nth(LONGEST_NAME).is_some() { "..." } else { "" }
}

fn json_line(Row { module, size, path }: &Row<'_>) -> String {
    let object = json!({
        "module": module.number,
        "arch": module.architecture.map(|architecture| architecture.to_string()),
        "version": module.version.map(|version| version.to_string()),
        "bytes": size,
        "file": path.to_string_lossy(),
        "member": module.member.as_deref(),
        "identifier": module.identifier,
        "ptxas_options": module.ptxas_options,
        "line": module.line,
    });
    format!("{object}\n")
}
