//! Declarations of variables.

use ptx_ast::tables::TypeKind;
use ptx_ast::{Attribute, Declaration, Linkage, Modifier, Name, StateSpace, Storage, Type, Variable, Vector, features};

use crate::checker::Checker;
use crate::codes;
use crate::scopes::{Duplicate, Symbol, SymbolKind, VariableInfo, VariableRole};

/// The size of the constant bank that holds a module's `.const` variables.
const CONSTANT_BYTES: u64 = 64 << 10;

impl<'m> Checker<'m> {
    pub fn declaration(&mut self, declaration: &'m Declaration) {
        let Declaration { linkage, storage, variables } = declaration;
        // ptxas takes a declaration without names, and asks nothing of it.
        if variables.is_empty() {
            return;
        }
        let is_usable = self.storage(storage);
        let role = self.state_space(storage);
        self.linkage(*linkage, storage);
        for variable in variables {
            self.identifier(&variable.name);
            let mut symbol = Symbol::variable(storage, variable, self.origin);
            let SymbolKind::Variable(info) = &mut symbol.kind else { continue };
            info.role = role;
            let info = *info;
            self.dimensions(*linkage, variable, &info);
            self.legacy_space(declaration, variable, &info);
            if info.space == StateSpace::Const && *linkage != Some(Linkage::Extern) {
                self.count_constant_bytes(variable, &info);
            }
            if !is_usable {
                symbol.kind = SymbolKind::Invalid;
            }

            let declared = self.scopes.declare(symbol);
            match (declared, linkage) {
                (Ok(id), Some(Linkage::Extern)) => _ = self.functions.external_variables.insert(id),
                (Ok(_), _) => {}
                (Err(duplicate), _) => self.redeclare_variable(*linkage, variable, &info, duplicate),
            }
            if let Some(initializer) = variable.initializer.as_ref().filter(|_| is_usable) {
                self.initializer(declaration, variable, initializer);
                self.note_call_table(variable, initializer);
            }
        }
    }

    /// Checks what variables and parameters have in common. Returns whether uses of them can be judged.
    pub fn storage(&mut self, storage: &Storage) -> bool {
        let Storage { space, ty, vector, .. } = *storage;
        let info = ty.type_info();
        self.alignment(storage.align);
        for attribute in &storage.attributes {
            let feature = if *attribute == Attribute::Managed { features::MANAGED } else { features::UNIFIED };
            self.require(feature);
            if space != StateSpace::Global {
                self.error(codes::DECLARATION, format!("{} applies only to `.global` variables", feature.summary));
            }
        }
        match ty {
            Type::F16x2 => self.require(features::F16X2_VARIABLE),
            Type::B128 => self.require(features::B128_VARIABLE),
            _ if info.kind == TypeKind::Opaque => self.require(features::OPAQUE_TYPE),
            _ => {}
        }
        if ty == Type::Samplerref && self.options.independent_samplers != Some(true) {
            self.error_at(codes::TARGET, ty, "a `.samplerref` needs the option `texmode_independent` in `.target`");
            return false;
        }

        let message = match (info.kind, vector) {
            // An operand of a variable's type takes registers of that very type.
            _ if info.kind != TypeKind::Opaque && !info.registers.contains(&ty.word()) => {
                format!("`{ty}` is a type of instructions only; declare `.b{}` instead", ty.bits().max(8))
            }
            (TypeKind::Pred, _) if space != StateSpace::Reg => "a predicate must be in the `.reg` space".into(),
            (TypeKind::Pred | TypeKind::Opaque, Some(_)) => format!("there are no vectors of `{ty}`"),
            (_, Some(vector)) if !matches!(vector, Vector::V2 | Vector::V4) => {
                format!("a variable cannot be `{vector}`: it has at most 4 components")
            }
            (_, Some(vector)) if storage.element_size() > 16 => format!("`{vector} {ty}` exceeds 128 bits"),
            _ if space == StateSpace::Param && (vector.is_some() || ty == Type::F16x2) => {
                "a `.param` variable cannot be a vector or `.f16x2`; use an aligned array of `.b8`".into()
            }
            _ => return true,
        };
        self.error_at(codes::DECLARATION, ty, message);
        false
    }

    pub fn alignment(&mut self, align: Option<u32>) {
        if let Some(align) = align.filter(|align| !align.is_power_of_two()) {
            self.error_at(codes::DECLARATION, ".align", format!("an alignment must be a power of two, not {align}"));
        }
    }

    /// Checks that the space can be declared here, and returns the role that it gives a variable.
    fn state_space(&mut self, storage: &Storage) -> VariableRole {
        let space = storage.space;
        if storage.bank.is_some() {
            self.require(features::CONSTANT_BANK);
        }
        if storage.ty.kind() == TypeKind::Opaque && (space != StateSpace::Global || self.function.is_some()) {
            self.error(codes::DECLARATION, format!("a `{}` must be `.global`, at module scope", storage.ty));
            return VariableRole::Plain;
        }
        let version = self.options.version;
        let has_parameter_lists = || {
            version
                .is_none_or(|version| features::KERNEL_PARAMETER_LIST.gates.iter().all(|gate| version >= gate.version))
        };
        match (space, self.function) {
            (StateSpace::Reg | StateSpace::Local, None) => {
                self.calls.lacks_convention = true;
                self.require(features::MODULE_SCOPE_PRIVATE);
            }
            (StateSpace::Reg | StateSpace::Local | StateSpace::Global | StateSpace::Const | StateSpace::Shared, _) => {}
            (StateSpace::Tex, None) => self.require(features::TEX_SPACE),
            (StateSpace::Param, Some(function)) if function.is_kernel() && !has_parameter_lists() => {
                self.require(features::KERNEL_PARAMETER_IN_BODY);
                return VariableRole::Parameter;
            }
            (StateSpace::Param, Some(_)) => self.require(features::CALL_PARAMETER),
            (_, function) => {
                let place = if function.is_some() { "in a function" } else { "at module scope" };
                self.error_at(codes::DECLARATION, space, format!("a `{space}` variable cannot be declared {place}"));
            }
        }
        VariableRole::Plain
    }

    fn linkage(&mut self, linkage: Option<Linkage>, storage: &Storage) {
        match linkage {
            None => {}
            Some(linkage) if self.function.is_some() => {
                self.error(codes::DECLARATION, format!("a variable in a function cannot be `{}`", linkage.as_str()));
            }
            Some(Linkage::Weak) => self.require(features::WEAK),
            Some(Linkage::Common) if storage.space != StateSpace::Global || storage.ty.kind() == TypeKind::Opaque => {
                self.error(codes::DECLARATION, "`.common` applies only to plain `.global` variables");
            }
            Some(Linkage::Common) => self.require(features::COMMON),
            Some(_) => {}
        }
    }

    fn dimensions(&mut self, linkage: Option<Linkage>, variable: &Variable, info: &VariableInfo) {
        let name = &variable.name;
        if variable.range.is_some() && (info.is_array || variable.initializer.is_some()) {
            self.error_at(codes::SYNTAX, name, "a range cannot have dimensions or an initial value");
        } else if self.array(name, &variable.dimensions, info)
            && info.is_array
            && info.size == 0
            && linkage != Some(Linkage::Extern)
        {
            self.error_at(codes::DECLARATION, name, format!("`{name}` needs a length, an initial value or `.extern`"));
        }
    }

    /// Checks the dimensions of a variable or parameter, and returns whether they are sound.
    pub fn array(&mut self, name: &Name, dimensions: &[Option<u64>], info: &VariableInfo) -> bool {
        let message = match dimensions {
            [_, ..] if info.space == StateSpace::Reg => "a register cannot be an array; declare a range or a vector",
            [_, inner @ ..] if inner.iter().any(|length| length.unwrap_or(0) == 0) => {
                "only the first dimension of an array can be left open"
            }
            _ => return true,
        };
        self.error_at(codes::DECLARATION, name, message);
        false
    }

    /// The limits on `.tex` and on numbered banks, which only early versions have.
    fn legacy_space(&mut self, declaration: &Declaration, variable: &Variable, info: &VariableInfo) {
        let is_open_extern = declaration.linkage == Some(Linkage::Extern) && info.is_array && info.size == 0;
        let message = match declaration.storage.bank {
            Some(11..) => "the constant banks are 0 to 10",
            Some(1..) if !is_open_extern => "a constant bank other than 0 holds only `.extern` arrays without a length",
            _ if info.space == StateSpace::Tex && info.is_array => "a `.tex` variable cannot be an array",
            _ => return,
        };
        self.error_at(codes::DECLARATION, &variable.name, message);
    }

    fn count_constant_bytes(&mut self, variable: &Variable, info: &VariableInfo) {
        let before = self.constant_bytes;
        // Padding is left out, since ptxas is free to order the variables.
        self.constant_bytes = before.saturating_add(info.size.saturating_mul(variable.range.unwrap_or(1).into()));
        if before <= CONSTANT_BYTES && self.constant_bytes > CONSTANT_BYTES {
            let (name, total) = (&variable.name, self.constant_bytes);
            let message = format!("`{name}` brings the `.const` data to {total} bytes, of at most {CONSTANT_BYTES}");
            self.error_at(codes::TOO_LARGE, name, message);
        }
    }

    /// A name may be declared again where either declaration is `.extern`.
    fn redeclare_variable(&mut self, linkage: Option<Linkage>, new: &Variable, info: &VariableInfo, twin: Duplicate) {
        let (name, previous) = (&new.name, &self.scopes[twin.previous]);
        let is_defined = !self.functions.external_variables.contains(&twin.previous);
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
                        self.functions.external_variables.remove(&twin.previous);
                    }
                    if old.size == 0 {
                        self.scopes.redefine(twin.previous, SymbolKind::Variable(*info));
                    }
                    return;
                }
            }
            _ => return self.duplicate(name, twin),
        };
        self.diagnostics.push(self.error_about(codes::REDECLARATION, name, previous, message));
    }
}
