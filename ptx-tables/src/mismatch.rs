//! Says why a mnemonic matches no form.

use crate::{Expr, Form, Isa, Mnemonic, Rule, Word};

/// Why a mnemonic, or a number of operands, matches no form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The diagnostic code.
    pub code: &'static str,
    /// The cause.
    pub message: String,
    /// The name or modifier at fault, if there is one.
    pub culprit: Option<String>,
    /// A suggestion, or the nearest form.
    pub help: Option<String>,
}

/// The candidate that `text` is most likely a misspelling of. Among equals, the first with the same start wins.
pub fn nearest<'a>(text: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 80;
    let limit = (text.len() / 3).clamp(1, 3);
    let lower = text.get(..LONGEST).map_or_else(|| Some(text.to_ascii_lowercase()), |_| None)?;
    let plausible = candidates.into_iter().filter(|other| other.len().abs_diff(text.len()) <= limit && *other != text);
    let scored = plausible.map(|other| {
        let shared = other.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
        ((strsim::osa_distance(&lower, &other.to_ascii_lowercase()), usize::MAX - shared), other)
    });
    scored.filter(|(score, _)| score.0 <= limit).min_by_key(|(score, _)| *score).map(|(_, other)| other)
}

/// Quotes a user's token for a message, and cuts a long one short.
pub fn quoted(text: &str) -> String {
    let shown: String = text.chars().take_while(|c| !c.is_control()).take(60).collect();
    format!("`{shown}{}`", if shown.len() < text.len() { "..." } else { "" })
}

/// Joins at most eight items: "`a`, `b` or `c`".
pub fn quoted_list(items: &[impl AsRef<str>], conjunction: &str) -> String {
    let quoted: Vec<_> = items.iter().take(8).map(|item| format!("`{}`", item.as_ref())).collect();
    match quoted.split_last() {
        _ if items.len() > quoted.len() => format!("{}, ...", quoted.join(", ")),
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => quoted.concat(),
    }
}

fn show_form(lead: &str, form: &Form) -> Option<String> {
    Some(form.sets.iter().fold(format!("{lead}\n  {}", form.syntax), |text, set| text + "\n  " + set))
}

impl Mismatch {
    /// The code for an opcode that the spec lacks.
    pub const UNKNOWN_OPCODE: &str = "unknown-opcode";
    /// The code for a modifier that the instruction never has.
    pub const UNKNOWN_MODIFIER: &str = "unknown-modifier";
    /// The code for modifiers that no form combines.
    pub const COMBINATION: &str = "bad-modifiers";
    /// The code for too few or too many operands.
    pub const OPERAND_COUNT: &str = "operand-count";

    pub(crate) fn unknown_opcode(isa: &Isa, spelling: &str) -> Self {
        let names = || isa.names.iter().map(|entry| entry.0);
        // Keep the words that some name starts with, and the first that none does.
        let is_in_family = |name: &str, family: &str| name.strip_prefix(family).is_some_and(|r| r.starts_with('.'));
        let is_family = |prefix: &str| names().any(|name| is_in_family(name, prefix));
        let mut prefixes = spelling.match_indices('.').map(|(dot, _)| &spelling[..dot]);
        let name = prefixes.find(|prefix| !is_family(prefix)).unwrap_or(spelling);
        let family = name.rsplit_once('.').map_or(name, |(family, _)| family);
        let help = nearest(name, names()).map(|other| format!("did you mean `{other}`?")).or_else(|| {
            let related: Vec<_> = names().filter(|other| is_in_family(other, family)).collect();
            (!related.is_empty()).then(|| format!("there is {}", quoted_list(&related, "and")))
        });
        let message = format!("unknown instruction {}", quoted(name));
        Self { code: Self::UNKNOWN_OPCODE, message, culprit: Some(name.into()), help }
    }

    pub(crate) fn unknown_modifier(mnemonic: &Mnemonic, text: &str) -> Self {
        let info = mnemonic.info;
        let used = (0..info.fields.len()).flat_map(|field| mnemonic.ever_allowed(field, info.proper_forms()));
        let help = nearest(text, used).map(|other| format!("did you mean `{other}`?"));
        let message = format!("`{}` has no {}", info.name, quoted(text));
        let help = help.or_else(|| show_form("the nearest form is", mnemonic.nearest_row().0));
        Self { code: Self::UNKNOWN_MODIFIER, message, culprit: Some(text.into()), help }
    }

    /// `text` belongs in `field`, the last of its enum, which already has `held`.
    pub(crate) fn surplus(mnemonic: &Mnemonic, text: &str, field: usize, held: Word) -> Self {
        let fields = mnemonic.info.fields;
        let places = fields.iter().filter(|other| other.members() == fields[field].members()).count();
        let held = mnemonic.isa.text(held);
        let message = match places {
            1 if held == text => format!("`{text}` is written twice"),
            1 => format!("`{text}` cannot be combined with `{held}`"),
            _ => format!("`{text}` is one too many: `{}` takes at most {places} of its kind", mnemonic.info.name),
        };
        let help = show_form("the nearest form is", mnemonic.nearest_row().0);
        Self { code: Self::COMBINATION, message, culprit: Some(text.into()), help }
    }

    pub(crate) fn split_name(name: &str, canonical: &str) -> Self {
        let message = format!("`{name}` is one name: nothing may stand between its words");
        Self { code: Self::COMBINATION, message, culprit: None, help: Some(format!("write `{canonical}`")) }
    }

    pub(crate) fn combination(mnemonic: &Mnemonic) -> Self {
        let mut mismatch = Self::clash(mnemonic);
        if let Some((ty, changed)) = mnemonic.with_bit_type() {
            mismatch.help = Some(format!("use `{}`, which has the same size: `{changed}`", mnemonic.isa.text(ty)));
        }
        mismatch
    }

    /// Says what to add, if one more modifier would do.
    fn lacks_one(mnemonic: &Mnemonic) -> Option<Self> {
        let longer = mnemonic.with_one_more();
        let (_, first) = longer.first()?;
        let words: Vec<_> = longer.iter().map(|&(word, _)| mnemonic.isa.text(word)).collect();
        let message = format!("`{mnemonic}` needs {}", quoted_list(&words, "or"));
        let lead = if longer.len() > 1 { "for example, write" } else { "write" };
        Some(Self { code: Self::COMBINATION, message, culprit: None, help: Some(format!("{lead} `{first}`")) })
    }

    fn clash(mnemonic: &Mnemonic) -> Self {
        let mut spelled = mnemonic.info.forms.iter().filter(|form| mnemonic.is_spelled_by(form));
        if let Some((form, rule)) = spelled.find_map(|form| Some((form, mnemonic.broken_rule(form)?))) {
            return Self::broken_rule(mnemonic, form, rule);
        }
        let name = mnemonic.info.name;
        let text = |field| mnemonic.isa.text(mnemonic.field(field));
        let (form, row) = mnemonic.nearest_row();
        let faults = || (0..row.len()).filter(|&field| !mnemonic.row_allows(row, field));
        let help = show_form("the nearest form is", form);

        let Some(fault) = faults().find(|&field| !text(field).is_empty()) else {
            let needs = faults().map(|field| quoted_list(&mnemonic.allowed_in(row, field).collect::<Vec<_>>(), "or"));
            let message = format!("`{mnemonic}` needs {}", needs.collect::<Vec<_>>().join(", and "));
            return Self::lacks_one(mnemonic).unwrap_or(Self { code: Self::COMBINATION, message, culprit: None, help });
        };
        let excludes = |other: usize| {
            !mnemonic.rows().any(|(_, row)| mnemonic.row_allows(row, fault) && mnemonic.row_allows(row, other))
        };
        let culprit = text(fault);
        let (code, message) = if !mnemonic.ever_takes(culprit) {
            (Self::UNKNOWN_MODIFIER, format!("`{name}` has no `{culprit}`"))
        } else if excludes(fault) {
            (Self::COMBINATION, format!("`{name}` does not take `{culprit}` in this position"))
        } else if let Some(other) = (0..row.len()).find(|&other| !text(other).is_empty() && excludes(other)) {
            (Self::COMBINATION, format!("`{culprit}` cannot be combined with `{}` in `{name}`", text(other)))
        } else {
            (Self::COMBINATION, format!("`{culprit}` does not go with the other modifiers of `{mnemonic}`"))
        };
        Self { code, message, culprit: Some(culprit.into()), help }
    }

    /// The instruction is in this form, but `rule` does not hold.
    pub fn broken_rule(mnemonic: &Mnemonic, form: &Form, rule: &Rule) -> Self {
        let mut involved = Vec::new();
        rule.holds.walk(&mut |expr| {
            let word = match *expr {
                Expr::Has(word) if mnemonic.has(word) => word,
                Expr::Field(field) => mnemonic.field(field.into()),
                _ => return,
            };
            let text = mnemonic.isa.text(word);
            if word != Word::NONE && !involved.contains(&text) {
                involved.push(text);
            }
        });
        let message = match (rule.reason, involved.len()) {
            ("", 0 | 1) => format!("`{mnemonic}` breaks the rule `{}`", rule.syntax),
            ("", _) => format!("{} do not go together in `{mnemonic}`", quoted_list(&involved, "and")),
            (reason, _) if rule.guards_against_ptxas => format!("ptxas miscompiles `{mnemonic}`: {reason}"),
            (reason, _) => format!("`{mnemonic}` is not valid: {reason}"),
        };
        let culprit = involved.first().map(|&text| text.into());
        let help = show_form("the form is", form).filter(|_| form.quirk.is_none() && !rule.guards_against_ptxas);
        Self { code: Self::COMBINATION, message, culprit, help }
    }

    /// No form with these modifiers has `found` operands.
    pub fn operand_count(mnemonic: &Mnemonic, found: usize) -> Self {
        let has_proper_form = mnemonic.proper_forms().next().is_some();
        let forms = mnemonic.forms().filter(|form| form.quirk.is_none() || !has_proper_form);
        let layouts = forms.flat_map(|form| mnemonic.layouts(form.operands));
        let mut counts: Vec<_> = layouts.map(u16::count_ones).collect();
        counts.sort_unstable();
        counts.dedup();
        let noun = if counts == [1] { "operand" } else { "operands" };
        let counts = counts.iter().map(u32::to_string).collect::<Vec<_>>().join(" or ");
        let takes_as_many = |other: &Mnemonic| {
            other
                .proper_forms()
                .flat_map(|form| other.layouts(form.operands))
                .any(|it| it.count_ones() as usize == found)
        };
        let longer = mnemonic.with_one_more().into_iter().map(|(_, longer)| longer).find(takes_as_many);
        let form = || mnemonic.proper_forms().next().map(|form| format!("the form is\n  {}", form.syntax));
        let help = longer.map(|longer| format!("`{longer}` takes {found}")).or_else(form);
        let message = format!("`{mnemonic}` takes {counts} {noun}, but has {found}");
        Self { code: Self::OPERAND_COUNT, message, culprit: None, help }
    }
}

impl Mnemonic {
    /// The rows that a message may suggest: none of a quirk.
    fn rows(&self) -> impl Iterator<Item = (&'static Form, &'static [u8])> + use<> {
        self.info.proper_forms().flat_map(|form| form.rows.iter().map(move |&row| (form, row)))
    }

    /// The row that needs the fewest changes. A wrong modifier weighs more than a missing one.
    fn nearest_row(&self) -> (&'static Form, &'static [u8]) {
        let cost = |row: &[u8]| -> usize {
            let faults = (0..row.len()).filter(|&field| !self.row_allows(row, field));
            // What a form requires says more about the writer's intent than what it merely allows.
            let is_required = |field: usize| self.info.fields[field].required;
            faults.map(|field| if self.modifiers.0[field] == 0 { 2 } else { 3 + usize::from(is_required(field)) }).sum()
        };
        self.rows().min_by_key(|(_, row)| cost(row)).expect("the generator refuses an instruction without proper forms")
    }

    fn allowed_in(&self, row: &[u8], field: usize) -> impl Iterator<Item = &'static str> + use<> {
        let (isa, info) = (self.isa, self.info);
        let values = info.choices[usize::from(row[field])].iter().filter(|&&value| value != 0);
        values.map(move |&value| isa.text(info.fields[field].word(value)))
    }

    /// Whether any form has this modifier.
    pub fn ever_takes(&self, text: &str) -> bool {
        (0..self.info.fields.len())
            .flat_map(|field| self.ever_allowed(field, self.info.forms.iter()))
            .any(|other| other == text)
    }

    fn ever_allowed(
        &self,
        field: usize,
        forms: impl Iterator<Item = &'static Form>,
    ) -> impl Iterator<Item = &'static str> {
        let (rows, mut seen) = (forms.flat_map(|form| form.rows), [false; 256]);
        let distinct = rows.filter(move |row| !std::mem::replace(&mut seen[usize::from(row[field])], true));
        distinct.flat_map(move |row| self.allowed_in(row, field))
    }
}
