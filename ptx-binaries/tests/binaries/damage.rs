//! Truncated and lying files.

use std::io::Cursor;

use ptx_binaries::ErrorKind::{self, Damaged, ExpandsTooFar, NoPtx, TooLarge, UnknownFormat, Unsupported};
use ptx_binaries::Options;

use crate::{fixture, saxpy, scanning, texts, texts_with};

/// Where the first entry of a fatbin starts.
const ENTRY: usize = 16;

fn patched(name: &str, offset: usize, new: &[u8]) -> Vec<u8> {
    let mut bytes = fixture(name);
    bytes[offset..][..new.len()].copy_from_slice(new);
    bytes
}

#[track_caller]
fn assert_refused(bytes: &[u8], kind: ErrorKind, words: &str) {
    let error = texts(bytes).unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[test]
fn every_truncation_is_an_error() {
    for name in ["plain.fatbin", "concat.fatbin", "linked.o", "windows.obj"] {
        let bytes = fixture(name);
        // The last bytes of a COFF file are names of symbols, which are not read.
        let needed = if name.ends_with(".obj") { 500 } else { bytes.len() };
        for size in 0..needed {
            let kind = texts(&bytes[..size]).unwrap_err().kind();
            assert!(kind == Damaged || size < 4 && kind == UnknownFormat, "{name} at {size}: {kind:?}");
        }
    }
    assert_refused(&fixture("library.a")[..5000], Damaged, "`relocatable_device_code.o` goes past its end");
    assert_refused(b"Fatbin ptx code:\n====\narch = sm_80\n", Damaged, "is missing");
}

#[test]
fn any_changed_byte_gives_modules_or_a_fault_of_the_file() {
    for name in ["lz4.fatbin", "concat.fatbin", "relocatable_device_code.o", "windows.obj"] {
        for (offset, byte) in (0..fixture(name).len()).flat_map(|offset| [(offset, 0), (offset, 0xff)]) {
            for options in [Options::default(), scanning()] {
                match texts_with(options, &patched(name, offset, &[byte])) {
                    Ok(texts) => assert!(!texts.is_empty()),
                    Err(error) => assert_ne!(error.kind(), ErrorKind::Io, "{name} at {offset}: {error}"),
                }
            }
        }
    }
}

#[test]
fn a_lying_header_is_named_with_its_place() {
    for (offset, new, kind, words) in [
        (4, &[2][..], Unsupported, "the fatbin at byte 0 has the unknown version 2"),
        (6, &[0], Damaged, "the fatbin at byte 0 is truncated or damaged: it claims a header of only 0 bytes"),
        (8, &[0xff; 8], Damaged, "it claims 18446744073709551631 bytes"),
        (ENTRY, &[2], NoPtx, "only other code for sm_80"),
        (ENTRY + 4, &[0; 12], Damaged, "entry at byte 16 is truncated or damaged: it claims a header of only 0"),
        (ENTRY + 8, &[0xff; 8], Damaged, "entry at byte 16"),
        (ENTRY + 16, &[0xff; 4], Damaged, "it claims 4294967295 bytes"),
        (ENTRY + 20, &[0xff; 4], Damaged, "its header ends too soon"),
        (ENTRY + 32, &[0xff; 8], Damaged, "its header ends too soon"),
        (ENTRY + 41, &[0x40], Unsupported, "neither LZ4 nor zstd"),
        (ENTRY + 56, &[0xff; 8], ExpandsTooFar, "over 1000 times"),
    ] {
        assert_refused(&patched("zstd.fatbin", offset, new), kind, words);
    }
    assert_refused(&[fixture("zstd.fatbin"), b"rubbish".into()].concat(), Damaged, "the magic number");
}

#[test]
fn the_decompressed_size_must_be_exact() {
    let mut any_size = Options::default();
    any_size.any_size = true;
    for name in ["lz4.fatbin", "zstd.fatbin"] {
        let true_size = fixture("saxpy.ptx").len() as u64 + 1;
        for size in [0, true_size - 1, true_size + 1, 1 << 25] {
            assert_refused(&patched(name, ENTRY + 56, &size.to_le_bytes()), Damaged, "compressed data at byte 96");
        }
        assert_eq!(texts_with(any_size, &patched(name, ENTRY + 56, &[0xff; 8])).unwrap_err().kind(), TooLarge);
    }
}

#[test]
fn a_damaged_module_leaves_the_others_readable() {
    let bytes = [patched("zstd.fatbin", 96, b"????"), fixture("lz4.fatbin")].concat();
    let modules = ptx_binaries::unpack(Cursor::new(bytes)).unwrap();
    assert_eq!((modules[0].text().unwrap_err().kind(), modules[1].text()), (Damaged, Ok(saxpy("sm_80"))));
}

#[test]
fn the_members_of_a_group_stay_within_it() {
    let group = ENTRY + 80 + 1432;
    let (first, second) = (group + 72, group + 72 + 96);
    assert_eq!(fixture("concat.fatbin")[group..group + 2], [0, 1]);
    assert_refused(&patched("concat.fatbin", group + 64, &[0xff; 4]), Damaged, "its header ends too soon");
    assert_refused(&patched("concat.fatbin", first + 8, &[0xff; 4]), Damaged, "outside its group");
    assert_refused(&patched("concat.fatbin", second + 4, &[0; 4]), Damaged, "overlaps");
}

#[test]
fn an_archive_names_its_damaged_member_and_opens_no_other_file() {
    let fatbin = memchr::memmem::find(&fixture("library.a"), &fixture("lz4.fatbin")).unwrap();
    assert_refused(&patched("library.a", fatbin, b"?"), Damaged, "in `relocatable_device_code.o`: the fatbin at byte");
    assert_refused(&patched("library.a", 0, b"!<thin>\n"), Unsupported, "thin archive");
}
