//! `ptx-tools fmt`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ptx::parser::Options;
use ptx::unparser::Printer;

use crate::input::Input;
use crate::output::{Outcome, Status, for_each_input};

#[derive(clap::Args)]
pub struct Args {
    /// The modules.
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// List the files that formatting would change, and exit with 1 if there are any.
    #[arg(long, conflicts_with = "write")]
    check: bool,
    /// Replace each file with its formatted text. A file with errors is left as it is.
    #[arg(long)]
    write: bool,
    /// Leave comments out.
    #[arg(long)]
    strip_comments: bool,
    /// Keep instructions that this version does not know, instead of refusing them.
    #[arg(long)]
    keep_unknown: bool,
}

pub fn run(args: &Args) -> Status {
    if args.write && args.files.iter().any(|path| path == Path::new("-")) {
        return Outcome::error(Status::Failed, "`--write` needs files, not standard input").emit();
    }
    for_each_input(&args.files, |input| format(input, args))
}

fn format(input: &Input, args: &Args) -> Result<Outcome, Outcome> {
    let (mut options, mut printer) = (Options::default(), Printer::default());
    (options.unknown_instructions, printer.strip_comments) = (args.keep_unknown, args.strip_comments);
    let text = printer.print(&input.parse_with(options)?);
    let name = &input.name;
    match &input.path {
        _ if args.check && text != input.text => {
            Ok(Outcome { status: Status::Faults, ..Outcome::text(format!("{name}\n")) })
        }
        Some(_) if args.write && !input.is_utf8 => Err(Outcome::error(
            Status::Faults,
            format!("{name}: a comment is not UTF-8, and writing would change its bytes"),
        )),
        Some(path) if args.write && text != input.text => match replace(path, &text) {
            Ok(()) => Ok(Outcome::default()),
            Err(error) => {
                Err(Outcome::error(Status::Failed, format!("{name}: cannot write, so it is unchanged: {error}")))
            }
        },
        _ if args.check || args.write => Ok(Outcome::default()),
        _ => Ok(Outcome::text(text)),
    }
}

/// Replaces a file in one step, so that a failure loses nothing. Links to it, its owner and its permissions stay.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let metadata = fs::metadata(&path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away; anyone else's own files keep their owner anyway.
        let _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
