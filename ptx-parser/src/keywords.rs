//! The words with a dot that are keywords to ptxas, and so cannot name a section.

use ptx_ast::ISA;

/// The directives that start neither an item nor a common statement.
const DIRECTIVES: &str = ".abi_preserve .abi_preserve_control .blocksareclusters .branchtargets .callprototype \
    .calltargets .code_block .explicitcluster .language .loc_intermediate .local_maxnreg .managed .maxclusterrank \
    .maxnctapersm .maxnreg .maxntid .metadata .metadata_domain .metadata_index .metadata_label .minnctapersm \
    .minperctamemory .noreturn .ptr .reqnctapercluster .reqntid .unified";

/// The modifiers that ptxas reads as plain words.
const PLAIN_MODIFIERS: &str = ".a .arrive .ashift .async .b .b1 .b2 .b4 .b4x16_p64 .b6x16_p32 .b8x16 .base \
    .block_scale .c .commit_group .cond .cp_mask .e2m1 .e2m1p4x4 .e2m3 .e3m2 .expect_tx .fabric .full .g \
    .get_first_ctaid .grad .im2col .im2col_no_offs .is_canceled .l .launch_dependents .level .mask .oob .p .parity \
    .pzo .r .read .red .s8x4 .sreg .tf32 .tile .to .u8x4 .ue4m3 .ue5m3x2 .ue8m0 .v8 .wait .warpx4 .wide .xorsign";

pub(crate) fn is_keyword(word: &str) -> bool {
    let is_in = |list: &str| list.split(' ').any(|listed| listed == word);
    // `.version` is a token only together with its number.
    crate::recovery::starts_item(word) && word != ".version"
        || crate::statement::DIRECTIVES.contains(&word)
        || is_in(DIRECTIVES)
        || ISA.word(word).is_some() && !is_in(PLAIN_MODIFIERS)
}
