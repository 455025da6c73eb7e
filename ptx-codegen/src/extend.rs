//! Adds a user's files to a spec, and refuses those that would change what it already generates.

use ptx_tables::{Form, InstructionInfo, Isa, Mnemonic, Modifiers};

use crate::file_order::parse_in_order;
use crate::syntax::{self, Text};
use crate::{Source, SpecError, api, resolve};

/// Resolves `base` together with `extra`, which may only add to the generated API.
///
/// # Errors
/// A fault in a file, or the first extra file that changes an existing name or type.
pub fn load_extended(base: Vec<Source>, extra: Vec<Source>) -> Result<&'static Isa, SpecError> {
    // All of `base` goes first, so that it keeps its names.
    let ((base, mut files), (extra, extra_files)) = (parse_in_order(base)?, parse_in_order(extra)?);
    files.extend(extra_files);
    let with = |count: usize| resolve(&files[..base.len() + count]);
    let extended = with(extra.len())?;
    if extra.is_empty() {
        return Ok(extended);
    }
    let original = with(0)?;
    refuse_captures(original, extended, &extra)?;
    if api::removed(original, extended).is_empty() {
        return Ok(extended);
    }

    let counts: Vec<_> = (1..extra.len()).collect();
    let harmless = counts.partition_point(|&n| !with(n).is_ok_and(|isa| !api::removed(original, isa).is_empty()));
    Err(blame(original, with(harmless + 1)?, extra[harmless]))
}

/// A new name such as `ld.global` would take instructions away from the struct that parses them today.
fn refuse_captures(original: &'static Isa, extended: &Isa, extra: &[Source]) -> Result<(), SpecError> {
    for &(name, _) in extended.names.iter().filter(|(name, _)| original.instruction(name).is_none()) {
        let Some((_, info)) = original.longest_name(name) else { continue };
        let blank = Mnemonic { isa: original, info, modifiers: Modifiers::default() };
        if name[info.name.len() + 1..].split('.').all(|word| blank.ever_takes(&format!(".{word}"))) {
            let found = extra.iter().find_map(|&source| Some((source, source.text.find(name)?)));
            let place = found.map(|(source, start)| Text { source, start, end: start + name.len() });
            let message = format!("`{name}` cannot become a name: it is `{}` with modifiers", info.name);
            return Err(SpecError { message, place });
        }
    }
    Ok(())
}

/// The error for `source`, which turns `original` into `changed`.
fn blame(original: &Isa, changed: &Isa, source: Source) -> SpecError {
    let lost = api::removed(original, changed);
    let owner = lost.first().map_or("", |item| &item.owner);
    let members = lost.iter().filter(|item| item.owner == owner).map(|item| format!("`{}`", item.member));
    let members = members.collect::<Vec<_>>().join(" and ");
    let mut message = format!("an extra spec may only add to the API, but this changes {members} of `{owner}`");

    let file = syntax::parse(source).unwrap_or_default();
    let old = original.instructions.iter().find(|info| owner == format!("struct {}", info.type_name));
    let pair = old.and_then(|old| Some((old, changed.instruction(old.name)?)));
    let culprit = pair.and_then(|(old, new)| {
        let (form, lacked) = new.forms.iter().find_map(|form| Some((form, lacked_field(old, new, form)?)))?;
        message += &format!(
            ": every other form has `{lacked}`. For a struct of its own, put `@instruction {}.WORD;` before the form",
            old.name
        );
        let modifiers = &form.syntax[form.syntax.find(['.', '{', ' ', ';'])?..form.syntax.len() - 1];
        file.forms().find(|written| written.text.tidy().contains(modifiers))
    });
    let related = || file.forms().find(|form| old.is_some_and(|old| form.text.starts_with(old.name)));
    let form = culprit.or_else(related).or_else(|| file.forms().next());
    form.map_or(Text { source, start: 0, end: 0 }, |form| form.text).error(message)
}

/// A field that every form of `old` has, and that this form of `new` can do without.
fn lacked_field(old: &InstructionInfo, new: &InstructionInfo, form: &Form) -> Option<&'static str> {
    let may_lack_modifier = |name: &&str| {
        let index = new.fields.iter().position(|field| field.name == *name);
        index.is_some_and(|index| form.rows.iter().any(|row| new.choices[usize::from(row[index])].contains(&0)))
    };
    let may_lack_operand = |name: &&str| {
        !form
            .operands
            .iter()
            .any(|operand| operand.group == 0 && new.operands[usize::from(operand.field)].name == *name)
    };
    let modifier = old.fields.iter().filter(|field| field.required).map(|field| field.name).find(may_lack_modifier);
    modifier
        .or_else(|| old.operands.iter().filter(|field| field.required).map(|field| field.name).find(may_lack_operand))
}
