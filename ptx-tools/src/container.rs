//! Opens the files that hold modules: binaries, and the output of cuobjdump.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;

use ptx::binaries::{Error, ErrorKind, Format, Options, PackedModule};

use crate::folders;
use crate::input::{Input, Unreadable, is_standard_input, name_of, read_all};
use crate::output::Status;

/// A module that has been found, and perhaps not yet read.
pub enum Found<'p> {
    /// A regular file of plain PTX.
    File(&'p Path),
    /// What came of a pipe, or of a container that cannot be opened.
    Read(Result<Input, Unreadable>),
    /// A module in the container at this path.
    Packed { path: &'p Path, module: Box<PackedModule<'static>>, is_only_one: bool },
}

impl Found<'_> {
    /// Reads the module.
    pub fn read(self) -> Result<Input, Unreadable> {
        let (path, module, is_only_one) = match self {
            Self::File(path) => return Input::read(path),
            Self::Read(input) => return input,
            Self::Packed { path, module, is_only_one } => (path, module, is_only_one),
        };
        let bytes = bytes_of(path, &module)?;
        match module.line.filter(|_| is_only_one) {
            // This is a PTX file under a banner, so it keeps its name and its line numbers.
            Some(line) => Input::new(None, name_of(path), [vec![b'\n'; line - 1], bytes].concat()),
            None => Input::new(None, module_name(path, &module), bytes),
        }
    }

    /// Whether it is in a container.
    pub fn is_packed(&self) -> bool {
        matches!(self, Self::Packed { .. })
    }
}

/// The module that a file is, or the modules that it holds.
pub fn find(path: &Path) -> Vec<Found<'_>> {
    let found = Opened::new(path).and_then(|opened| match opened {
        Opened { format: None, contents: Contents::File(_) } => Ok(vec![Found::File(path)]),
        Opened { format: None, contents: Contents::Piped(bytes) } => {
            Ok(vec![Found::Read(Input::new(None, name_of(path), bytes))])
        }
        container => {
            let modules = container.unpack(path, Options::default())?;
            let is_only_one = modules.len() == 1;
            Ok(modules.into_iter().map(|it| Found::Packed { path, module: Box::new(it), is_only_one }).collect())
        }
    });
    found.unwrap_or_else(|unreadable| vec![Found::Read(Err(unreadable))])
}

/// The modules of a container.
pub fn unpack(path: &Path, options: Options) -> Result<Vec<PackedModule<'static>>, Unreadable> {
    Opened::new(path)?.unpack(path, options)
}

/// The text of a module of the container at `path`.
pub fn bytes_of(path: &Path, module: &PackedModule<'_>) -> Result<Vec<u8>, Unreadable> {
    module.bytes().map_err(|error| unreadable(module_name(path, module), &error, ""))
}

/// The name of the file to which `unpack` writes a module.
pub fn file_name(path: &Path, module: &PackedModule<'_>) -> String {
    module.file_name(if is_standard_input(path) { Path::new("stdin") } else { path })
}

/// A module's name in messages, in the style in which linkers name the members of archives.
fn module_name(path: &Path, module: &PackedModule<'_>) -> String {
    format!("{}({})", name_of(path), file_name(path, module))
}

fn unreadable(name: String, error: &Error, advice: &str) -> Unreadable {
    let status = if error.kind() == ErrorKind::Io { Status::Failed } else { Status::Faults };
    Unreadable { name, message: format!("{error}{advice}"), status }
}

struct Opened {
    format: Option<Format>,
    contents: Contents,
}

enum Contents {
    File(File),
    /// A pipe can be read only once, and only forwards.
    Piped(Vec<u8>),
}

impl Opened {
    fn new(path: &Path) -> Result<Self, Unreadable> {
        let fail = |error: io::Error| Unreadable::new(path, Status::Failed, error);
        if folders::is_folder(path) {
            return Err(Unreadable::new(path, Status::Failed, "this is a folder, and the command takes one file"));
        } else if is_standard_input(path) || !path.is_file() {
            let bytes = read_all(path)?;
            return Ok(Self { format: Format::of(&bytes), contents: Contents::Piped(bytes) });
        }
        let (mut file, mut head) = (File::open(path).map_err(fail)?, Vec::with_capacity(Format::HEAD));
        (&file).take(Format::HEAD as u64).read_to_end(&mut head).map_err(fail)?;
        // On some systems, all who open `/dev/stdin` share one position.
        file.seek_relative(-(head.len() as i64)).map_err(fail)?;
        Ok(Self { format: Format::of(&head), contents: Contents::File(file) })
    }

    fn unpack(self, path: &Path, options: Options) -> Result<Vec<PackedModule<'static>>, Unreadable> {
        let modules = match self.contents {
            Contents::File(file) => options.unpack(file),
            Contents::Piped(bytes) => options.unpack(Cursor::new(bytes)),
        };
        let has_data = !matches!(self.format, Some(Format::Fatbin | Format::Cubin | Format::Printout));
        modules.map_err(|error| {
            let advice = match error.kind() {
                ErrorKind::NoPtx | ErrorKind::UnknownFormat if has_data && !options.scan => {
                    "; `ptx-tools unpack --scan` searches all its bytes for fatbins"
                }
                ErrorKind::ExpandsTooFar => "; if you trust it, `ptx-tools unpack --any-size` takes it",
                _ => "",
            };
            unreadable(name_of(path), &error, advice)
        })
    }
}
