//! Declarations of variables.

use ptx_ast::tables::TypeKind;
use ptx_ast::{Declaration, Linkage, StateSpace, Storage, Variable, features};
use rustc_hash::FxHashSet;

use crate::pass::Pass;
use crate::{codes, initializer, storage};
use ptx_ast::names::{Duplicate, Symbol, SymbolId, SymbolKind, VariableInfo, VariableRole};

/// The size of the constant bank that holds a module's `.const` variables.
const CONSTANT_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub(crate) struct Variables {
    /// Those that only `.extern` declarations have named.
    external: FxHashSet<SymbolId>,
    /// The size of those in `.const` so far.
    constant_bytes: u64,
}

impl Variables {
    pub fn declaration(&mut self, pass: &mut Pass, declaration: &Declaration) {
        let Declaration { linkage, storage, variables } = declaration;
        // ptxas takes a declaration without names, and asks nothing of it.
        if variables.is_empty() {
            return;
        }
        let is_usable = storage::check(pass, storage);
        let role = check_state_space(pass, storage);
        check_linkage(pass, *linkage, storage);
        for variable in variables {
            pass.identifier(&variable.name);
            let mut symbol = Symbol::variable(storage, variable, pass.origin);
            let SymbolKind::Variable(info) = &mut symbol.kind else { continue };
            info.role = role;
            let info = *info;
            check_dimensions(pass, *linkage, variable, &info);
            check_legacy_space(pass, declaration, variable, &info);
            if info.space == StateSpace::Const && *linkage != Some(Linkage::Extern) {
                self.count_constant_bytes(pass, variable, &info);
            }
            if !is_usable {
                symbol.kind = SymbolKind::Invalid;
            }

            let declared = pass.scopes.declare(symbol);
            match (declared, linkage) {
                (Ok(id), Some(Linkage::Extern)) => _ = self.external.insert(id),
                (Ok(_), _) => {}
                (Err(duplicate), _) => self.redeclare_variable(pass, *linkage, variable, &info, duplicate),
            }
            if let Some(initializer) = variable.initializer.as_ref().filter(|_| is_usable) {
                initializer::check(pass, declaration, variable, initializer);
            }
        }
    }

    fn count_constant_bytes(&mut self, pass: &mut Pass, variable: &Variable, info: &VariableInfo) {
        let before = self.constant_bytes;
        // Padding is left out, since ptxas is free to order the variables.
        self.constant_bytes = before.saturating_add(info.size.saturating_mul(variable.range.unwrap_or(1).into()));
        if before <= CONSTANT_BYTES && self.constant_bytes > CONSTANT_BYTES {
            let (name, total) = (&variable.name, self.constant_bytes);
            let message = format!("`{name}` brings the `.const` data to {total} bytes, of at most {CONSTANT_BYTES}");
            pass.error_at(codes::TOO_LARGE, name, message);
        }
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
        let is_defined = !self.external.contains(&twin.previous);
        let message = match previous.kind {
            SymbolKind::Invalid => return,
            SymbolKind::Variable(old) if !is_defined || linkage == Some(Linkage::Extern) => {
                let sizes_differ = old.size != info.size && old.size != 0 && info.size != 0;
                if (old.ty, old.lanes, old.is_array) != (info.ty, info.lanes, info.is_array) || sizes_differ {
                    format!("`{name}` was {}, and is now {}", old.describe(), info.describe())
                } else if linkage.is_none() {
                    format!("`{name}` was declared `.extern`, so its definition must be `.visible` or `.weak`")
                } else {
                    if linkage != Some(Linkage::Extern) {
                        self.external.remove(&twin.previous);
                    }
                    if old.size == 0 {
                        pass.scopes.redefine(twin.previous, SymbolKind::Variable(*info));
                    }
                    return;
                }
            }
            _ => return pass.duplicate(name, twin),
        };
        pass.diagnostics.push(pass.error_about(codes::REDECLARATION, name, previous, message));
    }
}

/// Checks that the space can be declared here, and returns the role that it gives a variable.
fn check_state_space(pass: &mut Pass, storage: &Storage) -> VariableRole {
    let space = storage.space;
    if storage.bank.is_some() {
        pass.require(features::CONSTANT_BANK);
    }
    if storage.ty.kind() == TypeKind::Opaque && (space != StateSpace::Global || pass.function.is_some()) {
        pass.error(codes::DECLARATION, format!("a `{}` must be `.global`, at module scope", storage.ty));
        return VariableRole::Plain;
    }
    let version = pass.options.version;
    let has_parameter_lists = || {
        version.is_none_or(|version| features::KERNEL_PARAMETER_LIST.gates.iter().all(|gate| version >= gate.version))
    };
    match (space, pass.function) {
        (StateSpace::Reg | StateSpace::Local, None) => {
            pass.lacks_convention = true;
            pass.require(features::MODULE_SCOPE_PRIVATE);
        }
        (StateSpace::Reg | StateSpace::Local | StateSpace::Global | StateSpace::Const | StateSpace::Shared, _) => {}
        (StateSpace::Tex, None) => pass.require(features::TEX_SPACE),
        (StateSpace::Param, Some(function)) if function.is_kernel() && !has_parameter_lists() => {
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

fn check_linkage(pass: &mut Pass, linkage: Option<Linkage>, storage: &Storage) {
    match linkage {
        None => {}
        Some(linkage) if pass.function.is_some() => {
            pass.error(codes::DECLARATION, format!("a variable in a function cannot be `{}`", linkage.as_str()));
        }
        Some(Linkage::Weak) => pass.require(features::WEAK),
        Some(Linkage::Common) if storage.space != StateSpace::Global || storage.ty.kind() == TypeKind::Opaque => {
            pass.error(codes::DECLARATION, "`.common` applies only to plain `.global` variables");
        }
        Some(Linkage::Common) => pass.require(features::COMMON),
        Some(_) => {}
    }
}

fn check_dimensions(pass: &mut Pass, linkage: Option<Linkage>, variable: &Variable, info: &VariableInfo) {
    let name = &variable.name;
    if variable.range.is_some() && (info.is_array || variable.initializer.is_some()) {
        pass.error_at(codes::SYNTAX, name, "a range cannot have dimensions or an initial value");
    } else if storage::array(pass, name, &variable.dimensions, info)
        && info.is_array
        && info.size == 0
        && linkage != Some(Linkage::Extern)
    {
        pass.error_at(codes::DECLARATION, name, format!("`{name}` needs a length, an initial value or `.extern`"));
    }
}

/// The limits on `.tex` and on numbered banks, which only early versions have.
fn check_legacy_space(pass: &mut Pass, declaration: &Declaration, variable: &Variable, info: &VariableInfo) {
    let is_open_extern = declaration.linkage == Some(Linkage::Extern) && info.is_array && info.size == 0;
    let message = match declaration.storage.bank {
        Some(11..) => "the constant banks are 0 to 10",
        Some(1..) if !is_open_extern => "a constant bank other than 0 holds only `.extern` arrays without a length",
        _ if info.space == StateSpace::Tex && info.is_array => "a `.tex` variable cannot be an array",
        _ => return,
    };
    pass.error_at(codes::DECLARATION, &variable.name, message);
}
