//! The inputs, each as a function of its size.

use self::Expected::{Either, Refused, Valid};

pub struct Input {
    pub name: &'static str,
    pub size: usize,
    pub expected: Expected,
    pub make: fn(usize) -> Vec<u8>,
}

/// What every command must make of an input.
#[derive(Clone, Copy)]
pub enum Expected {
    /// A result.
    Valid,
    /// A refusal with these words.
    Refused(&'static str),
    /// It parses, so a command may give a result or an error.
    Either,
}

const fn input(name: &'static str, size: usize, expected: Expected, make: fn(usize) -> Vec<u8>) -> Input {
    Input { name, size, expected, make }
}

const HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";
const TOO_DEEP: Expected = Refused("256 levels");
const LARGEST: u64 = u64::MAX;

/// A module with these items, and these statements in its kernel `k`.
fn module(items: &str, statements: &str) -> Vec<u8> {
    format!(
        "{HEADER}{items}\n.visible .entry k()\n{{\n.reg .b32 r;\n.reg .b64 d;\n.reg .pred p;\n{statements}\nret;\n}}\n"
    )
    .into()
}

fn items(text: String) -> Vec<u8> {
    module(&text, "")
}

fn body(text: String) -> Vec<u8> {
    module("", &text)
}

fn constant(text: String) -> Vec<u8> {
    body(format!("mov.u64 d, {text};"))
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn nested(depth: usize, open: &str, middle: &str, close: &str) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

/// A compiler's kernel, many times under different names.
fn library(count: usize) -> Vec<u8> {
    let text = std::fs::read_to_string(crate::root().join("kernels/saxpy.ptx")).expect("the project has this kernel");
    let kernel = &text[text.find(".visible").expect("the file has a kernel")..];
    items(each(count, |n| kernel.replace("saxpy", &format!("saxpy{n}"))))
}

/// Bytes without structure, which `keep` may narrow.
fn noise(count: usize, keep: fn(u8) -> u8) -> Vec<u8> {
    (0..count).map(|n| keep(xxhash_rust::xxh64::xxh64(&n.to_le_bytes(), 0) as u8)).collect()
}

#[rustfmt::skip]
pub const INPUTS: &[Input] = &[
    input("library", 20_000, Valid, library),
    input("long kernel", 500_000, Valid, |n| body("add.s32 r, r, 1;\n".repeat(n))),
    input("long initialiser", 3_000_000, Valid, |n| items(format!(".global .u8 a[] = {{{}0}};", "17, ".repeat(n)))),
    input("long section", 1_000_000, Valid, |n| items(format!(".section .debug_info {{\n{}}}", ".b8 17\n".repeat(n)))),
    input("long name", 5_000_000, Valid, |n| items(format!(".global .u32 {};", "a".repeat(n)))),
    input("many comments", 500_000, Valid, |n| body(format!("add.s32 r, {} r, 1;", "/**/".repeat(n)))),
    input("many registers", 100_000, Valid, |n| body(each(n, |i| format!(".reg .b32 a{i};\nmov.b32 a{i}, r;\n")))),
    input("many ranges", 100_000, Valid, |n| body(each(n, |i| format!(".reg .b32 a{i}_<9>;\nmov.b32 a{i}_8, r;\n")))),
    input("many blocks", 100_000, Valid, |n| body("{ .reg .b32 t<2>; a: mov.b32 t1, r; @p bra a; }\n".repeat(n))),
    input("many branches", 100_000, Valid, |n| body(each(n, |i| format!("a{i}: @p bra a{};\n", i * 7919 % n)))),
    input("many branch targets", 100_000, Valid, |n| {
        body(format!("t: .branchtargets a<{n}>;\nbrx.idx r, t;\n{}", each(n, |i| format!("a{i}: trap;\n"))))
    }),
    input("many lists of branch targets", 30_000, Either, |n| {
        body(each(n, |i| format!("t{i}: .branchtargets a<{n}>;\na{i}: brx.idx r, t{i};\n")))
    }),
    input("many parameters", 100_000, Either, |n| {
        items(format!(".entry e({}.param .u8 z) {{}}", each(n, |i| format!(".param .u8 a{i}, "))))
    }),
    input("many kernels", 50_000, Valid, |n| {
        items(each(n, |i| format!(".shared .b32 s{i};\n.entry e{i}() {{ st.shared.b32 [s{i}], 0; }}\n")))
    }),
    input("many calls in a chain", 50_000, Valid, |n| {
        let chain = each(n, |i| format!(".func f{}() {{ call f{i}; }}\n", i + 1));
        module(&format!(".func f0() {{}}\n{chain}"), &format!("call f{n};"))
    }),
    input("many kernels on a chain", 20_000, Valid, |n| {
        let chain = each(n, |i| format!(".func f{}() {{ call f{i}; }}\n.entry e{i}() {{ call f{i}; }}\n", i + 1));
        items(format!(".shared .b32 s;\n.func f0() {{ st.shared.b32 [s], 0; }}\n{chain}"))
    }),
    input("many kernels on top of a chain", 20_000, Valid, |n| {
        let chain = each(n, |i| format!(".func f{}() {{ st.shared.b32 [b], 0; call f{i}; }}\n", i + 1));
        let kernels = each(n, |i| format!(".entry e{i}() {{ .shared .b32 own; call f{n}; }}\n"));
        items(format!(".shared .b32 a, b;\n.func f0() {{ st.shared.b32 [a], 0; }}\n{chain}{kernels}"))
    }),
    input("many calls through a list", 30_000, Valid, |n| {
        let (functions, names) = (each(n, |i| format!(".func f{i}() {{}}\n")), each(n, |i| format!("f{i}, ")));
        module(&functions, &format!("t: .calltargets {names} f0;\n{}", "call d, t;\n".repeat(n)))
    }),
    input("many source positions", 100_000, Valid, |n| {
        let positions = each(n, |i| format!(".loc 1 {} 1, function_name f, inlined_at 1 {i} 1\ntrap;\n", i + 1));
        module(".file 1 \"a\"\n.section .debug_str { f: .b8 0 }", &format!(".loc 1 0 1\n{positions}"))
    }),

    input("many barriers in branches", 50_000, Either, |n| {
        let part = |i| format!("setp.eq.u32 p, r, {i}; @p bra a{i}; bar.sync 0; a{i}: st.global.u32 [d], r;\n");
        body(format!("mov.u32 r, %tid.x; mov.u64 d, 0;\n{}", each(n, part)))
    }),
    input("many nested loops", 50_000, Either, |n| {
        let (heads, ends) = (each(n, |i| format!("a{i}: add.u32 r, r, 1;\n")), each(n, |i| format!("@p bra a{};\n", n - 1 - i)));
        body(format!("mov.u32 r, %tid.x;\n{heads} setp.eq.u32 p, r, 0; bar.sync 0;\n{ends}"))
    }),
    input("many offsets by thread", 100_000, Either, |n| {
        let accesses = "add.u32 r, r, 2; st.shared.u32 [r], 0;\n".repeat(n);
        module(".shared .b32 s[8];", &format!(".reg .b32 t; mov.u32 t, s; mov.u32 r, %tid.x; add.u32 r, r, t;\n{accesses}"))
    }),
    input("many operations in flight", 30_000, Either, |n| {
        let start = |i| format!(".reg .f32 a{i}x<4>;
            wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{a{i}x0, a{i}x1, a{i}x2, a{i}x3}}, d, d, 1, 1, 1, 0, 0;\n");
        body(each(n, start))
    }),

    input("nested blocks", 200_000, TOO_DEEP, |n| body(nested(n, "{", "", "}"))),
    input("nested parentheses", 200_000, TOO_DEEP, |n| constant(nested(n, "(", "1", ")"))),
    input("nested initialisers", 200_000, TOO_DEEP, |n| items(format!(".global .u8 a[1] = {};", nested(n, "{", "1", "}")))),
    input("nested conditionals", 200_000, TOO_DEEP, |n| constant(nested(n, "1?1:", "1", ""))),
    input("nested vectors", 200_000, Refused("expected"), |n| constant(nested(n, "{", "r", "}"))),
    input("nested addresses", 200_000, Refused("expected"), |n| constant(nested(n, "[", "r", "]"))),
    input("deepest blocks", 50_000, Valid, |n| body(nested(256, "{ .reg .b32 r<1>;", &"mov.b32 r, r0;".repeat(n), "}"))),
    input("deepest expression", 0, Valid, |_| constant(nested(256, "1||1&&1|1^1&1==1<1<<1+1*(", "1", ")"))),
    input("deepest initialiser", 0, Valid, |_| {
        module(&format!(".global .u8 a{} = {};", "[1]".repeat(256), nested(256, "{", "1", "}")), "mov.u64 d, a;")
    }),

    input("chain of unary operators", 500_000, TOO_DEEP, |n| constant(nested(n, "-", "1", ""))),
    input("chain of binary operators", 500_000, Valid, |n| constant(nested(n, "1+", "1", ""))),
    input("chain of mixed operators", 500_000, Valid, |n| constant(nested(n / 4, "1*1+1<<1|", "1", ""))),
    input("chain of modifiers", 500_000, Valid, |n| body(format!("add{}.s32 r, r, r;", ".sat".repeat(n)))),
    input("chain of spaced modifiers", 500_000, Refused("twice"), |n| body(format!("add{} r;", " .ftz".repeat(n)))),
    input("chain of unknown modifiers", 500_000, Refused("no `.x`"), |n| body(format!("add{};", ".x".repeat(n)))),
    input("chain of operands", 500_000, Refused("operands"), |n| body(format!("add.s32 r{};", ", r".repeat(n)))),
    input("chain of elements", 500_000, Either, |n| constant(format!("{{r{}}}", ", x".repeat(n)))),
    input("chain of dimensions", 500_000, Either, |n| items(format!(".global .u8 a{};", "[2]".repeat(n)))),
    input("chain of labels", 200_000, Either, |n| body("a: ".repeat(n))),

    input("faults in grammar", 200_000, Refused("expected"), |n| body("mov.u32 r, ;\n".repeat(n))),
    input("faults on one line", 200_000, Refused("`.f33`"), |n| body("/*é*/ add.f33 r, r, r;".repeat(n))),
    input("faults in modifiers", 200_000, Refused("cvt"), |n| body(each(n, |i| format!("cvt.rn.f32.x{i} r, r;\n")))),
    input("faults in combinations", 200_000, Refused("mma"), |n| body("mma.sync.m8n8k4.s4.f64 r;\n".repeat(n))),
    input("faults in items", 200_000, Refused("expected"), |n| items(".global .u33 a;\n".repeat(n))),
    input("faults in types", 200_000, Either, |n| body("add.f64 r, p, 1;".repeat(n))),
    input("faults in versions", 200_000, Either, |n| body("elect.sync r|p, 1;\n".repeat(n))),
    input("faults in functions", 100_000, Refused("error"), |n| items(".func f() {\n".repeat(n))),
    input("faults in calls", 50_000, Either, |n| {
        module(&format!(".func f({}.reg .b32 z) {{}}", each(n, |i| format!(".reg .b32 a{i}, "))), &"call f;\n".repeat(n))
    }),
    input("faults under a long name", 50_000, Either, |n| {
        items(format!(".func {}() {{\n{}}}", "f".repeat(10 * n), "bra nowhere; .reg .b32 r;\n".repeat(n)))
    }),
    input("unknown opcodes", 100_000, Refused("unknown"), |n| body(each(n, |i| format!("add{i}.s32 r;\n")))),
    input("unknown names", 100_000, Either, |n| body(each(n, |i| format!(".reg .b32 a{i}x;\nmov.b32 a{i}y, r;\n")))),
    input("unknown labels", 100_000, Either, |n| body(each(n, |i| format!("a{i}x: bra a{i}y;\n")))),
    input("unknown long name", 5_000_000, Either, |n| body(format!("bra {};", "a".repeat(n)))),

    input("overflowing arrays", 0, Either, |_| {
        let arrays = format!(".shared .v4 .b32 a[{LARGEST}][{LARGEST}], b[{LARGEST}];\n.entry e(.param .b64 x[{LARGEST}],");
        module(&format!("{arrays} .param .b64 y[{LARGEST}]) {{}}"), &format!("mov.u64 d, a[{LARGEST}]; mov.u64 d, b;"))
    }),
    input("overflowing division", 0, Either, |_| constant("(-9223372036854775807-1) / -1 + 1 / 0 + 1 % 0".into())),
    input("overflowing bounds", 0, Either, |_| items(".entry e() .maxntid 4294967295, 4294967295, 4294967295 {}".into())),
    input("overflowing ranges", 0, Either, |_| {
        body(".reg .b32 a<4294967295>; mov.b32 a4294967294, a99999999999999999999;\n\
            t: .branchtargets b<4294967295>; brx.idx r, t;".into())
    }),
    input("overflowing literal", 5_000_000, Refused("64 bits"), |n| constant("9".repeat(n))),

    input("empty", 0, Either, |_| Vec::new()),
    input("truncated", 1000, Refused("error"), |n| {
        let text = library(n);
        text[..text.len() - 10].into()
    }),
    input("open comments", 1_000_000, Refused("no `*/`"), |n| body("/* \n".repeat(n))),
    input("binary", 5_000_000, Refused("binary"), |n| noise(n, |byte| byte)),
    input("binary without NUL", 5_000_000, Refused("error"), |n| noise(n, |byte| byte.max(1))),
    input("cubin", 0, Refused("cubin"), |_| b"\x7fELF\x02\x01\x01\x33\x07\0".into()),
    input("fatbin", 0, Refused("fatbin"), |_| b"\x50\xed\x55\xba\x01\0\x10\0".into()),
];

pub mod containers;
