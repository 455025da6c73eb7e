//! The mistakes that a builder collects.

use std::fmt;
use std::panic::Location;

use ptx_ast::tables::Word;
use ptx_ast::{Diagnostic, ISA, Mnemonic, Name, Origin, Type};
use ptx_check::codes;

use crate::{Reg, Value};

/// The line of Rust that called the builder.
pub(crate) type Caller = &'static Location<'static>;

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// Why [`ModuleBuilder::finish`](crate::ModuleBuilder::finish) gave no module.
///
/// `Debug` prints the same as `Display`, so that `unwrap` and a `main` that returns it are readable.
#[derive(Clone, PartialEq, Eq)]
pub struct BuildError(pub(crate) Vec<Diagnostic>);

impl BuildError {
    /// The errors: first the builder's own, in the order of the calls, and then the checker's.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut errors = self.0.iter().enumerate();
        errors.try_for_each(|(index, error)| write!(f, "{}{error}", if index == 0 { "" } else { "\n\n" }))
    }
}

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for BuildError {}

/// A mistake that has no place yet. The box keeps results small.
#[derive(Debug)]
pub(crate) struct Fault(Box<Parts>);

#[derive(Debug)]
struct Parts {
    diagnostic: Diagnostic,
    /// The register that is at fault.
    subject: Option<Reg>,
}

impl Fault {
    #[cold]
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Diagnostic::error(code, Origin::Unknown, message).into()
    }

    /// An operation has no meaning for a type.
    #[cold]
    pub fn unsupported(operation: &str, ty: Type) -> Self {
        Self::new(codes::OPERAND_TYPE, format!("`{operation}` does not take `{ty}` values"))
    }

    /// An operation needs to know whether untyped bits are signed.
    #[cold]
    pub fn needs_sign(operation: &str, ty: Type) -> Self {
        Self::unsupported(operation, ty).help("use `bitcast` to say whether the bits are signed, unsigned or a float")
    }

    #[cold]
    pub fn no_register(ty: Type) -> Self {
        Self::new(codes::DECLARATION, format!("no register holds a `{ty}` value"))
    }

    /// A register or label has the name of another here, or of none.
    #[cold]
    pub fn foreign(name: &Name, function: &Name) -> Self {
        Self::new(codes::UNDECLARED, format!("`{name}` was made for another function than `{function}`"))
    }

    /// ptxas would skip a modifier without a word.
    #[cold]
    pub fn dropped(word: Word, mnemonic: &Mnemonic) -> Self {
        Self::new(codes::QUIRK, format!("`{}` does nothing in `{mnemonic}`", ISA.text(word))).help("leave it out")
    }

    /// A list has the wrong length.
    #[cold]
    pub fn count(what: &str, wanted: usize, found: usize) -> Self {
        let plural = if wanted == 1 { "" } else { "s" };
        Self::new(codes::OPERAND_COUNT, format!("{what} takes {wanted} value{plural}, but got {found}"))
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.diagnostic.help = Some(help.into());
        self
    }

    pub fn related(mut self, origin: Origin, label: &str) -> Self {
        self.0.diagnostic.related = Some((origin, label.into()));
        self
    }

    pub fn excerpt(mut self, text: &str) -> Self {
        self.0.diagnostic.excerpt = Some(text.into());
        self
    }

    pub fn at(mut self, caller: Caller) -> Diagnostic {
        self.0.diagnostic.origin = Origin::Rust(caller);
        self.0.diagnostic
    }

    pub fn about(mut self, register: impl Into<Option<Reg>>) -> Self {
        self.0.subject = self.0.subject.or(register.into());
        self
    }

    /// Makes a complaint about a type one about the first of these values that has it.
    #[cold]
    pub fn among(self, values: &[Value]) -> Self {
        let Diagnostic { code, message, .. } = &self.0.diagnostic;
        let is_named =
            |register: &Reg| *code == codes::OPERAND_TYPE && message.contains(&format!("`{}`", register.ty()));
        let found = values.iter().filter_map(|value| value.as_reg()).find(is_named);
        self.about(found)
    }

    pub fn subject(&self) -> Option<Reg> {
        self.0.subject
    }
}

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(Box::new(Parts { diagnostic, subject: None }))
    }
}
