//! The parts of the ISA other than instructions.

use ptx::ast::ISA;
use ptx::ast::tables::{EnumInfo, Feature, SpecialRegister, TargetInfo};
use serde_json::{Value, json};

use super::list;
use super::value::{Values, word, words};
use crate::naming::{flag_names, variant_name};

pub fn target(target: &TargetInfo) -> Value {
    json!({
        "name": target.name,
        "number": target.number,
        "suffix": target.suffix,
        "since": target.since.to_string(),
        "documented": target.documented.to_string(),
        "param_base": target.param_base,
    })
}

pub fn types() -> Value {
    list(ISA.words.iter().filter_map(|it| Some((it.text, it.ty?))), |(name, ty)| {
        json!({
            "name": name,
            "kind": variant_name(ty.kind),
            "bits": ty.bits,
            "stands_for": word(ty.real),
            "registers": words(ty.registers),
            "wider": words(ty.wider),
            "literals": flag_names(ty.literals.iter_names()),
            "wide_in": words(ty.wide_in),
        })
    })
}

pub fn modifier_enum(info: &EnumInfo) -> Value {
    json!({"name": info.name, "summary": info.summary, "members": words(info.members), "uniform": info.uniform})
}

pub fn special_register(register: &SpecialRegister) -> Value {
    json!({
        "name": register.name,
        "summary": register.summary,
        "count": register.count,
        "lanes": register.lanes,
        "type": word(register.ty),
        "narrow": words(register.narrow),
        "volatile": register.volatile,
        "coordinate": register.coordinate.map(variant_name),
        "directive": register.directive,
        "gates": Values::without_modifiers().gates(register.gates),
    })
}

pub fn feature(feature: &Feature) -> Value {
    json!({"name": feature.name, "summary": feature.summary, "gates": Values::without_modifiers().gates(feature.gates)})
}
