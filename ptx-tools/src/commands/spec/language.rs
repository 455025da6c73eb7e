//! The parts of the ISA other than instructions.

use ptx::ast::ISA;
use ptx::ast::tables::{EnumInfo, Feature, Release, SpecialRegister, TargetInfo, TargetSet};
use serde_json::{Value, json};

use super::list;
use super::value::{Values, targets, word, words};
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

pub fn release(release: &Release) -> Value {
    let shared_limits = ISA.targets_in(release.architectures).map(|it| (it.name, release.shared_limit(it)));
    json!({
        "cuda": release.cuda.to_string(),
        "driver": release.driver,
        "version": release.isa.to_string(),
        "targets": targets(release.targets),
        "architectures": targets(release.architectures),
        "narrow_addresses": targets(TargetSet(release.narrow_addresses.0 & release.architectures.0)),
        "shared_bytes": Value::from_iter(shared_limits),
        "takes": flag_names(release.takes.iter_names()),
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
