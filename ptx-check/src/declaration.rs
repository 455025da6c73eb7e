//! Declarations of variables.

use ptx_ast::names::{Duplicate, Symbol, SymbolId, SymbolKind, VariableInfo, VariableRole, split_member};
use ptx_ast::reach::is_shared;
use ptx_ast::tables::{Constructs, TypeKind};
use ptx_ast::{
    Attribute, Declaration, Function, Initializer, Linkage, Name, Origin, StateSpace, Storage, Type, Variable, features,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pass::Pass;
use crate::{codes, focus, initializer, shared_memory, storage};

/// The size of the constant bank that holds a module's `.const` variables.
const CONSTANT_BYTES: u64 = 64 << 10;
/// ptxas crashes on a `.local` variable with a stricter alignment.
const LOCAL_ALIGNMENT: u32 = 8 << 20;

#[derive(Default)]
pub(crate) struct Variables {
    /// Those that have a linkage. It is `.extern` until a declaration defines them.
    linkages: FxHashMap<SymbolId, Linkage>,
    /// The size of those in `.const` so far.
    constant_bytes: u64,
    /// The first `.local` declaration at module scope.
    module_local: Option<Origin>,
    /// Those in a numbered constant bank, which the driver fills.
    banked: FxHashSet<SymbolId>,
}

/// Declares what ptxas does before it reads a module.
pub(crate) fn declare_reserved_register(pass: &mut Pass) {
    let register = VariableInfo::new(&Storage::new(StateSpace::Reg, Type::B32), &[], None);
    _ = pass.scopes.declare(Symbol::new(Name::RESERVED_REGISTER, SymbolKind::Variable(register), Origin::Unknown));
}

impl Variables {
    pub fn declaration(&mut self, pass: &mut Pass, declaration: &Declaration) {
        let Declaration { linkage, storage, variables } = declaration;
        let mut is_usable = storage::check(pass, storage, !variables.is_empty());
        check_linkage(pass, *linkage);
        check_bank(pass, storage);
        // ptxas takes a declaration without names, and asks little more of it.
        if variables.is_empty() && (pass.function.is_none() || storage.ty.kind() != TypeKind::Opaque) {
            return;
        }
        let has_single = variables.iter().any(|variable| variable.dimensions.is_empty());
        is_usable = is_usable && (!has_single || storage::single(pass, storage));
        let role = check_state_space(pass, declaration, has_single);
        let are_ranges = || variables.iter().all(|variable| variable.range.is_some());
        storage::attributes(pass, storage, |attribute| *attribute == Attribute::Managed && are_ranges());
        if storage.space == StateSpace::Local && pass.function.is_none() {
            self.module_local.get_or_insert(pass.origin);
        }
        for (index, variable) in variables.iter().enumerate() {
            let known = pass.diagnostics.len();
            pass.identifier(&variable.name);
            let mut symbol = Symbol::variable(storage, variable, pass.origin);
            let SymbolKind::Variable(info) = &mut symbol.kind else { continue };
            info.role = role;
            let info = *info;
            check_dimensions(pass, *linkage, variable, &info);
            if info.space != StateSpace::Reg {
                check_memory(pass, declaration, variable, &info);
            }
            // The members of a range take no room until they are used.
            if info.space == StateSpace::Const && *linkage != Some(Linkage::Extern) && variable.range.is_none() {
                self.count_constant_bytes(pass, variable, &info);
            }
            if !is_usable {
                symbol.kind = SymbolKind::Invalid;
            }

            match pass.declare_variable(symbol, info.space) {
                Ok(id) => {
                    if let Some(linkage) = *linkage {
                        self.linkages.insert(id, linkage);
                    }
                    if is_shared(info.space) {
                        shared_memory::note_declaration(pass, id);
                    }
                    if storage.bank.is_some_and(|bank| bank != 0) {
                        self.banked.insert(id);
                    }
                    if let [_, inner @ ..] = &variable.dimensions[..]
                        && !inner.is_empty()
                    {
                        pass.inner_dimensions.insert(id, inner.into());
                    }
                }
                Err(twin) if pass.scopes[twin.previous].range.is_some() != variable.range.is_some() => {
                    self.overlap(pass, variable, twin);
                }
                Err(twin) => self.redeclare_variable(pass, *linkage, variable, &info, twin),
            }
            if let Some(initializer) = variable.initializer.as_ref().filter(|_| is_usable) {
                initializer::check(pass, declaration, variable, initializer);
            }
            for fault in &mut pass.diagnostics[known..] {
                if fault.focus.as_deref() == Some(variable.name.as_str()) {
                    fault.occurrence = focus::in_declaration(&variables[..index], &variable.name);
                }
            }
        }
    }

    /// The `.extern` variables that nothing defines, except for the memory that a launch provides.
    pub fn undefined_externs(&self, pass: &Pass) -> impl Iterator<Item = SymbolId> {
        let is_dynamic =
            |id: SymbolId| pass.scopes[id].as_variable().is_some_and(|it| is_shared(it.space) && it.size == 0);
        let externs = self.linkages.iter().filter(|&(_, &linkage)| linkage == Linkage::Extern).map(|(&id, _)| id);
        externs.filter(move |&id| !is_dynamic(id) && !self.banked.contains(&id))
    }

    pub fn finish(&self, pass: &mut Pass) {
        let is_kernel = |function: &Function| function.is_kernel() && function.body.is_some();
        if let Some(origin) = self.module_local
            && pass.predates(features::MODULE_SCOPE_PRIVATE)
            && !pass.undeclared.has_excuses()
            && pass.whole_module().is_some_and(|module| !module.functions().any(is_kernel))
        {
            pass.origin = origin;
            pass.error(
                codes::DECLARATION,
                "ptxas crashes on a `.local` variable at module scope if there is no kernel",
            );
        }
    }

    fn count_constant_bytes(&mut self, pass: &mut Pass, variable: &Variable, info: &VariableInfo) {
        let before = self.constant_bytes;
        // Padding is left out, since ptxas is free to order the variables.
        self.constant_bytes = before.saturating_add(info.size);
        if before <= CONSTANT_BYTES && self.constant_bytes > CONSTANT_BYTES {
            let (name, total) = (&variable.name, self.constant_bytes);
            let message = format!("`{name}` brings the `.const` data to {total} bytes, of at most {CONSTANT_BYTES}");
            pass.error_at(codes::TOO_LARGE, name, message);
        }
    }

    /// A range and a single name that is one of its members.
    ///
    /// ptxas misses this if the earlier one has a linkage or is its own, and some releases if the range comes after
    /// its member 0.
    fn overlap(&self, pass: &mut Pass, new: &Variable, twin: Duplicate) {
        let old = &pass.scopes[twin.previous];
        let follows_member_zero = matches!(split_member(&old.name), Some((_, 0)))
            && pass.checker.release().takes.contains(Constructs::RANGE_AFTER_MEMBER_ZERO);
        let is_missed = self.linkages.contains_key(&twin.previous)
            || new.range.is_some() && (old.name == Name::RESERVED_REGISTER || follows_member_zero);
        if !is_missed {
            return pass.duplicate(&new.name, twin);
        }
        let (single, range) = if new.range.is_some() { (&old.name, &new.name) } else { (&new.name, &old.name) };
        let message = format!("`{single}` is declared both alone and as a member of the range `{range}`");
        pass.warning_at(codes::DUPLICATE, &new.name, message);
    }

    /// A name may be declared again where either declaration is `.extern`.
    fn redeclare_variable(
        &mut self,
        pass: &mut Pass,
        linkage: Option<Linkage>,
        new: &Variable,
        info: &VariableInfo,
        twin: Duplicate,
    ) {
        let (name, previous) = (&new.name, &pass.scopes[twin.previous]);
        let is_defined = self.linkages.get(&twin.previous) != Some(&Linkage::Extern);
        let message = match previous.kind {
            SymbolKind::Invalid => return,
            SymbolKind::Variable(old) if !is_defined || linkage == Some(Linkage::Extern) => {
                let sizes_differ = old.size != info.size && old.size != 0 && info.size != 0;
                let old_inner = pass.inner_dimensions.get(&twin.previous).map_or(&[][..], |inner| inner);
                if (old.ty, old.lanes, old.is_array) != (info.ty, info.lanes, info.is_array) || sizes_differ {
                    format!("`{name}` was {}, and is now {}", old.describe(), info.describe())
                } else if old_inner != new.dimensions.get(1..).unwrap_or_default() {
                    format!("`{name}` was declared with other dimensions")
                } else if let Some(linkage) = linkage {
                    if !is_defined {
                        self.linkages.insert(twin.previous, linkage);
                    }
                    if old.size == 0 {
                        let mut sized = old;
                        sized.size = info.size;
                        pass.scopes.redefine(twin.previous, SymbolKind::Variable(sized));
                    }
                    return;
                } else {
                    format!("`{name}` was declared `.extern`, so its definition must be `.visible` or `.weak`")
                }
            }
            _ => return pass.duplicate(name, twin),
        };
        pass.diagnostics.push(pass.error_about(codes::REDECLARATION, name, previous, message));
    }
}

/// Checks that the space can be declared here, and returns the role that it gives a variable.
///
/// At module scope, ptxas overlooks an opaque type unless the declaration `has_single`: a name that is no array.
fn check_state_space(pass: &mut Pass, declaration: &Declaration, has_single: bool) -> VariableRole {
    let Storage { space, ty, .. } = declaration.storage;
    let is_opaque = ty.kind() == TypeKind::Opaque && (has_single || pass.function.is_some());
    if is_opaque && (space != StateSpace::Global || pass.function.is_some()) {
        pass.error(codes::DECLARATION, format!("a `{ty}` must be `.global`, at module scope"));
        return VariableRole::Plain;
    }
    if declaration.linkage == Some(Linkage::Common) && (space != StateSpace::Global || is_opaque) {
        pass.error(codes::DECLARATION, "`.common` applies only to plain `.global` variables");
    }
    match (space, pass.function) {
        (StateSpace::Reg | StateSpace::Local, None) => {
            pass.lacks_convention = true;
            pass.require(features::MODULE_SCOPE_PRIVATE);
        }
        (StateSpace::Reg | StateSpace::Local | StateSpace::Global | StateSpace::Const | StateSpace::Shared, _) => {}
        (StateSpace::Tex, None) => pass.require(features::TEX_SPACE),
        (StateSpace::Param, Some(function))
            if function.is_kernel() && pass.predates(features::KERNEL_PARAMETER_LIST) =>
        {
            pass.require(features::KERNEL_PARAMETER_IN_BODY);
            return VariableRole::Parameter;
        }
        (StateSpace::Param, Some(_)) => pass.require(features::CALL_PARAMETER),
        (_, function) => {
            let place = if function.is_some() { "in a function" } else { "at module scope" };
            pass.error_at(codes::DECLARATION, space, format!("a `{space}` variable cannot be declared {place}"));
        }
    }
    VariableRole::Plain
}

fn check_linkage(pass: &mut Pass, linkage: Option<Linkage>) {
    match linkage {
        None => {}
        Some(linkage) if pass.function.is_some() => {
            pass.error(codes::DECLARATION, format!("a variable in a function cannot be `{}`", linkage.as_str()));
        }
        Some(Linkage::Weak) => pass.require(features::WEAK),
        Some(Linkage::Common) => pass.require(features::COMMON),
        Some(_) => {}
    }
}

fn check_bank(pass: &mut Pass, storage: &Storage) {
    let Some(bank) = storage.bank else { return };
    pass.require(if bank == 0 { features::CONSTANT_BANK_ZERO } else { features::CONSTANT_BANK });
    if bank > 10 {
        pass.error(codes::DECLARATION, "the constant banks are 0 to 10");
    }
}

fn check_dimensions(pass: &mut Pass, linkage: Option<Linkage>, variable: &Variable, info: &VariableInfo) {
    let name = &variable.name;
    if variable.range.is_some() && (info.is_array || variable.initializer.is_some()) {
        pass.error_at(codes::SYNTAX, name, "a range cannot have dimensions or an initial value");
    } else if storage::array(pass, name, &variable.dimensions, info, true)
        && info.is_array
        && info.size == 0
        && linkage != Some(Linkage::Extern)
        && !matches!(variable.initializer, Some(Initializer::Fields(_)))
    {
        pass.error_at(codes::DECLARATION, name, format!("`{name}` needs a length, an initial value or `.extern`"));
    }
}

/// The limits of each state space other than `.reg`.
fn check_memory(pass: &mut Pass, declaration: &Declaration, variable: &Variable, info: &VariableInfo) {
    let is_open_extern = declaration.linkage == Some(Linkage::Extern) && info.is_array && info.size == 0;
    let message = match (info.space, declaration.storage.bank) {
        (_, Some(1..=10)) if !is_open_extern => {
            "a constant bank other than 0 holds only `.extern` arrays without a length"
        }
        (StateSpace::Const, None | Some(0)) if is_open_extern => return pass.require(features::UNSIZED_CONSTANT),
        (StateSpace::Tex, _) if info.is_array || info.lanes != 0 || !matches!(info.ty, Type::U32 | Type::U64) => {
            "a `.tex` variable is a single `.u32` or `.u64`"
        }
        (StateSpace::Local, _) if info.align > LOCAL_ALIGNMENT => "a `.local` variable is aligned to at most 8 MiB",
        _ if info.role == VariableRole::Plain => return storage::call_alignment(pass, &variable.name, info),
        _ => return,
    };
    pass.error_at(codes::DECLARATION, &variable.name, message);
}
