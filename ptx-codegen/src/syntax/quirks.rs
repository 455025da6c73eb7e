//! Turns `@quirk` annotations into forms.

use super::{Annotation, Entry, Form};

/// Marks the forms that are quirks as a whole, and adds a marked copy of each form that a quirk gives more modifiers.
pub(super) fn apply(entry: &mut Entry) {
    for block in &mut entry.blocks {
        let written = block.forms.len();
        for (_, annotation) in entry.head.annotations.iter().chain(&block.scope.annotations) {
            let Annotation::Quirk { modifiers, reason } = annotation else { continue };
            let quirk = Some(*reason);
            if modifiers.is_empty() {
                block.forms.iter_mut().for_each(|form| form.quirk = quirk);
                continue;
            }
            let longer =
                |form: &Form| Form { elements: [&form.elements[..], modifiers].concat(), quirk, ..form.clone() };
            block.forms.extend(block.forms[..written].iter().map(longer).collect::<Vec<_>>());
        }
    }
}
