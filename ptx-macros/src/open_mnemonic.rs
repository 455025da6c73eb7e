//! Judges a mnemonic in which some modifiers are variables. It is refused only if no values could make it right.

use std::collections::BTreeSet;

use ptx_ast::tables::{Expr, FieldKind, Form, InstructionInfo, Mismatch, Modifiers, Word, either};
use ptx_ast::{Diagnostic, ISA, Mnemonic, Origin};

pub struct OpenMnemonic {
    pub info: &'static InstructionInfo,
    /// The modifiers after the instruction's name, with `None` for each variable.
    pub words: Vec<Option<Word>>,
}

impl OpenMnemonic {
    /// `written` has each word after the first, and whether it is a variable.
    pub fn read(opcode: &str, written: &[(&str, bool)], operands: usize) -> Result<Self, Box<Diagnostic>> {
        let spell = |words: &[(&str, bool)]| words.iter().fold(opcode.to_owned(), |text, word| text + word.0);
        let refuse = |mismatch| Box::new(Diagnostic::mismatch(Origin::Unknown, mismatch));
        let fail = |code, message| Box::new(Diagnostic::error(code, Origin::Unknown, message));

        let start = spell(&written[..written.iter().take_while(|word| !word.1).count()]);
        let info = ISA.longest_name(&start).map_or_else(|| ISA.mnemonic(&start, &[]).map(|it| it.info), |it| Ok(it.1));
        let info = info.map_err(refuse)?;
        let word = |&(text, is_variable): &(&str, bool)| {
            let found = info.fields.iter().flat_map(|field| field.members()).find(|&&word| ISA.text(word) == text);
            let alone = ISA.mnemonic(info.name, &[text]).err().filter(|it| it.code == Mismatch::UNKNOWN_MODIFIER);
            match (found, alone) {
                _ if is_variable => Ok(None),
                (_, Some(mismatch)) => Err(refuse(mismatch)),
                (Some(&word), _) => Ok(Some(word)),
                (None, None) => Err(fail(Mismatch::UNKNOWN_MODIFIER, format!("`{}` has no `{text}`", info.name))),
            }
        };
        let words = written[info.name.matches('.').count()..].iter().map(word).collect::<Result<_, _>>()?;

        let open = Self { info, words };
        let counts: Vec<_> = open.operand_counts().into_iter().collect();
        let message = match &counts[..] {
            [] => format!("no form has the modifiers of `{}`, whatever its variables are", spell(written)),
            _ if counts.contains(&operands) => return Ok(open),
            _ => {
                let noun = if counts == [1] { "operand" } else { "operands" };
                let counts = either(&counts.iter().map(usize::to_string).collect::<Vec<_>>());
                format!("`{}` takes {counts} {noun}, but has {operands}", spell(written))
            }
        };
        Err(fail(Mismatch::COMBINATION, message))
    }

    /// The numbers of operands of the forms that it may turn out to have.
    fn operand_counts(&self) -> BTreeSet<usize> {
        let mut fixed: Vec<_> = self.words.iter().flatten().copied().collect();
        let (variables, mut counts) = (self.words.len() - fixed.len(), BTreeSet::new());
        fixed.dedup_by(|a, b| a == b && ISA.words[usize::from(a.0)].repeatable);
        for (form, row) in self.info.forms.iter().flat_map(|form| form.rows.iter().map(move |&row| (form, row))) {
            let blank = Mnemonic { isa: &ISA, info: self.info, modifiers: Modifiers::default() };
            for partial in placements(blank, row, &fixed) {
                let missing: Vec<_> = (0..row.len()).filter(|&field| !allows(&partial, row, field)).collect();
                if missing.len() <= variables && missing.iter().all(|&field| is_open(&partial, field)) {
                    counts.extend(counts_of(form, &partial));
                }
            }
        }
        counts
    }
}

fn allows(mnemonic: &Mnemonic, row: &[u8], field: usize) -> bool {
    mnemonic.info.choices[usize::from(row[field])].contains(&mnemonic.modifiers.0[field])
}

/// Whether a variable could fill a field.
fn is_open(mnemonic: &Mnemonic, field: usize) -> bool {
    mnemonic.modifiers.0[field] == 0 && matches!(mnemonic.info.fields[field].kind, FieldKind::Enum(_))
}

/// Each way of putting these modifiers in fields where a row allows them.
fn placements(mnemonic: Mnemonic, row: &[u8], words: &[Word]) -> Vec<Mnemonic> {
    let Some((word, rest)) = words.split_first() else { return vec![mnemonic] };
    let place = |field: usize| {
        let mut longer = mnemonic;
        let position = mnemonic.info.fields[field].members().iter().position(|member| member == word)?;
        longer.modifiers.0[field] = position as u8 + 1;
        allows(&longer, row, field).then_some(longer)
    };
    let free = (0..row.len()).filter(|&field| mnemonic.modifiers.0[field] == 0);
    free.filter_map(place).flat_map(|longer| placements(longer, row, rest)).collect()
}

/// The numbers of operands that a form can have, whatever is put in the open fields.
fn counts_of(form: &Form, partial: &Mnemonic) -> Vec<usize> {
    let fields = || (0..partial.info.fields.len()).filter(|&field| is_open(partial, field));
    let mut is_undecided = false;
    for condition in form.operands.iter().filter_map(|operand| operand.present) {
        condition.walk(&mut |expr| match *expr {
            Expr::Field(field) => is_undecided |= is_open(partial, field.into()),
            Expr::Has(word) => {
                is_undecided |= fields().any(|field| partial.info.fields[field].members().contains(&word))
            }
            _ => {}
        });
    }
    if is_undecided {
        return (form.operands.iter().filter(|operand| operand.group == 0).count()..=form.operands.len()).collect();
    }
    partial.layouts(form.operands).map(|presence| presence.count_ones() as usize).collect()
}
