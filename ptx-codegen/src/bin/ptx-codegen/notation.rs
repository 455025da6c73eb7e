//! Writes forms in the spec's notation.

use ptx_codegen::Slot;

/// The operands of a form that is on one line, with the space before them and without the `;`.
pub fn operands_of(form: &str) -> &str {
    let form = form.trim_end_matches([';', ' ']);
    let form = form.split_once(' ').filter(|_| form.starts_with('@')).map_or(form, |(_guard, rest)| rest);
    let mut depth = 0;
    let start = form.char_indices().find(|&(at, c)| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ' ' && depth == 0 && !form[at..].trim_start_matches([' ', '{']).starts_with('.')
    });
    start.map_or("", |(at, _)| &form[at..])
}

/// A form, and the definitions of the sets that it names.
pub fn form(opcode: &str, slots: &[Slot], operands: &str) -> (String, Vec<String>) {
    let (mut line, mut sets) = (opcode.to_owned(), Vec::new());
    for slot in slots {
        let namesakes = || slots.iter().filter(|other| other.set == slot.set);
        let name = slot.set.filter(|_| slot.words.len() > 1 && namesakes().all(|other| other.words == slot.words));
        let definition = name.map(|name| format!(".{name} = {{ {} }};", slot.words.join(", ")));
        sets.extend(definition.filter(|definition| !sets.contains(definition)));
        let words = name.map_or_else(|| slot.words.join(","), |name| format!(".{name}"));
        line += &match (slot.optional, words.contains(',')) {
            (true, _) => format!("{{{words}}}"),
            (false, true) => format!(".{{{}}}", words.replace('.', "")),
            (false, false) => words,
        };
    }
    (format!("{line}{operands};"), sets)
}

/// "`a`, `b`".
pub fn quoted(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}
