//! Reads the files that a command is given.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ptx::binaries::Format;
use ptx::parser::{MAX_INPUT, Options};
use ptx::{Diagnostic, Module, Report};

use crate::output::{Outcome, Status};
use crate::{hidden_code, replace};

/// How many faults are shown for a file before the rest are only counted.
const SCREENFUL: usize = 20;

/// The text of a module.
pub struct Input {
    /// The file that has just this text. It is `None` for standard input, and for a module from a container.
    pub path: Option<PathBuf>,
    /// Its name in messages.
    pub name: String,
    /// Its text, with any byte order mark and NUL. Bytes that are not UTF-8 have become U+FFFD.
    pub text: String,
    /// The file's bytes, unless `text` has exactly those.
    raw: Option<Vec<u8>>,
}

/// Whether a path on the command line is `-`.
pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// A path's name in messages.
pub fn name_of(path: &Path) -> String {
    if is_standard_input(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// A line of a message with its line feed, without its middle if a huge name has made it very long.
fn shortened(line: &str) -> String {
    const KEPT_AT_EACH_END: usize = 500;
    let mut offsets = line.char_indices().map(|(offset, _)| offset);
    match (offsets.nth(KEPT_AT_EACH_END), offsets.nth_back(KEPT_AT_EACH_END)) {
        (Some(head), Some(tail)) => format!("{}...{}\n", &line[..head], &line[tail..]),
        _ => format!("{line}\n"),
    }
}

/// Reads to the end, or to one byte past the limit. A file whose size says that it is too large is not read.
fn read_bytes(path: Option<&Path>) -> io::Result<Option<Vec<u8>>> {
    let _reading = replace::hold_off_writers();
    let (mut bytes, most) = (Vec::new(), MAX_INPUT as u64);
    match path.map(File::open).transpose()? {
        Some(file) if file.metadata()?.len() > most => return Ok(None),
        Some(file) => {
            bytes.try_reserve_exact(file.metadata()?.len() as usize + 1)?;
            file.take(most + 1).read_to_end(&mut bytes)?
        }
        None => io::stdin().take(most + 1).read_to_end(&mut bytes)?,
    };
    Ok((bytes.len() <= MAX_INPUT).then_some(bytes))
}

/// The bytes of a file or of standard input.
pub fn read_all(path: &Path) -> Result<Vec<u8>, Unreadable> {
    let bytes = read_bytes((!is_standard_input(path)).then_some(path));
    let bytes = bytes.map_err(|error| Unreadable::new(path, Status::Failed, error))?;
    bytes.ok_or_else(|| Unreadable::new(path, Status::Faults, "the file is larger than 2 GiB"))
}

/// Why a file gave no text.
pub struct Unreadable {
    /// The file's name in messages.
    pub name: String,
    /// The cause.
    pub message: String,
    /// [`Status::Faults`] if the file was read but cannot be PTX.
    pub status: Status,
}

impl Unreadable {
    /// The file at `path` gave no text.
    pub fn new(path: &Path, status: Status, message: impl Display) -> Self {
        Self { name: name_of(path), message: message.to_string(), status }
    }
}

impl From<Unreadable> for Outcome {
    fn from(Unreadable { name, message, status }: Unreadable) -> Self {
        Self::error(status, format!("{name}: {message}"))
    }
}

impl Input {
    /// Reads `path`, which must be plain PTX; `-` is standard input.
    pub fn read(path: &Path) -> Result<Self, Unreadable> {
        let bytes = read_all(path)?;
        let advice = match Format::of(&bytes) {
            None => return Self::new((!is_standard_input(path)).then(|| path.into()), name_of(path), bytes),
            Some(Format::Cubin) => "this cubin is machine code, not PTX text".into(),
            Some(format) => {
                format!("this {format} is not plain PTX; `ptx-tools unpack FILE --out DIR` writes the modules in it")
            }
        };
        Err(Unreadable::new(path, Status::Faults, advice))
    }

    /// The module with these bytes.
    pub fn new(path: Option<PathBuf>, name: String, bytes: Vec<u8>) -> Result<Self, Unreadable> {
        let (text, raw) = match String::from_utf8(bytes) {
            Ok(text) => (text, None),
            Err(error) => (String::from_utf8_lossy(error.as_bytes()).into_owned(), Some(error.into_bytes())),
        };
        if let Some(message) = hidden_code::whole_module(&text) {
            return Err(Unreadable { name, message, status: Status::Faults });
        }
        Ok(Self { path, name, text, raw })
    }

    /// Whether the text has exactly the file's bytes.
    pub fn is_utf8(&self) -> bool {
        self.raw.is_none()
    }

    /// Puts the file's own bytes back into an edited text that still has every U+FFFD of the text.
    pub fn with_own_bytes(&self, edited: String) -> Vec<u8> {
        const REPLACEMENT: &str = "\u{fffd}";
        let Some(raw) = &self.raw else { return edited.into() };
        let mut originals = raw.utf8_chunks().flat_map(|chunk| {
            let genuine = chunk.valid().matches(REPLACEMENT).map(str::as_bytes);
            genuine.chain([chunk.invalid()])
        });
        edited
            .split(REPLACEMENT)
            .flat_map(|piece| [piece.as_bytes(), originals.next().unwrap_or_default()])
            .flatten()
            .copied()
            .collect()
    }

    /// Parses the text. With syntax faults, the outcome shows them.
    pub fn parse(&self) -> Result<Module, Outcome> {
        self.parse_with(Options::default())
    }

    /// [`Input::parse`] with other options.
    pub fn parse_with(&self, options: Options) -> Result<Module, Outcome> {
        let parsed = options.parse_recovering(&self.text);
        if parsed.errors.is_empty() { Ok(parsed.module) } else { Err(self.faults(&parsed.module, &parsed.errors)) }
    }

    /// Locates and renders diagnostics of `module`, which was parsed from this input.
    pub fn report(&self, module: &Module) -> Report<'_> {
        Report::new(&self.name, &self.text, module.source)
    }

    /// The first screenful of diagnostics and the number of the rest, coloured if standard error shows colours.
    pub fn render(&self, module: &Module, diagnostics: &[Diagnostic]) -> String {
        let report = with_colors(self.report(module));
        render_all(&self.name, diagnostics, |fault| report.render(fault))
    }

    /// For a command that has done its work although the module has these faults.
    pub fn note_faults(&self, module: &Module, faults: &[Diagnostic]) -> String {
        let errors: Vec<_> = faults.iter().filter(|fault| fault.is_error()).collect();
        let Some(first) = errors.first() else { return String::new() };
        let line = self.report(module).position(first).map_or(1, |position| position.line);
        let rest = if errors.len() > 1 {
            format!(", and {} more; `check` lists them", errors.len() - 1)
        } else {
            String::new()
        };
        shortened(&format!(
            "note: the module has an error under any header: {}:{line}: {}{rest}",
            self.name, first.message
        ))
    }

    /// The outcome for a module with these faults: they go to standard error.
    pub fn faults(&self, module: &Module, diagnostics: &[Diagnostic]) -> Outcome {
        Outcome { messages: self.render(module, diagnostics), status: Status::Faults, ..Outcome::default() }
    }
}

/// A report that is coloured if standard error shows colours.
pub fn with_colors(report: Report<'_>) -> Report<'_> {
    if anstream::AutoStream::choice(&io::stderr()) == anstream::ColorChoice::Never { report } else { report.colored() }
}

/// The first screenful of the faults of `name`, and the number of the rest.
pub fn render_all<Fault>(name: &str, faults: &[Fault], render: impl Fn(&Fault) -> String) -> String {
    let paragraph = |fault| render(fault).lines().map(shortened).collect::<String>() + "\n";
    let mut text: String = faults.iter().take(SCREENFUL).map(paragraph).collect();
    if faults.len() > SCREENFUL {
        text += &format!("{name}: {} more not shown\n", faults.len() - SCREENFUL);
    }
    text
}
