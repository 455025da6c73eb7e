//! `ptx-tools fmt`.

use std::path::{Path, PathBuf};

use ptx::parser::Options;
use ptx::unparser::Printer;

use crate::input::Input;
use crate::output::{Outcome, Status, for_each_input};
use crate::parsing::Parsing;
use crate::replace::replace;
use crate::{hidden_code, parts};

#[derive(clap::Args)]
pub struct Args {
    /// The modules, or folders of `.ptx` files.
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
    /// Name registers and labels in order of first use.
    #[arg(long)]
    renumber: bool,
    #[command(flatten)]
    parsing: Parsing,
}

pub fn run(args: &Args) -> Status {
    if args.write && args.files.iter().any(|path| path == Path::new("-")) {
        return Outcome::error(Status::Failed, "`--write` needs files, not standard input").emit();
    }
    for_each_input(&args.files, |input| format(input, args))
}

fn format(input: &Input, args: &Args) -> Result<Outcome, Outcome> {
    let (options, mut printer) = (args.parsing.options(), Printer::default());
    printer.strip_comments = args.strip_comments;
    let text = match (!args.renumber).then(|| print_in_parts(&input.text, options, printer)).flatten() {
        Some(text) => text,
        None => {
            let mut module = args.parsing.parse(input)?;
            if args.renumber {
                ptx::analysis::renumber(&mut module);
            }
            printer.print(&module)
        }
    };
    match &input.path {
        Some(path) if args.write => write(input, path, &text),
        _ if !args.check => Ok(Outcome::text(text)),
        _ if text == input.text => Ok(Outcome::default()),
        _ => Ok(Outcome { status: Status::Faults, ..Outcome::text(format!("{}\n", input.name)) }),
    }
}

fn print_in_parts(text: &str, options: Options, printer: Printer) -> Option<String> {
    // Room that is never written costs nothing, and growing would hold the text twice.
    let whole = String::with_capacity(text.len() + text.len() / 2);
    // Each part but the last ends with a definition, which a blank line follows.
    let append = |whole: &mut String, part: &mut String| whole.extend([if whole.is_empty() { "" } else { "\n" }, part]);
    parts::fold(text, options, |part| printer.print(&part), whole, append)
}

fn write(input: &Input, path: &Path, text: &str) -> Result<Outcome, Outcome> {
    let refuse = |status, cause: &str| Outcome::error(status, format!("{}: {cause}", input.name));
    if !input.is_utf8() {
        return Err(refuse(Status::Faults, "a comment is not UTF-8, and writing would change its bytes"));
    } else if let Some(fault) = hidden_code::part_of_module(&input.text) {
        return Err(refuse(Status::Faults, &fault));
    } else if text.is_empty() && !input.text.trim().is_empty() {
        return Err(refuse(Status::Faults, "it has no code outside comments, and writing would empty it"));
    } else if text != input.text {
        replace(path, input.text.as_bytes(), text.as_bytes()).map_err(|cause| refuse(Status::Failed, &cause))?;
    }
    Ok(Outcome::default())
}
