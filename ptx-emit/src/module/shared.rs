//! What the functions of a module have in common while they are built.

use ptx_ast::names::Scopes;
use ptx_ast::tables::{Gate, Modifiers, TargetInfo};
use ptx_ast::{Diagnostic, ISA, Instruction, Item, Module, Name, Opcode, Type, Version};
use ptx_check::codes;
use rustc_hash::FxHashMap;

use crate::error::{Caller, Fault, Result};
use crate::names::Prefixes;

#[derive(Debug)]
pub(crate) struct Shared {
    pub errors: Vec<Diagnostic>,
    pub symbols: Scopes,
    pub prefixes: Prefixes,
    /// The type of a global or generic address.
    pub address_type: Type,
    /// `None` if the spec does not know it, which the checker reports.
    pub target: Option<&'static TargetInfo>,
    pub lowest_version: Version,
    pub fixed_version: Option<(Version, Caller)>,
    available: FxHashMap<(Opcode, Modifiers), bool>,
}

pub(super) fn newest_version() -> Version {
    ISA.versions.last().copied().unwrap_or_default()
}

impl Shared {
    pub(super) fn new(module: &Module, lowest_version: Version) -> Self {
        let address_type = if module.address_size() == Some(32) { Type::U32 } else { Type::U64 };
        let (errors, symbols, prefixes, available) = Default::default();
        let target = module.target();
        Self { errors, symbols, prefixes, address_type, target, lowest_version, fixed_version: None, available }
    }

    /// Keeps the error, if there is one.
    #[inline]
    pub fn report<T>(&mut self, result: Result<T>, caller: Caller) -> Option<T> {
        result.map_err(|fault| self.errors.push(fault.at(caller))).ok()
    }

    /// The name for a declaration. A bad one is reported, and replaced by one that causes no further errors.
    pub fn identifier(&mut self, text: &str, caller: Caller) -> Name {
        if Name::is_identifier(text) {
            return text.into();
        }
        let fault = Fault::new(codes::BAD_NAME, format!("{text:?} is not a PTX identifier"));
        let help = "a name has letters, digits, `_` and `$`, may start with `%`, and starts with no digit";
        self.errors.push(fault.help(help).at(caller));
        format!("$invalid{}", self.errors.len()).into()
    }

    pub(super) fn declare(&mut self, item: &Item, caller: Caller) {
        for id in self.symbols.declare_item(item) {
            let claimed = self.prefixes.claim(&self.symbols[id]);
            self.report(claimed, caller);
        }
    }

    /// Whether the spec has this instruction, with these modifiers, for the module's target and version.
    pub fn has(&mut self, instruction: &Instruction) -> bool {
        let (mnemonic, target) = (instruction.mnemonic(), self.target);
        let version = self.fixed_version.map_or_else(newest_version, |fixed| fixed.0);
        let is_open =
            |gate: &&Gate| !mnemonic.holds(gate.when, &()) || target.is_none_or(|target| gate.admits(version, target));
        let known = self.available.entry((instruction.opcode(), mnemonic.modifiers));
        *known.or_insert_with(|| mnemonic.forms().any(|form| form.gates.iter().all(is_open)))
    }
}
