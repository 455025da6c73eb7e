//! What the functions of a module have in common while they are built.

use ptx_ast::names::Scopes;
use ptx_ast::tables::{Gate, Modifiers, Presence, TargetInfo};
use ptx_ast::{
    Diagnostic, Function, ISA, Instruction, Item, ItemKind, Module, Name, Opcode, StateSpace, Type, Version,
};
use ptx_check::codes;
use rustc_hash::FxHashMap;

use super::files::Files;
use super::inherited::Inherited;
use super::makers::Makers;
use crate::error::{Caller, Fault, Result};
use crate::mark::fresh_owner;
use crate::names::Prefixes;
use crate::prototype::parameter_types;

#[derive(Debug)]
pub(crate) struct Shared {
    /// Tells its functions, variables and files from those of every other module.
    pub id: u32,
    pub errors: Vec<Diagnostic>,
    pub symbols: Scopes,
    pub prefixes: Prefixes,
    /// The type of a global or generic address.
    pub address_type: Type,
    /// `None` if the spec does not know it, which the checker reports.
    pub target: Option<&'static TargetInfo>,
    pub lowest_version: Version,
    pub fixed_version: Option<(Version, Caller)>,
    pub files: Files,
    pub inherited: Inherited,
    pub makers: Makers,
    /// The types of the parameters of each device function.
    pub parameter_types: FxHashMap<Name, Vec<Type>>,
    /// For an instruction without a state space, the same with each that it can have.
    pub with_spaces: FxHashMap<(Opcode, Modifiers, Presence), Vec<(StateSpace, Instruction)>>,
    available: FxHashMap<(Opcode, Modifiers), bool>,
}

pub(super) fn newest_version() -> Version {
    ISA.versions.last().copied().unwrap_or_default()
}

impl Shared {
    pub(super) fn new(module: &Module, lowest_version: Version) -> Self {
        let id = fresh_owner();
        Self {
            id,
            errors: Vec::new(),
            symbols: Scopes::new(),
            prefixes: Prefixes::default(),
            address_type: if module.address_size() == Some(32) { Type::U32 } else { Type::U64 },
            target: module.target(),
            lowest_version,
            fixed_version: None,
            files: Files::new(id),
            inherited: Inherited::default(),
            makers: Makers::default(),
            parameter_types: FxHashMap::default(),
            with_spaces: FxHashMap::default(),
            available: FxHashMap::default(),
        }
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
        if let ItemKind::Function(function) = &item.kind {
            self.note_signature(function);
        }
    }

    pub fn note_signature(&mut self, function: &Function) {
        if !function.is_kernel() {
            self.parameter_types.insert(function.name.clone(), parameter_types(&function.signature));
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
