//! What variables and parameters have in common: type, alignment and dimensions.

use ptx_ast::names::VariableInfo;
use ptx_ast::tables::TypeKind;
use ptx_ast::{Attribute, Modifier, Name, StateSpace, Storage, Type, Vector, features};

use crate::codes;
use crate::pass::Pass;

/// Returns whether uses of what has this storage can be judged.
pub(crate) fn check(pass: &mut Pass, storage: &Storage) -> bool {
    let Storage { space, ty, vector, .. } = *storage;
    let info = ty.type_info();
    alignment(pass, storage.align);
    for attribute in &storage.attributes {
        let feature = if *attribute == Attribute::Managed { features::MANAGED } else { features::UNIFIED };
        pass.require(feature);
        if space != StateSpace::Global {
            pass.error(codes::DECLARATION, format!("{} applies only to `.global` variables", feature.summary));
        }
    }
    match ty {
        Type::F16x2 => pass.require(features::F16X2_VARIABLE),
        Type::B128 => pass.require(features::B128_VARIABLE),
        _ if info.kind == TypeKind::Opaque => pass.require(features::OPAQUE_TYPE),
        _ => {}
    }
    if ty == Type::Samplerref && pass.options.independent_samplers != Some(true) {
        pass.error_at(codes::TARGET, ty, "a `.samplerref` needs the option `texmode_independent` in `.target`");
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
    pass.error_at(codes::DECLARATION, ty, message);
    false
}

pub(crate) fn alignment(pass: &mut Pass, align: Option<u32>) {
    if let Some(align) = align.filter(|align| !align.is_power_of_two()) {
        pass.error_at(codes::DECLARATION, ".align", format!("an alignment must be a power of two, not {align}"));
    }
}

/// Checks the dimensions of a variable or parameter, and returns whether they are sound.
pub(crate) fn array(pass: &mut Pass, name: &Name, dimensions: &[Option<u64>], info: &VariableInfo) -> bool {
    let message = match dimensions {
        [_, ..] if info.space == StateSpace::Reg => "a register cannot be an array; declare a range or a vector",
        [_, inner @ ..] if inner.iter().any(|length| length.unwrap_or(0) == 0) => {
            "only the first dimension of an array can be left open"
        }
        _ => return true,
    };
    pass.error_at(codes::DECLARATION, name, message);
    false
}
