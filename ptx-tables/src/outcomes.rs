//! What a condition can come to within one form, before the modifiers are known.

use crate::{Expr, Form, InstructionInfo, Isa, Mnemonic, Modifiers, Stage};

impl Form {
    /// Whether some spelling of the form makes a condition come out as `outcome`. One that reads more than modifiers
    /// can come out either way.
    pub fn may_give(&self, isa: &'static Isa, info: &'static InstructionInfo, condition: &Expr, outcome: bool) -> bool {
        let (fields, mut is_open) = (condition.fields(info), condition.stage() != Stage::Modifiers);
        condition.walk(&mut |term| is_open |= matches!(term, Expr::Lacks(_)));
        let gives = |modifiers| Mnemonic { isa, info, modifiers }.holds(Some(condition), &()) == outcome;
        is_open || self.rows.iter().any(|row| any_choice(info, row, &fields, Modifiers::default(), &gives))
    }
}

impl Expr {
    /// The indices of the modifier fields that its value can depend on, in order.
    pub fn fields(&self, info: &InstructionInfo) -> Vec<usize> {
        let (all, mut fields) = (0..info.fields.len(), Vec::new());
        self.walk(&mut |term| match term {
            Expr::Field(field) => fields.push(usize::from(*field)),
            Expr::Has(word) => fields.extend(all.clone().filter(|&it| info.fields[it].members().contains(word))),
            Expr::Lacks(_) => fields.extend(all.clone()),
            _ => {}
        });
        fields.sort_unstable();
        fields.dedup();
        fields
    }
}

/// Tries each value that a row allows in each of the fields.
fn any_choice(
    info: &InstructionInfo,
    row: &[u8],
    fields: &[usize],
    mut modifiers: Modifiers,
    test: &dyn Fn(Modifiers) -> bool,
) -> bool {
    let Some((&field, rest)) = fields.split_first() else { return test(modifiers) };
    info.choices[usize::from(row[field])].iter().any(|&value| {
        modifiers.0[field] = value;
        any_choice(info, row, rest, modifiers, test)
    })
}
