//! What the built-in spec generates.

use ptx_codegen::{Output, Source, api, emit, load};

use crate::{spec, vocabulary};

#[test]
fn code_and_api() {
    let isa = load(spec()).unwrap();
    for name in ["min", "tcgen05.ld"] {
        let code = emit::pretty(emit::instruction(isa, isa.instruction(name).unwrap()));
        insta::assert_snapshot!(name.replace('.', "_"), code);
    }
    insta::assert_snapshot!("api", api::listing(isa));
}

#[test]
fn examples_in_the_docs_resolve() {
    for page in ["spec-language.md", "upgrading.md"] {
        let text = std::fs::read_to_string(format!("{}/../docs/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let examples: Vec<_> = text.split("```ptxspec").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(!examples.is_empty(), "{page} has no example");
        for example in examples {
            let isa = load(vocabulary().into_iter().chain([Source::new(page, example)]));
            assert!(!isa.unwrap_or_else(|error| panic!("{error}")).instructions.is_empty());
        }
    }
}

/// Whatever a damaged file resolves to must be Rust, and anything else an error that renders.
#[test]
fn damaged_files_give_code_or_an_error() {
    const SEED: &str = r#"
        @version 1.0, 7.8; @target sm_90 7.8; @type .b32 bits 32 registers(.b32); @enum Vector vector "é" = { .v2, .v4 };
        @instruction fetch as Fetch "Loads `a` <b> [c]."; @names fetch.lo; @field half: Half = { .lo, .hi };
        @let size = bits(ty) * max(number(vector), 1); @d: out ty len(number(vector)); @c: values(0..3) if(.hi);
        op.{lo,hi}{.vec}{.x::{a, b}}.size.type d[|p], [a, {b,} e]{, c}, {-}f{.sel}, {x, y}, (list), _, 4;
        op = { fetch }; .size = { .n<8..16/8> }; .vec = { .v2, .v4* } .type = { .b32 }; .sel = { .h[0-3] };
        @require size in { 32, 64 } ? !has(p) : version >= 7.8 "why"; @since 7.8 sm_90 if .v4; @effects load;
        @special %pm<4> .b32 "A counter."; @feature thing "A thing"; @removed 7.8;"#;
    const PIECES: [&str; 16] =
        ["_", "self", "Self", "type", ".", "{", "}", ",", ";", "0", "99999999999", "::", "none", "\r", "\u{202e}", "é"];
    load([Source::new("seed", SEED)]).unwrap();

    let is_boundary = |a: char, b: char| !(a.is_alphanumeric() && b.is_alphanumeric());
    let chars: Vec<_> = SEED.chars().collect();
    let tokens: Vec<String> = chars.chunk_by(|&a, &b| !is_boundary(a, b)).map(String::from_iter).collect();
    let (mut rng, mut resolved) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..500 {
        let mut damaged: Vec<_> = tokens.iter().map(String::as_str).collect();
        damaged[rng.usize(..tokens.len())] = match rng.u8(..3) {
            0 => "",
            1 => &tokens[rng.usize(..tokens.len())],
            _ => PIECES[rng.usize(..PIECES.len())],
        };
        match load([Source::new("damaged", damaged.concat())]) {
            Ok(isa) => {
                let code = Output::ALL.map(|output| emit::pretty(output.tokens(isa))).concat();
                assert!(!code.contains(['\r', '\u{202e}']), "{}", damaged.concat());
                resolved += 1;
            }
            Err(error) => assert!(error.to_string().starts_with("error")),
        }
    }
    assert!(resolved > 50, "only {resolved} damaged files resolved");
}
