//! What each name means where it stands.
//!
//! [`walk`] goes through a module's statements, and gives a [`Place`] at each: what the names there are declared as,
//! and where in the source the statement came from. [`Scopes`] is the resolver behind it, and behind the checker, the
//! analyses and the builder.
//!
//! ```
//! use ptx_ast::{Type, names};
//!
//! let module = ptx_parser::parse(".entry k() { .reg .b32 a; { .reg .f64 a; .loc 1 7 2 neg.f64 a, a; } }")?;
//! let mut seen = Vec::new();
//! names::walk(&module, |place| {
//!     for (name, symbol) in place.uses() {
//!         let ty = symbol.and_then(|symbol| symbol.as_register()).map(|register| register.ty);
//!         seen.push((name.as_str(), ty, place.position().map(|position| position.line)));
//!     }
//! });
//! assert_eq!(seen, [("a", Some(Type::F64), Some(7)); 2]);
//! # Ok::<(), ptx_parser::ParseError>(())
//! ```

mod declare;
mod occurrences;
mod scopes;
mod shortcuts;
mod stem;
mod symbol;
mod table;
mod walk;

pub use occurrences::{Observer, Occurrence, resolve_item};
pub use scopes::{Duplicate, Scopes, special_register};
pub use stem::split_member;
pub use symbol::{Binding, Symbol, SymbolId, SymbolKind, VariableInfo, VariableRole};
pub use walk::{Place, walk, walk_function};
