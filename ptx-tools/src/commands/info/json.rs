//! The format of `info` for programs. Fields may be added, and none may change.

use ptx::analysis::{Kernel, ParameterLayout, UndefinedName};
use ptx::ast::{Function, Node, Parameter, Pointer};
use ptx::names::VariableInfo;
use serde_json::{Value, json};

use super::demangle::demangle;
use super::{Outline, Summary, directives, pointee, type_text};

pub fn of(summary: &Summary<'_>) -> Value {
    object([
        ("file", summary.file.into()),
        ("version", summary.version.to_string().into()),
        ("target", summary.target.into()),
        ("arch", summary.architecture.name.into()),
        ("kernels", summary.kernels.iter().map(|it| kernel(summary.outline, it)).collect()),
        ("functions", summary.functions.iter().map(|it| device_function(summary.outline, it)).collect()),
        ("undefined", summary.undefined.iter().map(undefined).collect()),
        ("opcodes", summary.opcodes.iter().copied().collect()),
    ])
}

/// Unlike `json!`, this does not copy the values.
fn object(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    fields.into_iter().collect()
}

/// What kernels and device functions both have, and then `own`.
fn function(outline: &Outline, function: &Function, own: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let common = [
        ("name", function.name.as_str().into()),
        ("demangled", demangle(function.name.as_str()).into()),
        ("linkage", function.linkage.map(|linkage| linkage.as_str()).into()),
        ("instructions", outline.instructions_of(function).into()),
        ("opcodes", outline.opcodes_of(function).iter().cloned().collect()),
    ];
    object(common.into_iter().chain(own))
}

fn kernel(outline: &Outline, kernel: &Kernel<'_>) -> Value {
    let parameter = |it: &ParameterLayout<'_>| {
        let ty = type_text(it.storage, it.dimensions);
        let fields =
            json!({"name": it.name.as_str(), "type": ty, "offset": it.offset, "size": it.size, "align": it.align});
        with_pointer(fields, it.pointer)
    };
    let shared = kernel.shared.iter().map(|it| json!({"name": it.name.as_str(), "size": it.size, "align": it.align}));
    let bounds = directives(&kernel.bounds).map(|(name, numbers)| match numbers[..] {
        [] => (name, json!(true)),
        [number] => (name, json!(number)),
        _ => (name, json!(numbers)),
    });
    let own = [
        ("params", kernel.parameters.iter().map(parameter).collect()),
        ("param_bytes", kernel.parameter_bytes().into()),
        ("launch_bounds", object(bounds)),
        ("shared", shared.collect()),
        ("shared_bytes", kernel.shared_bytes().into()),
        ("dynamic_shared", kernel.has_dynamic_shared().into()),
    ];
    function(outline, kernel.function, own)
}

fn device_function(outline: &Outline, definition: &Function) -> Value {
    let parameter = |Node { kind: it, .. }: &Node<Parameter>| {
        let VariableInfo { space, size, align, .. } = VariableInfo::new(&it.storage, &it.dimensions, None);
        let (space, ty) = (space.to_string(), type_text(&it.storage, &it.dimensions));
        with_pointer(
            json!({"name": it.name.as_str(), "space": space, "type": ty, "size": size, "align": align}),
            it.pointer,
        )
    };
    let lists = [("results", &definition.signature.results), ("params", &definition.signature.parameters)];
    function(outline, definition, lists.map(|(name, list)| (name, list.iter().map(parameter).collect())))
}

fn with_pointer(mut parameter: Value, pointer: Option<Pointer>) -> Value {
    if let Some(pointer) = pointer {
        parameter["ptr"] = json!({"space": pointee(&pointer), "align": pointer.align});
    }
    parameter
}

fn undefined(undefined: &UndefinedName<'_>) -> Value {
    let kind = match &undefined.declaration {
        Some(symbol) if symbol.as_variable().is_some() => "variable",
        Some(_) => "function",
        None => "undeclared",
    };
    json!({"name": undefined.name.as_str(), "demangled": demangle(undefined.name.as_str()), "kind": kind})
}
