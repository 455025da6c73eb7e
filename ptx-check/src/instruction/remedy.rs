//! Says what to write in place of an instruction that the module's version no longer has.

use ptx_ast::tables::{Fact, Facts, Form, TargetInfo, Word, quoted_list};
use ptx_ast::{Diagnostic, ISA, Mnemonic, Version};

use crate::support::Header;

/// Rewords the `refusal` of an instruction with this many operands, if one modifier more or less would do.
#[cold]
pub(super) fn reword(refusal: &mut Diagnostic, mnemonic: &Mnemonic, operands: usize, header: Header) {
    let admitted = |changes: Vec<(Word, Mnemonic)>| {
        let with_form = |(word, other): (Word, Mnemonic)| {
            let form = other.proper_forms().find(|form| admits(&other, form, header))?;
            Some((ISA.text(word), other, form))
        };
        changes.into_iter().filter_map(with_form).collect::<Vec<_>>()
    };
    let (longer, shorter) = (admitted(mnemonic.with_one_more()), admitted(mnemonic.with_one_less()));
    let Some(&(word, other, form)) = longer.first().or(shorter.first()) else { return };
    let place = format!("with `.version` {} on {}", header.version, header.target.name);
    refusal.message = if longer.is_empty() {
        refusal.focus = Some(word.into());
        format!("`{mnemonic}` cannot have `{word}` {place}")
    } else {
        let words: Vec<_> = longer.iter().map(|&(word, ..)| word).collect();
        format!("`{mnemonic}` needs {} {place}", quoted_list(&words, "or"))
    };
    let fewest = other.layouts(form.operands).next().unwrap_or_default();
    let required = form.operands.iter().filter(|operand| fewest >> operand.field & 1 != 0);
    let added: Vec<_> = required.skip(operands).map(|operand| operand.name).collect();
    let lead = if longer.len() > 1 { "for example, write" } else { "write" };
    refusal.help = Some(match added[..] {
        [] => format!("{lead} `{other}`"),
        _ => format!("{lead} `{other}`, and add {} to the operands", quoted_list(&added, "and")),
    });
}

fn admits(mnemonic: &Mnemonic, form: &Form, header: Header) -> bool {
    form.gates.iter().all(|&gate| header.passes(&[gate]) || !mnemonic.holds(gate.when, &HeaderAlone(header)))
}

struct HeaderAlone(Header);

impl Facts for HeaderAlone {
    fn header(&self) -> Option<(Version, &TargetInfo)> {
        Some((self.0.version, self.0.target))
    }

    fn operand(&self, _: Fact, _: &str) -> i64 {
        0
    }
}
