//! Initial values.

use ptx_ast::tables::{Constructs, TypeKind};
use ptx_ast::{
    Declaration, Diagnostic, FunctionKind, Initializer, Linkage, Masked, Name, StateSpace, Storage, SymbolAddress,
    Type, Value, Variable, features,
};

use crate::codes;
use crate::faults::{evaluate, integer_offset};
use crate::linkage::address_taken;
use crate::pass::Pass;
use ptx_ast::names::SymbolKind;

/// `None` stands for a fault that has been reported.
type Checked = Result<(), Option<Box<Diagnostic>>>;

const SHAPE_FIELDS: [&str; 6] = ["width", "height", "depth", "channel_order", "channel_data_type", "array_size"];
const SAMPLING_FIELDS: [&str; 4] = ["filter_mode", "addr_mode_0", "addr_mode_1", "addr_mode_2"];
const TEXTURE_FIELDS: [&str; 3] = ["normalized_coords", "num_mipmap_levels", "num_samples"];
const FIELD_KEYWORDS: [&str; 7] =
    ["nearest", "linear", "wrap", "mirror", "clamp_ogl", "clamp_to_edge", "clamp_to_border"];

/// Reports at most one fault, since a wrong type or shape would repeat for every element.
pub(crate) fn check(pass: &mut Pass, declaration: &Declaration, variable: &Variable, initializer: &Initializer) {
    let storage = &declaration.storage;
    let checked = if declaration.linkage == Some(Linkage::Extern) {
        bad_value(pass, "an `.extern` variable cannot have an initial value")
    } else if !matches!(storage.space, StateSpace::Global | StateSpace::Const) {
        bad_value(pass, format!("a `{}` variable cannot have an initial value", storage.space))
    } else if pass.function.is_some() && pass.options.debug.is_some() {
        bad_value(pass, "under the option `debug`, ptxas crashes on an initial value in a function")
    } else {
        elements(pass, storage, &variable.dimensions, initializer)
    };
    if let Err(Some(mut error)) = checked {
        error.focus.get_or_insert_with(|| variable.name.to_string());
        pass.diagnostics.push(*error);
    }
}

fn bad_value(pass: &Pass, message: impl Into<String>) -> Checked {
    Err(Some(Diagnostic::error(codes::INITIALIZER, pass.origin, message).into()))
}

fn elements(pass: &mut Pass, storage: &Storage, dimensions: &[Option<u64>], value: &Initializer) -> Checked {
    let lanes = storage.vector.map(|vector| vector.lanes() as usize);
    match (dimensions.split_first(), lanes, value.list_length()) {
        (None, None, _) => scalar(pass, storage.ty, value),
        (Some((&length, inner)), _, None) => match value {
            Initializer::Fields(fields) if inner.is_empty() || storage.ty.kind() == TypeKind::Opaque => {
                fields_of_array(pass, length, fields)
            }
            _ => bad_value(pass, "an array takes a list in braces for each of its dimensions"),
        },
        (Some((&Some(length @ 1..), _)), _, Some(found)) if found as u64 > length => {
            bad_value(pass, format!("the list has {found} values, but the array has {length} elements"))
        }
        (Some((_, inner)), _, Some(_)) => each(pass, value, |pass, value| elements(pass, storage, inner, value)),
        (None, Some(lanes), found) if found != Some(lanes) => {
            bad_value(pass, format!("a vector takes a list of exactly {lanes} values"))
        }
        (None, Some(_), _) => each(pass, value, |pass, value| scalar(pass, storage.ty, value)),
    }
}

/// ptxas counts these fields as elements and checks their values, but not their names.
#[cold]
fn fields_of_array(pass: &mut Pass, length: Option<u64>, fields: &[(Name, Initializer)]) -> Checked {
    if length.is_some_and(|length| (1..fields.len() as u64).contains(&length)) {
        return bad_value(pass, "an array has no fields");
    }
    pass.warning_at(codes::INITIALIZER, "=", "an array has no fields, but ptxas overlooks that");
    fields.iter().try_for_each(|(field, value)| field_value(pass, field, value))
}

fn each(pass: &mut Pass, list: &Initializer, mut check: impl FnMut(&mut Pass, &Initializer) -> Checked) -> Checked {
    match list {
        Initializer::List(elements) => elements.iter().try_for_each(|element| check(pass, element)),
        // The value of an integer never matters, so one stands for a whole packed list.
        _ => check(pass, &0.into()),
    }
}

fn scalar(pass: &mut Pass, ty: Type, value: &Initializer) -> Checked {
    match value {
        Initializer::Fields(fields) if ty.kind() == TypeKind::Opaque => opaque_fields(pass, ty, fields),
        _ if ty.kind() == TypeKind::Opaque && value.list_length() == Some(0) => Ok(()),
        _ if ty.kind() == TypeKind::Opaque => bad_value(pass, format!("a `{ty}` takes `{{field = value}}`")),
        Initializer::Const(expr) => constant_value(pass, ty, evaluate(pass.origin, expr)?),
        Initializer::Address(_) if !matches!(ty, Type::U32 | Type::U64) => {
            bad_value(pass, format!("an address goes in a `.u64` or `.u32` variable, not in `{ty}`"))
        }
        Initializer::Address(address) => initial_address(pass, address),
        Initializer::Masked(masked) => masked_value(pass, ty, masked),
        _ => bad_value(pass, "a list in braces stands where a single value is needed"),
    }
}

fn constant_value(pass: &Pass, ty: Type, value: Value) -> Checked {
    match (ty.kind(), value.as_integer()) {
        (_, integer) if ty == Type::B128 => wide_value(pass, integer.is_some()),
        (TypeKind::Float, _) if ty.type_info().literals.is_empty() => {
            bad_value(pass, format!("a `{ty}` variable cannot have an initial value; use `.b{}`", ty.bits()))
        }
        (TypeKind::Float, Some(integer)) => {
            bad_value(pass, format!("a `{ty}` variable takes floats, such as `{integer}.0`, not integers"))
        }
        (TypeKind::Signed | TypeKind::Unsigned, None) => {
            bad_value(pass, format!("a `{ty}` variable takes integers, not floats"))
        }
        _ => Ok(()),
    }
}

/// A constant has 64 bits. Where ptxas does not pad it with zeros, it copies whatever follows in its own memory.
fn wide_value(pass: &Pass, is_integer: bool) -> Checked {
    if is_integer && pass.checker.release().takes.contains(Constructs::B128_INITIAL_VALUES) {
        return Ok(());
    }
    let message = "ptxas fills the upper half of a `.b128` initial value with garbage";
    let error = Diagnostic::error(codes::MISCOMPILED, pass.origin, message);
    Err(Some(error.with_help("declare an array of `.b64` with `.align 16`, and give both halves").into()))
}

fn masked_value(pass: &mut Pass, ty: Type, Masked { mask, value }: &Masked) -> Checked {
    pass.require(features::INITIAL_MASK);
    if !(0..8).any(|byte| mask.bits() == 0xFF << (8 * byte)) {
        return bad_value(pass, format!("the mask `{mask}` does not select one whole byte"));
    }
    match value {
        Initializer::Address(address) if matches!(ty, Type::U8 | Type::U32 | Type::U64) => {
            initial_address(pass, address)
        }
        Initializer::Address(_) => bad_value(pass, format!("a byte of an address goes in `.u8`, not in `{ty}`")),
        Initializer::Const(expr) if evaluate(pass.origin, expr)?.as_integer().is_some() => {
            pass.require(features::INITIAL_MASKED_CONSTANT);
            constant_value(pass, ty, evaluate(pass.origin, expr)?)
        }
        _ => bad_value(pass, "a mask applies to an integer or an address"),
    }
}

fn initial_address(pass: &mut Pass, SymbolAddress { name, generic, offset }: &SymbolAddress) -> Checked {
    integer_offset(pass.origin, offset.as_ref())?;
    let binding = pass.resolve(name).ok_or(None)?;
    let symbol = &pass.scopes[binding.symbol];
    let message = match symbol.kind {
        SymbolKind::Variable(variable) if matches!(variable.space, StateSpace::Global | StateSpace::Const) => {
            pass.require(if *generic { features::INITIAL_GENERIC } else { features::INITIAL_ADDRESS });
            return Ok(());
        }
        SymbolKind::Function(_) if *generic || offset.is_some() => {
            "the address of a function takes neither `generic` nor an offset".into()
        }
        SymbolKind::Function(kind) => {
            let is_kernel = kind == FunctionKind::Entry;
            pass.require(if is_kernel { features::KERNEL_ADDRESS } else { features::INITIAL_FUNCTION });
            address_taken(pass, binding.symbol);
            return Ok(());
        }
        _ => format!("`{name}` is {}; only functions, `.global` and `.const` have a fixed address", symbol.describe()),
    };
    Err(Some(pass.error_about(codes::INITIALIZER, name, symbol, message).into()))
}

fn opaque_fields(pass: &mut Pass, ty: Type, fields: &[(Name, Initializer)]) -> Checked {
    let known: &[&[&str]] = match ty {
        Type::Samplerref => &[&SAMPLING_FIELDS, &["force_unnormalized_coords"]],
        Type::Surfref => &[&SHAPE_FIELDS, &["memory_layout"]],
        _ => &[&SHAPE_FIELDS, &SAMPLING_FIELDS, &TEXTURE_FIELDS],
    };
    fields.iter().try_for_each(|(field, value)| match known.iter().any(|group| group.contains(&field.as_str())) {
        true => field_value(pass, field, value),
        false => bad_value(pass, format!("a `{ty}` has no field `{field}`; it has {}", known.concat().join(", "))),
    })
}

fn field_value(pass: &Pass, field: &Name, value: &Initializer) -> Checked {
    match value {
        Initializer::Const(expr) => evaluate(pass.origin, expr).map(drop).map_err(Some),
        Initializer::Address(word)
            if !word.generic && word.offset.is_none() && FIELD_KEYWORDS.contains(&word.name.as_str()) =>
        {
            Ok(())
        }
        _ => bad_value(pass, format!("`{field}` takes a constant or one of {}", FIELD_KEYWORDS.join(", "))),
    }
}
