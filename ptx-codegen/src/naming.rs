//! How the spec's words become Rust names.

use heck::ToSnakeCase;

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|piece| !piece.is_empty())
}

/// `tcgen05.ld` gives `Tcgen05Ld`, and `.L2::128B` gives `L2_128B`.
pub(crate) fn type_name(text: &str) -> String {
    let mut name = String::new();
    for piece in pieces(text) {
        let is_digit = |c: char| c.is_ascii_digit();
        if name.ends_with(is_digit) && piece.starts_with(is_digit) {
            name.push('_');
        }
        name += &piece[..1].to_ascii_uppercase();
        name += &piece[1..];
    }
    name
}

/// A variant cannot start with a digit, so it borrows the last word of its enum: `Geometry::Geometry2d`.
pub(crate) fn variant_name(enum_name: &str, word: &str) -> String {
    let name = type_name(word);
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) && name != "Self" {
        return name;
    }
    format!("{}{name}", &enum_name[enum_name.rfind(|c: char| c.is_ascii_uppercase()).unwrap_or(0)..])
}

/// The field for an operand or a set: `cp-size` gives `cp_size`, and `.CmpOp` gives `cmp_op`.
pub(crate) fn field_name(text: &str) -> String {
    match text.to_snake_case() {
        name if name == "type" => "ty".into(),
        name if !name.starts_with(|c: char| c.is_ascii_alphabetic()) => format!("is_{name}"),
        // `new` would clash with the constructor, and syn does not know that `gen` is reserved.
        name if matches!(&*name, "new" | "gen") || syn::parse_str::<syn::Ident>(&name).is_err() => name + "_",
        name => name,
    }
}

/// The field for a single modifier: `.NaN` gives `nan`, and `.L2::cache_hint` gives `l2_cache_hint`.
pub(crate) fn flag_name(word: &str) -> String {
    field_name(&word.to_ascii_lowercase())
}

/// Whether a generated type may have this name. Generated code itself uses the excluded ones.
pub(crate) fn is_type_name(name: &str) -> bool {
    const TAKEN: [&str; 9] = ["ALL", "Self", "Option", "Some", "None", "Box", "Into", "From", "Operand"];
    name.starts_with(|c: char| c.is_ascii_uppercase()) && !TAKEN.contains(&name)
}
