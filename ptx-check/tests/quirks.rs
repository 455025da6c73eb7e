//! What ptxas takes by accident parses, gets a warning, and is never suggested.

use ptx_ast::{Severity, Version};
use ptx_check::{check, codes};

fn module(instruction: &str) -> ptx_ast::Module {
    let version = Version::new(9, 4);
    let text = format!(".version {version} .target sm_100a .entry k() {{ .reg .b32 r; .reg .pred p; {instruction}; }}");
    ptx_parser::parse(&text).unwrap()
}

#[test]
fn a_quirk_gets_one_warning_with_its_reason() {
    for (quirk, proper, reason) in [
        ("add.rank.s32 r, r, r", "add.s32 r, r, r", "`.rank` does nothing in `add.s32`: it belongs to other"),
        ("abs.pred.s32 r, r", "abs.s32 r, r", "`.pred` does nothing in `abs.s32`"),
        ("testp.f32 p, r", "testp.normal.f32 p, r", "the result is undefined"),
        ("bar.sync.all 0", "bar.sync 0", "belong to `vote`"),
        ("fence.async.sc.gpu", "fence.sc.gpu", "only `fence.proxy.async`"),
        ("atom.shared.exch.b32 r, [r], r, r", "atom.shared.exch.b32 r, [r], r", "only `.cas` has a third source"),
        (
            "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {r, r}, {p}, {r}, {r, r}",
            "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {r, r}, {r}, {r}, {r, r}",
            "a fragment holds no predicates",
        ),
    ] {
        assert_eq!(check(&module(proper)), [], "{proper}");
        let [warning] = &check(&module(quirk))[..] else { panic!("`{quirk}` should have one warning") };
        assert_eq!((warning.severity, warning.code), (Severity::Warning, codes::QUIRK), "{quirk}");
        assert!(warning.message.contains(reason), "{}", warning.message);
    }
}

#[test]
fn a_quirk_that_the_struct_does_not_show_still_prints() {
    for text in ["testp.f32 \tp, r", "bar.sync.all \t0"] {
        assert_eq!(ptx_unparser::to_text(&ptx_parser::parse_instruction(text).unwrap()), text);
    }
}

#[test]
fn no_message_suggests_a_quirk() {
    for text in ["bar.sync.alll 0", "bar.sync.global 0", "fence.asyn.sc.gpu", "add.rnk.s32 r, r, r"] {
        let help = ptx_parser::parse_instruction(text).unwrap_err().diagnostic.help.unwrap_or_default();
        assert!([".all", ".any", ".async", ".rank"].iter().all(|quirk| !help.contains(quirk)), "{text}: {help}");
    }
}
