//! Huge and lying containers, each as a function of its size.

use super::Expected::{Refused, Valid};
use super::{Input, input, module};

/// Inputs, with the commands that take them.
pub const LISTS: [(&[Input], &[&str]); 2] = [
    (CONTAINERS, &["unpack", "unpack --format json", "check", "check --format json", "info"]),
    (DATA, &["unpack --scan"]),
];

const PTX: u16 = 1;
const MACHINE_CODE: u16 = 2;
const GROUP: u16 = 0x100;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
/// The most that a block of zstd holds.
const BLOCK: usize = 128 << 10;

fn text() -> Vec<u8> {
    module("", "")
}

fn put(mut bytes: Vec<u8>, offset: usize, new: &[u8]) -> Vec<u8> {
    bytes[offset..][..new.len()].copy_from_slice(new);
    bytes
}

fn fatbin_header(size: usize) -> Vec<u8> {
    [&b"\x50\xed\x55\xba\x01\0\x10\0"[..], &(size as u64).to_le_bytes()].concat()
}

fn fatbin(entries: &[u8]) -> Vec<u8> {
    [&fatbin_header(entries.len()), entries].concat()
}

/// The header of an entry for sm_80. For a member of a group, `size` is the offset of its code.
fn header(kind: u16, size: usize, code: usize) -> Vec<u8> {
    let sizes = [&(size as u32).to_le_bytes()[..], &(code as u64).to_le_bytes(), &(code as u32).to_le_bytes()].concat();
    put(put(put(vec![0; 64], 0, &kind.to_le_bytes()), 4, &sizes), 28, &[80])
}

fn entry(kind: u16, code: &[u8]) -> Vec<u8> {
    [&header(kind, 64, code.len()), code].concat()
}

fn plain() -> Vec<u8> {
    fatbin(&entry(PTX, &text()))
}

/// Marks an entry's code as compressed from `size` bytes.
fn compressed(entry: Vec<u8>, flag: u64, size: usize) -> Vec<u8> {
    fatbin(&put(put(entry, 40, &flag.to_le_bytes()), 56, &(size as u64).to_le_bytes()))
}

/// A frame with a window of 2 to the power `window`. A block is its kind, its size and its bytes.
fn zstd<'a>(window: u8, blocks: impl Iterator<Item = (u32, usize, &'a [u8])>) -> Vec<u8> {
    let mut frame = vec![0x28, 0xb5, 0x2f, 0xfd, 0, (window - 10) << 3];
    for (kind, size, bytes) in blocks {
        frame.extend([&((size as u32) << 3 | kind << 1).to_le_bytes()[..3], bytes].concat());
    }
    // The last block is empty.
    [frame, vec![1, 0, 0]].concat()
}

/// A module of so many blocks of spaces, each in 4 bytes, which claims to have `size` bytes.
fn bomb(window: u8, blocks: usize, size: usize) -> Vec<u8> {
    compressed(entry(PTX, &zstd(window, std::iter::repeat_n((1, BLOCK, &b" "[..]), blocks))), ZSTD, size)
}

/// Modules that are compressed together. Each starts `stride` bytes after the one before.
fn group(count: usize, stride: usize) -> Vec<u8> {
    let (text, mut members) = (text(), (count as u64).to_le_bytes().to_vec());
    members.extend((0..count).flat_map(|index| header(PTX, index * stride, text.len())));
    let code = zstd(17, text.repeat(count).chunks(BLOCK).map(|bytes| (0, bytes.len(), bytes)));
    compressed([header(GROUP, 64 + members.len(), code.len()), members, code].concat(), ZSTD, count * text.len())
}

/// An ELF file with `count` sections that all have these bytes, and the first of these names.
fn elf(count: usize, names: &[u8], bytes: &[u8]) -> Vec<u8> {
    let section = |kind: u8, offset: usize, size: usize| {
        put(put(vec![0; 64], 4, &[kind]), 24, &[offset as u64, size as u64].map(u64::to_le_bytes).concat())
    };
    let table = (64 + names.len() + bytes.len()) as u64;
    // Two nameless sections come first: one has the number of sections, and the other their names.
    let header = put(put(vec![0; 64], 0, b"\x7fELF\x02\x01\x01"), 58, &[64, 0, 0, 0, 1]);
    let first = [section(0, 0, count + 2), section(3, 64, names.len())].map(|it| put(it, 0, &[0xff; 4])).concat();
    let sections = section(1, 64 + names.len(), bytes.len()).repeat(count);
    [&put(header, 40, &table.to_le_bytes()), names, bytes, &first, &sections].concat()
}

fn object(bytes: &[u8]) -> Vec<u8> {
    elf(1, b".nv_fatbin\0", bytes)
}

/// An archive whose `count` members all have this name and these bytes.
fn archive(count: usize, name: &str, bytes: &[u8]) -> Vec<u8> {
    let member = |name: &str, bytes: &[u8]| {
        [format!("{name:48}{:<10}`\n", bytes.len()).as_bytes(), bytes, &b"\n"[..bytes.len() % 2]].concat()
    };
    [b"!<arch>\n".into(), member("//", format!("{name}/\n").as_bytes()), member("/0", bytes).repeat(count)].concat()
}

fn printout() -> Vec<u8> {
    [b"Fatbin ptx code:\n================\narch = sm_80\n\n".into(), text()].concat()
}

#[rustfmt::skip]
const CONTAINERS: &[Input] = &[
    input("container: many fatbins", 50_000, Valid, |n| object(&plain().repeat(n))),
    input("container: many entries", 300_000, Valid, |n| fatbin(&[entry(MACHINE_CODE, b"").repeat(n), entry(PTX, &text())].concat())),
    input("container: many members", 50_000, Valid, |n| archive(n, "a.o", &object(&plain()))),
    input("container: many banners", 50_000, Valid, |n| printout().repeat(n)),
    input("container: large group", 50_000, Valid, |n| group(n, text().len())),
    input("container: long padding", 50_000_000, Valid, |n| [plain(), vec![0; n], plain()].concat()),
    input("container: long line", 20_000_000, Valid, |n| [printout(), vec![b' '; n], b"\n".into(), printout()].concat()),
    input("container: long names", 100_000, Refused("holds no PTX"), |n| elf(n, &b"a".repeat(50 * n), b"")),
    input("container: shared name", 100_000, Refused("name"), |n| archive(n, &"a".repeat(50 * n), b"")),
    input("container: shared section", 50_000, Refused("overlap"), |n| elf(n, b".nv_fatbin\0", &plain().repeat(n))),
    input("container: shared code", 50_000, Refused("overlaps"), |n| group(n, 0)),
    input("container: truncated", 1000, Refused("truncated"), |n| plain().repeat(n)[..plain().len() * n - 1].into()),
    input("container: lying fatbin", 0, Refused("claims"), |_| put(plain(), 8, &[0xff; 8])),
    input("container: lying entry", 0, Refused("claims"), |_| put(plain(), 20, &[0xff; 12])),
    input("container: empty entry", 0, Refused("only 0 bytes"), |_| put(plain(), 20, &[0; 12])),
    input("container: lying group", 0, Refused("too soon"), |_| put(group(1, 0), 80, &[0xff; 4])),
    input("container: lying LZ4", 0, Refused("does not expand"), |_| compressed(entry(PTX, &[0; 3 << 20]), LZ4, 1 << 31)),
    input("container: lying zstd", 0, Refused("does not expand"), |_| compressed(entry(PTX, &zstd(17, [].into_iter()).repeat(300_000)), ZSTD, 1 << 31)),
    input("container: past the memory", 0, Refused("no memory"), |_| [bomb(27, (1 << 31) / BLOCK, 1 << 31), vec![0; 3 << 20]].concat()),
    input("container: huge window", 0, Refused("window"), |_| bomb(40, 1, BLOCK)),
    input("container: bomb", 16_000, Refused("1000 times"), |n| bomb(17, n, n * BLOCK)),
    input("container: many bombs", 10_000, Refused("1000 times"), |n| bomb(17, 100, 100 * BLOCK).repeat(n)),
    input("container: hidden bombs", 100, Refused("does not expand"), |n| bomb(27, 100_000, 1000).repeat(n)),
];

const DATA: &[Input] = &[
    input("container: magic numbers", 300_000, Valid, |n| [plain()[..4].repeat(n), plain()].concat()),
    input("container: fatbins in fatbins", 100_000, Refused("holds no PTX"), |n| {
        // Each fatbin starts in the code of an entry, and has all later entries.
        (0..n).rev().flat_map(|left| entry(MACHINE_CODE, &fatbin_header(80 * left))).collect()
    }),
];
