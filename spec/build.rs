//! Lists the spec files, so that adding one needs no Rust.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=.");
    let mut paths = Vec::new();
    for folder in fs::read_dir(".")? {
        let folder = PathBuf::from(folder?.file_name());
        if folder.is_dir() {
            for file in fs::read_dir(&folder)? {
                paths.push(format!("{}/{}", folder.display(), file?.file_name().display()));
            }
        }
    }
    paths.retain(|path| path.ends_with(".ptxspec"));
    paths.sort();

    let mut list = String::from("&[\n");
    for path in paths {
        writeln!(list, r#"({path:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#)
            .map_err(io::Error::other)?;
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("files.rs"), list + "]")
}
