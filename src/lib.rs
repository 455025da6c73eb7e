//! Parse, print, check, build and rewrite NVIDIA PTX, with a typed struct for every instruction.
//!
//! ```
//! use ptx::ast::{Instruction, StateSpace};
//!
//! let module = ptx::parse(".version 8.0 .target sm_80 .entry k() { ld.u32.global %r1,[%rd1]; }")?;
//! let body = module.functions().next().and_then(|kernel| kernel.body.as_ref()).unwrap();
//! let Some(Instruction::Ld(ld)) = body[0].instruction() else { unreachable!() };
//! assert_eq!(ld.space, Some(StateSpace::Global));
//! assert!(ptx::print(&module).contains("\tld.global.u32 \t%r1, [%rd1];\n"));
//! # Ok::<(), ptx::ParseError>(())
//! ```
//!
//! The features `check`, `analysis` and `emit` are on by default. Without them, what is left parses and prints, and
//! says what instructions and names mean. The feature `macros` adds `ptx!` to the builder, `serde` makes the tree
//! serializable, and `binaries` reads PTX out of fatbins, object files and libraries.

#[cfg(feature = "macros")]
mod macros;

#[cfg(feature = "analysis")]
pub use ptx_analysis::lint;
pub use ptx_ast::{
    Diagnostic, Inspect, Instruction, Module, Report, Severity, Version, codes, instructions, meaning, modifiers, names,
};
#[cfg(feature = "binaries")]
pub use ptx_binaries::{self as binaries, unpack};
#[cfg(feature = "check")]
pub use ptx_check::{self as checker, Checker, NewVersion, Retarget, check, check_text, requires, retarget};
#[cfg(feature = "emit")]
pub use ptx_emit as emit;
#[cfg(feature = "macros")]
#[doc(hidden)]
pub use ptx_macros::expand as __expand;
pub use ptx_parser::{
    self as parser, ParseError, items, parse, parse_instruction, parse_operand, parse_recovering, parse_statement,
};
pub use ptx_unparser::{self as unparser, print, to_text, to_tokens};

#[cfg(all(feature = "analysis", feature = "check"))]
mod link;
#[cfg(all(feature = "analysis", feature = "check"))]
pub use {link::*, ptx_analysis::LinkError};

/// The syntax tree, its lexer, and the types and tables generated from the spec.
pub mod ast {
    pub use ptx_ast::*;

    // These take the place of the modules that only this project's own crates may use.
    #[allow(hidden_glob_reexports, reason = "hiding is the purpose")]
    mod glue {}
    #[allow(hidden_glob_reexports, reason = "hiding is the purpose")]
    mod layout {}
    #[allow(hidden_glob_reexports, reason = "hiding is the purpose")]
    mod reach {}
}

/// Data flow, graphs, editing, renaming, kernel signatures, and operations on whole modules.
#[cfg(feature = "analysis")]
pub mod analysis {
    pub use ptx_analysis::*;
    #[cfg(feature = "emit")]
    pub use ptx_emit::edit_with_builder;
}

/// The examples in the manual run as doctests.
#[cfg(all(doctest, feature = "emit"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;

    #[doc = include_str!("../docs/parsing.md")]
    struct Parsing;

    #[doc = include_str!("../docs/meaning.md")]
    struct Meaning;

    #[doc = include_str!("../docs/checking.md")]
    struct Checking;

    #[doc = include_str!("../docs/linting.md")]
    struct Linting;

    #[doc = include_str!("../docs/emitting.md")]
    struct Emitting;

    #[doc = include_str!("../docs/operations.md")]
    struct Operations;

    #[doc = include_str!("../docs/templates.md")]
    struct Templates;

    #[doc = include_str!("../docs/rewriting.md")]
    struct Rewriting;

    #[doc = include_str!("../docs/modules.md")]
    struct Modules;

    #[cfg(feature = "binaries")]
    #[doc = include_str!("../docs/binaries.md")]
    struct Binaries;
}
