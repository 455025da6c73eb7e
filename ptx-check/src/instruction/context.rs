//! All that the check of an instruction's operands can see besides the instruction.

use ptx_ast::names::{Binding, Scopes, Symbol, VariableRole};
use ptx_ast::{Diagnostic, Name, Origin, Statement};
use rustc_hash::FxHashSet;

use crate::faults;
use crate::needs::Epoch;
use crate::support::Header;

/// It is read-only. The [memo](super::memo) keys on the setting, and on what the rest says about each operand.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub scopes: &'a Scopes,
    /// The `.param` variables that a call has returned a value in.
    pub returned: &'a FxHashSet<Binding>,
    pub setting: &'a Setting,
    pub is_guarded: bool,
    /// Only for messages.
    pub origin: Origin,
    /// Likewise.
    pub statement: Option<&'a Statement>,
}

impl Context<'_> {
    /// An error at a name among the operands, which also shows the declaration of `symbol`.
    pub fn error_about(&self, code: &'static str, name: &Name, symbol: &Symbol, message: String) -> Diagnostic {
        faults::error_about(self.origin, self.statement, code, name, symbol, message)
    }

    /// Whether a `.param` variable has a value to read: it belongs to the signature, or a call has returned in it.
    ///
    /// Text that failed to parse may have been that call.
    pub fn has_returned(&self, name: &Name, role: VariableRole) -> bool {
        let is_result = || self.scopes.resolve(name).is_some_and(|binding| self.returned.contains(&binding));
        role != VariableRole::Plain || is_result() || self.setting.has_invalid_text
    }
}

/// What stays the same over many instructions.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Setting {
    pub in_kernel: bool,
    pub independent_samplers: bool,
    /// Whether 32-bit addresses pass.
    pub narrow_addresses: bool,
    pub has_invalid_text: bool,
    pub gates: Gates,
}

/// What becomes of an instruction's gates.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Gates {
    #[default]
    Ignored,
    Judged(Header),
    Collected(Epoch),
}

impl Setting {
    /// A number that no other setting has. The pattern names every field, so that none can be left out of it.
    pub fn key(self) -> u64 {
        let Self { in_kernel, independent_samplers, narrow_addresses, has_invalid_text, gates } = self;
        let gates = match gates {
            Gates::Ignored => 0,
            Gates::Judged(Header { version, target }) => (version.ordinal() as u64) << 8 | u64::from(target.index),
            Gates::Collected(epoch) => 1 << 58 | epoch.number(),
        };
        let flags = [in_kernel, independent_samplers, narrow_addresses, has_invalid_text];
        flags.into_iter().fold(gates, |bits, flag| bits << 1 | u64::from(flag))
    }
}
