//! Gives a file new contents, and changes nothing else about it.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use tempfile::NamedTempFile;

/// One file may be given under several names, and nobody may read it while it is half overwritten.
static OVERWRITING: RwLock<()> = RwLock::new(());

/// Keeps [`replace`] from overwriting any file until the guard is dropped.
pub fn hold_off_writers() -> RwLockReadGuard<'static, ()> {
    OVERWRITING.read().unwrap_or_else(PoisonError::into_inner)
}

/// Changes the contents from `old` to `new`. The error says why that failed, and where the old contents are.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<(), String> {
    let path = fs::canonicalize(path).map_err(unchanged)?;
    let file = open_for_writing(&path).map_err(unchanged)?;
    let folder = path.parent().unwrap_or(&path);
    match NamedTempFile::new_in(folder) {
        Ok(twin) if make_alike(twin.as_file(), &file).unwrap_or(false) => {
            drop(file);
            fill(twin.as_file(), new).and_then(|()| Ok(twin.persist(&path)?)).map(drop).map_err(unchanged)
        }
        _ => overwrite(&file, folder, old, new),
    }
}

fn unchanged(cause: io::Error) -> String {
    format!("cannot write, so it is unchanged: {cause}")
}

/// Renaming over a file needs no right to write it, so this asks for that right.
fn open_for_writing(path: &Path) -> io::Result<File> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    } else if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    File::options().write(true).open(path)
}

/// Gives `twin` the owner and permissions of `original`, and tells whether it can take its place unnoticed.
#[cfg(unix)]
fn make_alike(twin: &File, original: &File) -> io::Result<bool> {
    use std::collections::BTreeMap;
    use std::os::unix::fs::{MetadataExt, fchown};

    use xattr::FileExt;

    // Access control lists are among these. A file system without attributes lists none.
    let attributes = |file: &File| -> io::Result<BTreeMap<_, _>> {
        file.list_xattr().into_iter().flatten().map(|name| Ok((name.clone(), file.get_xattr(name)?))).collect()
    };
    let metadata = original.metadata()?;
    fchown(twin, Some(metadata.uid()), Some(metadata.gid()))?;
    twin.set_permissions(metadata.permissions())?;
    // A file that is mounted on its own lies on another device than its folder, and cannot be renamed over.
    let is_only_name = metadata.nlink() == 1 && metadata.dev() == twin.metadata()?.dev();
    Ok(is_only_name && attributes(twin)? == attributes(original)?)
}

/// The standard library cannot read a file's owner here.
#[cfg(not(unix))]
fn make_alike(_twin: &File, _original: &File) -> io::Result<bool> {
    Ok(false)
}

/// Writes into the file itself, while a copy holds the old contents.
fn overwrite(file: &File, folder: &Path, old: &[u8], new: &[u8]) -> Result<(), String> {
    let _writing = OVERWRITING.write().unwrap_or_else(PoisonError::into_inner);
    let mut copy = NamedTempFile::new_in(folder).or_else(|_| NamedTempFile::new()).map_err(unchanged)?;
    fill(copy.as_file(), old).map_err(unchanged)?;
    let Err(cause) = fill(file, new) else { return Ok(()) };
    if fill(file, old).is_ok() {
        return Err(unchanged(cause));
    }
    copy.disable_cleanup(true);
    Err(format!("cannot write: {cause}; its old text is in {}", copy.path().display()))
}

/// Cuts the file only after writing, so that the old contents still have their room if the disk is full.
fn fill(mut file: &File, contents: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(contents)?;
    file.set_len(contents.len() as u64)?;
    file.sync_all()
}
