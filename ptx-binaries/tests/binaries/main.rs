//! `fixtures/make.sh` made the files that these tests read. `saxpy.ptx` is what cuobjdump extracts from them.

mod damage;
mod formats;

use std::io::Cursor;

use ptx_binaries::{Error, Options, PackedModule};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn saxpy(target: &str) -> String {
    String::from_utf8(fixture("saxpy.ptx")).unwrap().replace("sm_80", target)
}

fn modules(name: &str) -> Vec<PackedModule<'static>> {
    ptx_binaries::unpack(Cursor::new(fixture(name))).unwrap()
}

fn texts_with(options: Options, bytes: &[u8]) -> Result<Vec<String>, Error> {
    options.unpack(Cursor::new(bytes))?.iter().map(PackedModule::text).collect()
}

fn texts(bytes: &[u8]) -> Result<Vec<String>, Error> {
    texts_with(Options::default(), bytes)
}

fn scanning() -> Options {
    let mut options = Options::default();
    options.scan = true;
    options
}
