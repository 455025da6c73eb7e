//! The names and the order of spec files never matter.

use ptx_codegen::{Output, Source, api, load, load_extended};
use ptx_tables::Isa;

use crate::{spec, vocabulary};

/// Files that compete with each other and with the spec for fields, names and members.
const ADDITIONS: [&str; 9] = [
    "@instruction atom;\natom.twice.add.u32 d, [a], b;",
    "@instruction ld \"Loads again.\";\nld.again.b32 r, [p];",
    "@enum Turn turn \"\" = { .rn, .rz, .rm, .rp, .rq };\n@type .q8 bits 8;",
    "@type .q4 bits 4;\n@version 19.0;\n@target sm_990 19.0;",
    "frob.mode d, a;\n.mode = { .near, .far };",
    "frob.mode p, b;\n.mode = { .here, .gone };",
    "@instruction knob.up;\nknob.up x, y;",
    "@instruction knob.up \"Turns.\";\nknob.up.fast d, a;",
    "knob.down d;",
];

fn shuffled(texts: impl IntoIterator<Item = &'static str>, seed: u64) -> Vec<Source> {
    let mut texts: Vec<_> = texts.into_iter().collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut texts);
    texts.into_iter().enumerate().map(|(index, text)| Source::new(format!("{index:03}.ptxspec"), text)).collect()
}

fn code(isa: &'static Isa) -> String {
    Output::ALL.map(|output| output.tokens(isa).to_string()).concat()
}

#[test]
fn a_shuffled_spec_generates_the_same_code() {
    let texts = || spec().into_iter().map(|source| source.text);
    let original = load(spec()).unwrap();
    assert_eq!(api::listing(load(shuffled(texts(), 1)).unwrap()), api::listing(original));

    let grown = |seed| load(shuffled(texts().chain(ADDITIONS), seed)).unwrap();
    let first = grown(2);
    assert_eq!(api::removed(original, first), []);
    assert!(api::listing(first).contains("struct KnobUp { boxed, new(d, a), fast: bool }"));
    let expected = code(first);
    (3..6).for_each(|seed| assert!(code(grown(seed)) == expected, "seed {seed}"));
}

#[test]
fn shuffled_extra_files_generate_the_same_code() {
    let extended = |seed| code(load_extended(vocabulary(), shuffled(ADDITIONS, seed)).unwrap());
    let expected = extended(0);
    (1..10).for_each(|seed| assert!(extended(seed) == expected, "seed {seed}"));
}

#[test]
fn a_snippet_adapts_to_the_entry_that_describes_its_instruction() {
    let snippet = "@instruction put;\nput.twice.u32 [a], b;\nput.thrice.u32 [a], b;\nput.again.u32 [a], b;\n";
    let entry = "@instruction put \"Puts.\";\nput.u32 [address], value;\n";
    for files in [vec![snippet.to_owned(), entry.to_owned()], vec![format!("{snippet}{entry}")]] {
        let isa = load(vocabulary().into_iter().chain(files.into_iter().map(|text| Source::new("file", text))));
        assert!(api::listing(isa.unwrap()).contains("new(ty: Type, address, value)"));
    }
}
