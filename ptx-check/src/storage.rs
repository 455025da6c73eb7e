//! What variables and parameters have in common: type, alignment and dimensions.

use ptx_ast::names::VariableInfo;
use ptx_ast::tables::{Feature, TypeKind};
use ptx_ast::{Attribute, Modifier, Name, StateSpace, Storage, Type, Vector, features};

use crate::codes;
use crate::pass::Pass;

/// The strictest alignment of what a call passes.
const PARAMETER_ALIGNMENT: u32 = 128;

/// Checks what holds wherever a storage is written, and returns whether uses of what has it can be judged.
///
/// A variable `is_made` of it unless it stands in a prototype, or in a declaration without names.
pub(crate) fn check(pass: &mut Pass, storage: &Storage, is_made: bool) -> bool {
    let Storage { ty, vector, .. } = *storage;
    alignment(pass, storage.align);
    storage.attributes.iter().for_each(|attribute| pass.require(feature_of(attribute)));
    if ty == Type::F16x2 && vector.is_none() {
        pass.require(features::F16X2_VARIABLE);
    }
    let message = match (ty.kind(), vector) {
        _ if !is_declarable(ty) && (is_made || vector.is_some() || !is_in_grammar(ty)) => {
            format!("`{ty}` is a type of instructions only; declare `.b{}` instead", ty.bits().max(8))
        }
        (TypeKind::Pred | TypeKind::Opaque, Some(_)) => format!("there are no vectors of `{ty}`"),
        (_, Some(vector)) if !matches!(vector, Vector::V2 | Vector::V4) => {
            format!("a variable cannot be `{vector}`: it has at most 4 components")
        }
        (_, Some(vector)) if storage.element_size() > 16 => format!("`{vector} {ty}` exceeds 128 bits"),
        _ => return true,
    };
    pass.error_at(codes::DECLARATION, ty, message);
    false
}

/// Whether a variable can have this type. An operand of such a type takes registers of that very type.
fn is_declarable(ty: Type) -> bool {
    ty.kind() == TypeKind::Opaque || ty.type_info().registers.contains(&ty.word())
}

/// Whether the grammar of ptxas has this as a type. The others are mere modifiers to it.
pub(crate) fn is_in_grammar(ty: Type) -> bool {
    const MODIFIERS: [&str; 7] = [".bf16", ".bf16x2", ".tf32", ".u8x4", ".s8x4", ".ue5m3x2", ".e2m1p4x4"];
    ty.kind() == TypeKind::Opaque || !ty.type_info().registers.is_empty() && !MODIFIERS.contains(&ty.as_str())
}

/// Like [`check`], for what ptxas asks only where it makes a variable that is no array. A prototype makes none.
#[inline]
pub(crate) fn single(pass: &mut Pass, storage: &Storage) -> bool {
    let Storage { space, ty, vector, .. } = *storage;
    match ty {
        Type::B128 => pass.require(features::B128_VARIABLE),
        _ if ty.kind() == TypeKind::Opaque => pass.require(features::OPAQUE_TYPE),
        _ => {}
    }
    let (code, message) = match ty {
        Type::Samplerref if pass.options.independent_samplers != Some(true) => {
            (codes::TARGET, "a `.samplerref` needs the option `texmode_independent` in `.target`")
        }
        Type::Pred if space != StateSpace::Reg => (codes::DECLARATION, "a predicate must be in the `.reg` space"),
        _ if space == StateSpace::Param && (vector.is_some() || ty == Type::F16x2) => {
            (codes::DECLARATION, "a `.param` variable cannot be a vector or `.f16x2`; use an aligned array of `.b8`")
        }
        _ => return true,
    };
    pass.error_at(code, ty, message);
    false
}

fn feature_of(attribute: &Attribute) -> &'static Feature {
    if *attribute == Attribute::Managed { features::MANAGED } else { features::UNIFIED }
}

/// Attributes belong in `.global`. Elsewhere, ptxas `overlooks` some.
#[inline]
pub(crate) fn attributes(pass: &mut Pass, storage: &Storage, overlooks: impl Fn(&Attribute) -> bool) {
    for attribute in storage.attributes.iter().filter(|_| storage.space != StateSpace::Global) {
        let message = format!("{} applies only to `.global` variables", feature_of(attribute).summary);
        match overlooks(attribute) {
            true => pass.warning_at(codes::DECLARATION, ".attribute", message),
            false => pass.error(codes::DECLARATION, message),
        }
    }
}

/// Checks the alignment of a `.param` variable that a call can pass.
pub(crate) fn call_alignment(pass: &mut Pass, name: &Name, info: &VariableInfo) {
    if info.space == StateSpace::Param && info.align > PARAMETER_ALIGNMENT {
        let message = format!("a function's parameter is aligned to at most {PARAMETER_ALIGNMENT} bytes");
        pass.error_at(codes::PARAMETER, name, message);
    }
}

#[inline]
pub(crate) fn alignment(pass: &mut Pass, align: Option<u32>) {
    if let Some(align) = align.filter(|align| !align.is_power_of_two()) {
        pass.error_at(codes::DECLARATION, ".align", format!("an alignment must be a power of two, not {align}"));
    }
}

/// Checks the dimensions of a variable or parameter, and returns whether they are sound.
#[inline]
pub(crate) fn array(
    pass: &mut Pass,
    name: &Name,
    dimensions: &[Option<u64>],
    info: &VariableInfo,
    is_made: bool,
) -> bool {
    let message = match dimensions {
        [_, ..] if info.space == StateSpace::Reg && (is_made || info.size == 0) => {
            "a register cannot be an array; declare a range or a vector"
        }
        [_, ..] if info.ty == Type::Pred => "there are no arrays of `.pred`",
        [_, inner @ ..] if inner.iter().any(|length| length.unwrap_or(0) == 0) => {
            "only the first dimension of an array can be left open"
        }
        _ => return true,
    };
    pass.error_at(codes::DECLARATION, name, message);
    false
}
