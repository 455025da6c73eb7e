//! The text of generated rustdoc. Quirks stay out of it.

use ptx_tables::{Describer, Field, FieldKind, InstructionInfo, Isa, either};

/// A summary stays text in rustdoc: it cannot open a link, a tag or a code block.
pub(super) fn summary(text: &str, default: &str) -> String {
    let text = if text.is_empty() { default } else { text }.trim().replace("```", "`").replace("~~~", "~");
    // rustc refuses a carriage return or a change of text direction in a comment.
    let text =
        text.replace(|c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), " ");
    let escape = |prose: &str| prose.replace('[', "\\[").replace('<', "\\<");
    let pieces =
        text.split('`').enumerate().map(|(index, piece)| if index % 2 == 0 { escape(piece) } else { piece.into() });
    pieces.collect::<Vec<String>>().join("`")
}

pub(super) fn syntax(info: &InstructionInfo) -> String {
    let mut lines: Vec<&str> = Vec::new();
    let forms: Vec<_> = info.proper_forms().collect();
    for (index, form) in forms.iter().enumerate() {
        lines.push(form.syntax);
        // As in the manual, a set stands after the last of the consecutive forms that use it.
        let next = forms.get(index + 1).map_or(&[][..], |next| next.sets);
        let ended = form.sets.iter().filter(|set| !next.contains(set));
        lines.extend(ended);
    }
    let indented = lines.iter().map(|line| if line.contains('=') { format!("    {line}") } else { (*line).into() });
    format!("```text\n{}\n```", indented.collect::<Vec<String>>().join("\n"))
}

pub(super) fn modifier(isa: &Isa, info: &InstructionInfo, index: usize, field: &Field) -> String {
    const SHOWN: usize = 16;
    let rows = || info.proper_forms().flat_map(|form| form.rows);
    let is_used = |value: &u8| rows().any(|row| info.choices[usize::from(row[index])].contains(value));
    let used =
        (1..=field.members().len() as u8).filter(is_used).map(|value| format!("`{}`", isa.text(field.word(value))));
    let used: Vec<_> = used.take(SHOWN + 1).collect();
    let members = if used.len() > SHOWN { format!("{}, ...", used[..SHOWN].join(", ")) } else { either(&used) };
    match field.kind {
        FieldKind::Flag(_) => format!("Whether the instruction has {members}."),
        FieldKind::Enum(choice) => format!("{} Takes {members}.", summary(choice.summary, "")).trim().to_owned(),
    }
}

pub(super) fn operand(isa: &'static Isa, info: &'static InstructionInfo, index: usize) -> String {
    let forms: Vec<_> = info.proper_forms().collect();
    let paragraphs = Describer { isa, info, forms: &forms, mnemonic: None }.field(index);
    let paragraphs: Vec<_> = paragraphs.iter().map(|text| summary(text, "")).collect();
    if paragraphs.is_empty() { "An operand that no form of the ISA has.".into() } else { paragraphs.join("\n\n") }
}
