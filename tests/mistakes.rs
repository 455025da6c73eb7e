//! Habits from C, LLVM IR and host assemblers each get one error, which names the cause and the remedy.

const HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n.global .b8 text[2] = {65, 0};\n";

fn kernel(statements: &str) -> String {
    format!(".visible .entry k()\n{{\n.reg .b32 n;\n.reg .b64 a;\n.reg .pred p;\n{statements}\nret;\n}}\n")
}

#[track_caller]
fn assert_one_error(items: &str, cause: &str, remedy: &str) {
    let text = format!("{HEADER}{items}");
    let (_, errors) = ptx::check_text(&text);
    let [error] = &errors[..] else { panic!("{items}\n{errors:?}") };
    assert!(error.message.contains(cause), "{items}\n{error}");
    assert!(error.help.as_ref().is_some_and(|help| help.contains(remedy)), "{items}\n{error}");
    assert_eq!(ptx::parse(&text).unwrap_err().diagnostic.message, error.message);
    assert_eq!(ptx::items(&text).find_map(Result::err).unwrap().diagnostic.message, error.message);
}

const C: &[(&str, &str, &str)] = &[
    ("for (i = 0; i < 4; i++) {\nadd.u32 n, n, 1;\n}", "no `for`", "bra"),
    ("for (int i = 0; i < 4; ++i)\nfor (;;) n += i;", "no `for`", "bra"),
    ("while (n < 4) { if (n) { n--; } }", "no `while`", "bra"),
    ("do {\nadd.u32 n, n, 1;\n} while (n < 4);", "no `do`", "bra"),
    ("if (n == 0) ret;", "no `if`", "setp"),
    ("if (n) {\nn = 1;\n} else if (p) n = 2;\nelse {\nn = 3;\n}", "no `if`", "setp"),
    ("switch (n) { case 1: break; default: n = ';'; }", "no `switch`", "setp"),
    ("goto done;", "no `goto`", "bra"),
    ("@p break;", "no `break`", "bra"),
    ("return;", "no `return`", "`ret;`"),
    ("return n + 1;", "no `return`", "`ret;`"),
    ("int x = threadIdx.x + 1;\nadd.u32 n, x, 1;", "no `int`", ".reg"),
    ("float4 v[2] = {{1, 2}, {3, 4}};", "no `float4`", ".reg"),
    ("uint32_t *q;", "no `uint32_t`", ".reg"),
    ("__shared__ float s[32];", "no `__shared__`", "state space"),
    ("n = n + 1;", "no assignment", "destination first"),
    ("n <<= 1;", "no assignment", "destination first"),
    ("text[n] += 1;", "no assignment", "destination first"),
    ("*a = 0;", "no assignment", "destination first"),
    ("v.x = 0;", "no assignment", "destination first"),
    ("max = min(n, 1);", "no assignment", "destination first"),
    ("n++;", "no `++`", "add.u32"),
    ("--n;", "no `++` or `--`", "add.u32"),
    ("__syncthreads();", "no calls", "bar.sync"),
    ("printf(\"%d;\\n\", n);", "no calls", "call"),
    ("exit(0);", "no calls", "call"),
    ("asm volatile(\"mov.u32 %0, 1;\" : \"=r\"(n));", "no `asm`", "between the quotes"),
];

#[test]
fn c_is_named() {
    for (statement, cause, remedy) in C {
        assert_one_error(&kernel(statement), cause, remedy);
    }
    assert_one_error("__global__ void f(int *a) {\nfor (;;) a[0] = 1;\n}\n", "no `__global__`", ".entry");
    assert_one_error("int x = 1;\n", "no `int`", ".global");
}

#[test]
fn the_statement_after_c_is_checked() {
    for (statement, ..) in C {
        let (_, errors) = ptx::check_text(&(HEADER.to_owned() + &kernel(&format!("{statement}\nmov.u32 n, absent;"))));
        assert_eq!(errors.iter().map(|error| error.code).collect::<Vec<_>>(), ["syntax", "undeclared"], "{statement}");
    }
}

#[test]
fn a_name_with_a_dot_is_one_error_however_often_it_is_used() {
    for name in ["buf.7.0", "buf.1", "for.body", "a1.b.c", "x..y", "v.x", ".str", ".L.str.1", ".LBB0_1"] {
        for items in [
            ".extern .shared .align 4 .b8 ?[];".into(),
            ".global .u32 ? = 1;\n.global .u64 q[2] = {?, generic(?)};\n".to_owned()
                + &kernel("mov.u64 a, ?;\nmov.u64 a, ?+4;\nld.global.u32 n, [?+4];"),
            ".func ?()\n{\nret;\n}\n".to_owned() + &kernel("call ?;\ncall.uni ?, ();"),
            ".extern .func (.param .b32 r) ?(.param .b32 x);".into(),
            ".entry ?()\n{\nret;\n}".into(),
            ".entry e(.param .u32 ?)\n{\n.reg .b32 r;\nld.param.u32 r, [?];\n}".into(),
            kernel("@p bra ?;\n?:\nadd.u32 n, n, 1;\n{\nbra.uni ?;\n}"),
            kernel(".reg .b32 first, ?;\nadd.u32 ?, ?, 1;\nmov.b64 a, {?, first};"),
            kernel(".reg .pred ?;\n@? ret;\n@!? ret;"),
        ] {
            assert_one_error(&items.replace('?', name), "name cannot contain `.`", &name.replace('.', "_"));
        }
    }
    assert_one_error(&kernel(".reg .b32 %r.i<4>;\nmov.u32 %r.i1, %r.i2;"), "cannot contain `.`", "%r_i");
    assert_one_error(&kernel("ld.u32 n, [buf.7];"), "cannot contain `.`", "buf_7");
}

#[test]
fn a_name_in_parentheses_is_named() {
    for statement in
        ["mov.u64 a, (text);", "mov.u64 a, ((text)+1);", "ld.u8 n, [(text)];", "add.u32 n, -(n), 1;", "@(p) ret;"]
    {
        assert_one_error(&kernel(statement), "a name cannot stand in parentheses", "without them");
    }
    for item in [".global .u64 q = (text);", ".global .u64 q[1] = {generic((text))};", ".global .u32 (x);"] {
        assert_one_error(item, "a name cannot stand in parentheses", "without them");
    }
}

#[test]
fn an_address_takes_only_an_offset() {
    let in_initializer = "an address in an initializer takes only `+ offset`";
    assert_one_error(".global .u64 before = text-4;", in_initializer, "`text+-4`");
    assert_one_error(".global .u64 q[2] = {0, generic(text) - 1};", in_initializer, "+-1`");
    assert_one_error(".global .u64 q = text * 2;", in_initializer, "instruction");
    assert_one_error(".global .u64 q = text - text;", in_initializer, "instruction");
    assert_one_error(&kernel("mov.u64 a, text-4;"), "an address in an operand takes only `+ offset`", "`text+-4`");
    assert_one_error(&kernel("mov.u64 a, 4+text;"), "expected a constant", "`+ constant`");
}

#[test]
fn other_faults_keep_their_own_errors() {
    for (statement, message) in [
        ("ld.u32 n, [%tid.x];", "expected `]`"),
        (".reg .b33;", "expected a type"),
        (".reg .b32 .align 4 x;", "expected a name"),
        (".global .attribute(.manged) .u32 x;", "expected `.managed`"),
        ("f: .callprototype _ () .noretrun;", "expected `;`"),
        ("extern .shared .b8 s[];", "unknown instruction"),
        ("add.u32 n = n, 1;", "expected `,` or `;`"),
        ("add.s32 n, n -n;", "expected `,` or `;`"),
        ("ld.shared:cta.u32 n, [a];", "cannot be a label"),
        ("ret .unii;", "`ret` has no"),
        ("addd.u32 n, n, 1;", "unknown instruction"),
        ("mov.u32 n, 1\nadd.u32 n, n, 1;", "expected `;`"),
        ("call (n), f, (n n);", "expected `)`"),
    ] {
        let error = ptx::parse(&kernel(statement)).unwrap_err().diagnostic;
        assert!(error.message.contains(message), "{statement}\n{error}");
    }
}
