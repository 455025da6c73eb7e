//! What other languages call the members of the library's enums and flags.

use std::fmt::Debug;

use heck::ToSnakeCase;
use ptx::ast::Role;

/// The name of a variant without data, such as `shared_cluster`.
pub fn variant_name(variant: impl Debug) -> String {
    format!("{variant:?}").to_snake_case()
}

/// `in`, `out` or `inout`.
pub fn role_name(role: Role) -> &'static str {
    match role {
        Role::In => "in",
        Role::Out => "out",
        Role::InOut => "inout",
    }
}

/// The names from `iter_names` of some flags, such as `reads_carry`.
pub fn flag_names<Flag>(flags: impl Iterator<Item = (&'static str, Flag)>) -> Vec<String> {
    flags.map(|(name, _)| name.to_ascii_lowercase()).collect()
}
