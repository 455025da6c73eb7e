//! What users' code can depend on, as a list that two specs can be compared by.

use std::fmt;

use ptx_tables::{FieldKind, FieldQuirk, Isa};

/// One fact about a generated type. A program that compiles with one spec compiles with any that keeps all its facts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApiItem {
    /// The type, such as `struct Ld` or `enum Scope`.
    pub owner: String,
    /// A variant, a field, the constructor, or how `Instruction` holds the struct.
    pub member: String,
}

impl fmt::Display for ApiItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.owner, self.member)
    }
}

/// Every fact about the generated types.
pub fn items(isa: &Isa) -> Vec<ApiItem> {
    let mut enums = isa.enums.to_vec();
    enums.sort_by_key(|info| info.name);
    let mut items = Vec::new();
    for info in enums {
        let variants = info.variants.iter().map(|&name| name.to_owned());
        items.extend(variants.map(|member| ApiItem { owner: format!("enum {}", info.name), member }));
    }
    for info in isa.instructions {
        let (mut arguments, mut members) = (Vec::new(), Vec::new());
        let modifiers =
            info.fields.iter().filter(|field| field.quirk != Some(FieldQuirk::Extra)).map(|field| match field.kind {
                FieldKind::Flag(word) if field.required => (format!("always {}", isa.text(word)), false),
                FieldKind::Flag(_) => (format!("{}: bool", field.name), false),
                FieldKind::Enum(choice) if field.required => (format!("{}: {}", field.name, choice.name), true),
                FieldKind::Enum(choice) => (format!("{}?: {}", field.name, choice.name), false),
            });
        let operands = info.operands.iter().map(|field| match (field.required, field.boxed) {
            (true, _) => (field.name.into(), true),
            (false, false) => (format!("{}?", field.name), false),
            (false, true) => (format!("{}?: Box", field.name), false),
        });
        for (text, required) in modifiers.chain(operands) {
            if required { &mut arguments } else { &mut members }.push(text);
        }
        let heading = [if info.inline { "inline" } else { "boxed" }.into(), format!("new({})", arguments.join(", "))];
        let owner = format!("struct {}", info.type_name);
        items.extend(heading.into_iter().chain(members).map(|member| ApiItem { owner: owner.clone(), member }));
    }
    items
}

/// The whole API, with one line for each type.
pub fn listing(isa: &Isa) -> String {
    let line = |items: &[ApiItem]| {
        let members: Vec<_> = items.iter().map(|item| &*item.member).collect();
        format!("{} {{ {} }}\n", items[0].owner, members.join(", "))
    };
    items(isa).chunk_by(|a, b| a.owner == b.owner).map(line).collect()
}

/// The facts of `old` that `new` lacks: what would break a user's code.
pub fn removed(old: &Isa, new: &Isa) -> Vec<ApiItem> {
    let kept: std::collections::HashSet<_> = items(new).into_iter().collect();
    items(old).into_iter().filter(|item| !kept.contains(item)).collect()
}
