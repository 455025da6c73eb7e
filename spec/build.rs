//! Lists the spec files, so that adding one needs no Rust.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=.");
    let mut paths = Vec::new();
    collect("", &mut paths)?;
    paths.sort();

    let mut list = String::from("&[\n");
    for path in paths {
        writeln!(list, r#"({path:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#)
            .map_err(io::Error::other)?;
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("files.rs"), list + "]")
}

/// Finds the files that `--spec` would read: those at any depth that are not hidden.
fn collect(folder: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(Path::new(".").join(folder))? {
        let name = entry?.file_name().display().to_string();
        let path = format!("{folder}{name}");
        if name.starts_with('.') {
            continue;
        } else if Path::new(&path).is_dir() {
            collect(&format!("{path}/"), paths)?;
        } else if name.to_ascii_lowercase().ends_with(".ptxspec") {
            paths.push(path);
        }
    }
    Ok(())
}
