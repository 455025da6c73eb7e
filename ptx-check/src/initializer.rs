//! Initial values.

use ptx_ast::tables::TypeKind;
use ptx_ast::{
    Declaration, Diagnostic, FunctionKind, Initializer, Linkage, Masked, Name, StateSpace, Storage, SymbolAddress,
    Type, Value, Variable, features,
};

use crate::checker::Checker;
use crate::codes;
use crate::scopes::{SymbolKind, list_length};

/// `None` stands for a fault that has been reported.
type Checked = Result<(), Option<Box<Diagnostic>>>;

const SHAPE_FIELDS: [&str; 6] = ["width", "height", "depth", "channel_order", "channel_data_type", "array_size"];
const SAMPLING_FIELDS: [&str; 4] = ["filter_mode", "addr_mode_0", "addr_mode_1", "addr_mode_2"];
const TEXTURE_FIELDS: [&str; 3] = ["normalized_coords", "num_mipmap_levels", "num_samples"];
const FIELD_KEYWORDS: [&str; 7] =
    ["nearest", "linear", "wrap", "mirror", "clamp_ogl", "clamp_to_edge", "clamp_to_border"];

impl Checker<'_> {
    /// Reports at most one fault, since a wrong type or shape would repeat for every element.
    pub fn initializer(&mut self, declaration: &Declaration, variable: &Variable, initializer: &Initializer) {
        let storage = &declaration.storage;
        let checked = if declaration.linkage == Some(Linkage::Extern) {
            self.bad_value("an `.extern` variable cannot have an initial value")
        } else if !matches!(storage.space, StateSpace::Global | StateSpace::Const) {
            self.bad_value(format!("a `{}` variable cannot have an initial value", storage.space))
        } else {
            self.elements(storage, &variable.dimensions, initializer)
        };
        if let Err(Some(mut error)) = checked {
            error.focus.get_or_insert_with(|| variable.name.to_string());
            self.diagnostics.push(*error);
        }
    }

    fn bad_value(&self, message: impl Into<String>) -> Checked {
        Err(Some(Diagnostic::error(codes::INITIALIZER, self.origin, message).into()))
    }

    fn elements(&mut self, storage: &Storage, dimensions: &[Option<u64>], value: &Initializer) -> Checked {
        let lanes = storage.vector.map(|vector| vector.lanes() as usize);
        match (dimensions.split_first(), lanes, list_length(value)) {
            (None, None, _) => self.scalar(storage.ty, value),
            (Some(_), _, None) => self.bad_value("an array takes a list in braces for each of its dimensions"),
            (Some((&Some(length @ 1..), _)), _, Some(found)) if found as u64 > length => {
                self.bad_value(format!("the list has {found} values, but the array has {length} elements"))
            }
            (Some((_, inner)), _, Some(_)) => {
                self.each(value, |checker, value| checker.elements(storage, inner, value))
            }
            (None, Some(lanes), found) if found != Some(lanes) => {
                self.bad_value(format!("a vector takes a list of exactly {lanes} values"))
            }
            (None, Some(_), _) => self.each(value, |checker, value| checker.scalar(storage.ty, value)),
        }
    }

    fn each(&mut self, list: &Initializer, mut check: impl FnMut(&mut Self, &Initializer) -> Checked) -> Checked {
        match list {
            Initializer::List(elements) => elements.iter().try_for_each(|element| check(self, element)),
            // The value of an integer never matters, so one stands for a whole packed list.
            _ => check(self, &0.into()),
        }
    }

    fn scalar(&mut self, ty: Type, value: &Initializer) -> Checked {
        match value {
            Initializer::Fields(fields) if ty.kind() == TypeKind::Opaque => self.fields(ty, fields),
            _ if ty.kind() == TypeKind::Opaque && list_length(value) == Some(0) => Ok(()),
            _ if ty.kind() == TypeKind::Opaque => self.bad_value(format!("a `{ty}` takes `{{field = value}}`")),
            Initializer::Const(expr) => self.constant_value(ty, self.evaluate(expr)?),
            Initializer::Address(_) if !matches!(ty, Type::U32 | Type::U64) => {
                self.bad_value(format!("an address goes in a `.u64` or `.u32` variable, not in `{ty}`"))
            }
            Initializer::Address(address) => self.initial_address(address),
            Initializer::Masked(masked) => self.masked(ty, masked),
            _ => self.bad_value("a list in braces stands where a single value is needed"),
        }
    }

    fn constant_value(&self, ty: Type, value: Value) -> Checked {
        match (ty.kind(), value.as_integer()) {
            (TypeKind::Float, _) if ty.type_info().literals.is_empty() => {
                self.bad_value(format!("a `{ty}` variable cannot have an initial value; use `.b{}`", ty.bits()))
            }
            (TypeKind::Float, Some(integer)) => {
                self.bad_value(format!("a `{ty}` variable takes floats, such as `{integer}.0`, not integers"))
            }
            (TypeKind::Signed | TypeKind::Unsigned, None) => {
                self.bad_value(format!("a `{ty}` variable takes integers, not floats"))
            }
            _ => Ok(()),
        }
    }

    fn masked(&mut self, ty: Type, Masked { mask, value }: &Masked) -> Checked {
        self.require(features::INITIAL_MASK);
        if !(0..8).any(|byte| mask.bits() == 0xFF << (8 * byte)) {
            return self.bad_value(format!("the mask `{mask}` does not select one whole byte"));
        }
        match value {
            Initializer::Address(address) if matches!(ty, Type::U8 | Type::U32 | Type::U64) => {
                self.initial_address(address)
            }
            Initializer::Address(_) => self.bad_value(format!("a byte of an address goes in `.u8`, not in `{ty}`")),
            Initializer::Const(expr) if self.evaluate(expr)?.as_integer().is_some() => {
                self.require(features::INITIAL_MASKED_CONSTANT);
                self.constant_value(ty, self.evaluate(expr)?)
            }
            _ => self.bad_value("a mask applies to an integer or an address"),
        }
    }

    fn initial_address(&mut self, SymbolAddress { name, generic, offset }: &SymbolAddress) -> Checked {
        self.integer_offset(offset.as_ref())?;
        let binding = self.resolve(name).ok_or(None)?;
        let symbol = &self.scopes[binding.symbol];
        let message = match symbol.kind {
            SymbolKind::Variable(variable) if matches!(variable.space, StateSpace::Global | StateSpace::Const) => {
                self.require(if *generic { features::INITIAL_GENERIC } else { features::INITIAL_ADDRESS });
                return Ok(());
            }
            SymbolKind::Function(_) if *generic || offset.is_some() => {
                "the address of a function takes neither `generic` nor an offset".into()
            }
            SymbolKind::Function(kind) => {
                let is_kernel = kind == FunctionKind::Entry;
                self.require(if is_kernel { features::KERNEL_ADDRESS } else { features::INITIAL_FUNCTION });
                return Ok(());
            }
            _ => format!(
                "`{name}` is {}; only functions, `.global` and `.const` have a fixed address",
                symbol.describe()
            ),
        };
        Err(Some(self.error_about(codes::INITIALIZER, name, symbol, message).into()))
    }

    fn fields(&mut self, ty: Type, fields: &[(Name, Initializer)]) -> Checked {
        let known: &[&[&str]] = match ty {
            Type::Samplerref => &[&SAMPLING_FIELDS, &["force_unnormalized_coords"]],
            Type::Surfref => &[&SHAPE_FIELDS, &["memory_layout"]],
            _ => &[&SHAPE_FIELDS, &SAMPLING_FIELDS, &TEXTURE_FIELDS],
        };
        fields.iter().try_for_each(|(field, value)| match value {
            _ if !known.iter().any(|group| group.contains(&field.as_str())) => {
                self.bad_value(format!("a `{ty}` has no field `{field}`; it has {}", known.concat().join(", ")))
            }
            Initializer::Const(expr) => self.evaluate(expr).map(drop).map_err(Some),
            Initializer::Address(word) if FIELD_KEYWORDS.contains(&word.name.as_str()) => Ok(()),
            _ => self.bad_value(format!("`{field}` takes a constant or one of {}", FIELD_KEYWORDS.join(", "))),
        })
    }
}
