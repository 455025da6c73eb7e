//! Sound files of each format.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ptx_ast::Version;
use ptx_binaries::{ErrorKind, Format, PackedModule};

use crate::{fixture, modules, saxpy, scanning, texts, texts_with};

#[test]
fn each_compression_and_object_format_gives_the_text_of_cuobjdump() {
    for (name, format) in [
        ("plain.fatbin", Format::Fatbin),
        ("lz4.fatbin", Format::Fatbin),
        ("zstd.fatbin", Format::Fatbin),
        ("relocatable_device_code.o", Format::Elf),
        ("windows.obj", Format::Coff),
        ("windows_big.obj", Format::Coff),
        ("windows.dll", Format::Pe),
    ] {
        assert_eq!(Format::of(&fixture(name)), Some(format), "{name}");
        assert_eq!(texts(&fixture(name)), Ok(vec![saxpy("sm_80")]), "{name}");
    }
}

#[test]
fn modules_that_were_compressed_together_come_apart_in_any_order() {
    let modules = modules("concat.fatbin");
    for (index, target) in [(1, "sm_90a"), (0, "sm_80"), (1, "sm_90a"), (1, "sm_90a"), (0, "sm_80")] {
        assert_eq!(modules[index].text(), Ok(saxpy(target)));
    }
}

#[test]
fn fatbins_may_follow_each_other_with_zeros_between() {
    for padding in [0, 3, 8, 200_000] {
        let parts =
            ["lz4.fatbin", "no_ptx.fatbin", "plain.fatbin"].map(|name| [fixture(name), vec![0; padding]].concat());
        assert_eq!(texts(&parts.concat()), Ok(vec![saxpy("sm_80"); 2]), "{padding}");
    }
}

#[test]
fn an_archive_and_its_printout_describe_their_modules_alike() {
    for name in ["library.a", "library.txt"] {
        let modules = modules(name);
        let names: Vec<_> = modules.iter().map(|module| module.file_name(Path::new("lib/libk.so.1"))).collect();
        assert_eq!(names, ["libk.so.1.sm_80.ptx", "libk.so.2.sm_90a.ptx", "libk.so.3.sm_80.ptx"]);
        let members: Vec<_> = modules.iter().map(|module| module.member.as_deref().unwrap()).collect();
        assert_eq!(members, ["linked.o", "linked.o", "relocatable_device_code.o"]);
        let PackedModule { version, identifier, ptxas_options, .. } = &modules[1];
        assert_eq!(*version, Some(Version::new(9, 5)));
        assert_eq!((identifier.as_deref(), ptxas_options.as_deref()), (Some("saxpy.cu"), Some("-O2")));
        assert_eq!((&modules[2].identifier, &modules[2].ptxas_options), (&None, &None));
        for (module, target) in modules.iter().zip(["sm_80", "sm_90a", "sm_80"]) {
            assert_eq!(module.text().unwrap().trim(), saxpy(target).trim(), "{name}");
        }
    }
}

#[test]
fn a_printout_knows_its_lines_however_it_was_saved() {
    let text = String::from_utf8(fixture("library.txt")).unwrap();
    let long_line = text.replace(".address_size 64", &format!(".address_size 64 //{}", "Fatbin ptx code:".repeat(999)));
    for text in [format!("\u{feff}// A remark\r\n{}", text.replace('\n', "\r\n")), long_line, text] {
        let modules = ptx_binaries::unpack(Cursor::new(&text)).unwrap();
        assert_eq!(modules.len(), 3);
        for module in modules {
            let from_line: String = text.split_inclusive('\n').skip(module.line.unwrap() - 1).collect();
            assert!(from_line.starts_with(&module.text().unwrap()));
            assert_eq!(ptx_parser::parse(&module.text().unwrap()).unwrap().functions().count(), 1);
        }
    }
}

#[test]
fn a_file_without_ptx_says_what_it_has() {
    for (name, kind, words) in [
        ("no_ptx.fatbin", ErrorKind::NoPtx, "only other code for sm_80"),
        ("lineinfo.cubin", ErrorKind::NoPtx, "this cubin holds no PTX module; `readelf -p .nv_debug_ptx_txt`"),
        ("data.o", ErrorKind::NoPtx, "this ELF file holds no PTX"),
        ("saxpy.ptx", ErrorKind::UnknownFormat, "not a fatbin"),
    ] {
        let error = texts(&fixture(name)).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{name}: {error}");
    }
    assert_eq!(Format::of(b"// Fatbin ptx code:\n.version 8.0\nFatbin ptx code:\n"), None);
}

#[test]
fn a_scan_finds_fatbins_among_data() {
    assert_eq!(texts_with(scanning(), &fixture("library.a")).unwrap().len(), 4);
    let fatbin = fixture("zstd.fatbin");
    // The search goes in steps of 64 KiB.
    for offset in (1 << 16) - 5..(1 << 16) + 2 {
        let bytes = [&fatbin[..4], &vec![7; offset - 4], &fatbin, &fatbin, &fatbin[..100]].concat();
        assert_eq!(texts_with(scanning(), &bytes), Ok(vec![saxpy("sm_80"); 2]), "{offset}");
    }
}

#[test]
fn only_what_is_asked_for_is_read_and_a_group_only_once() {
    struct Counted<'a>(Cursor<Vec<u8>>, &'a AtomicUsize);

    impl Read for Counted<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count, Relaxed))
        }
    }

    impl Seek for Counted<'_> {
        fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
            self.0.seek(to)
        }
    }

    let (bytes, count) = (fixture("concat.fatbin").repeat(100), AtomicUsize::new(0));
    let modules = ptx_binaries::unpack(Counted(Cursor::new(bytes.clone()), &count)).unwrap();
    assert!(count.swap(0, Relaxed) < bytes.len() / 4);
    let cost = |module: &PackedModule<'_>| module.bytes().map(|_| count.swap(0, Relaxed)).unwrap();
    let [first, second, again] = [0, 1, 0].map(|index| cost(&modules[index]));
    assert!(first > 0 && second == 0 && again == first, "{first} {second} {again}");
}
