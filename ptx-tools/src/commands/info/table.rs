//! The format of `info` for people.

use ptx::analysis::{Kernel, ParameterLayout, UndefinedName};
use ptx::ast::{Function, Node, Parameter};
use ptx::names::Symbol;

use super::demangle::demangle;
use super::{Outline, Summary, directives, pointee, type_text};

/// The column at which the facts about a function start.
const FACTS_AT: usize = 17;
/// One huge type must not widen every row.
const WIDEST_COLUMN: usize = 60;

pub fn of(summary: &Summary<'_>) -> String {
    let Summary { version, target, architecture, kernels, functions, undefined, opcodes, .. } = summary;
    let mut text = format!("PTX {version} for {target}: {}", counted(kernels.len(), "kernel"));
    if !functions.is_empty() {
        text += &format!(" and {}", counted(functions.len(), "function"));
    }
    text += &format!(", laid out for {}\n", architecture.name);
    text.extend(kernels.iter().map(|it| kernel(summary.outline, it)));
    text.extend(functions.iter().map(|it| device_function(summary.outline, it)));
    text += &section("used but not defined", undefined.iter().map(undefined_name));
    let total = counted(opcodes.iter().map(|(_, count)| count).sum(), "instruction");
    let width = opcodes.first().map_or(0, |(_, count)| count.to_string().len());
    text + &section(&total, opcodes.iter().map(|(name, count)| format!("{count:>width$}  {name}")))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A title over indented lines, or nothing if there are none.
fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|line| format!("  {line}\n")).collect();
    if lines.is_empty() { lines } else { format!("\n{title}\n{lines}") }
}

/// The lines that kernels and device functions both have, and then those of `own` that have a value.
fn facts<const N: usize>(
    outline: &Outline,
    function: &Function,
    own: [(&str, Option<String>); N],
) -> impl Iterator<Item = String> {
    let count = outline.instructions_of(function).to_string();
    let common = [("demangled", demangle(function.name.as_str())), ("instructions", Some(count))];
    common.into_iter().chain(own).filter_map(|(title, value)| Some(format!("{title:<0$}{1}", FACTS_AT - 2, value?)))
}

fn kernel(outline: &Outline, kernel: &Kernel<'_>) -> String {
    let bounds = directives(&kernel.bounds).map(|(name, numbers)| {
        let numbers: Vec<_> = numbers.iter().map(u32::to_string).collect();
        format!(".{name} {}", numbers.join(", ")).trim_end().to_owned()
    });
    let dynamic = if kernel.has_dynamic_shared() { ", and dynamic" } else { "" };
    let own = [
        ("launch bounds", bounds.reduce(|all, next| all + "; " + &next)),
        ("shared memory", Some(format!("{} bytes{dynamic}", kernel.shared_bytes()))),
        ("parameters", Some(format!("{} bytes", kernel.parameter_bytes()))),
    ];

    let mut lines: Vec<_> = facts(outline, kernel.function, own).collect();
    if !kernel.parameters.is_empty() {
        let types: Vec<_> = kernel.parameters.iter().map(parameter_type).collect();
        let width = types.iter().map(String::len).fold("type".len(), usize::max).min(WIDEST_COLUMN);
        lines.push(format!("  {:>6}  {:>6}  {:>5}  {:<width$}  name", "offset", "size", "align", "type"));
        lines.extend(
            kernel.parameters.iter().zip(types).map(|(it, ty)| {
                format!("  {:>6}  {:>6}  {:>5}  {ty:<width$}  {}", it.offset, it.size, it.align, it.name)
            }),
        );
    }
    section(kernel.function.name.as_str(), lines.into_iter())
}

fn parameter_type(parameter: &ParameterLayout<'_>) -> String {
    let pointer = parameter.pointer.iter().flat_map(|pointer| {
        [pointer.ptr.then(|| ".ptr".into()), pointee(pointer), pointer.align.map(|align| format!(".align {align}"))]
    });
    pointer.flatten().fold(type_text(parameter.storage, parameter.dimensions), |text, word| text + " " + &word)
}

fn device_function(outline: &Outline, function: &Function) -> String {
    let list = |list: &[Node<Parameter>]| {
        let lines: Vec<_> = list.iter().map(ToString::to_string).collect();
        (!lines.is_empty()).then(|| lines.join(&format!("\n{:FACTS_AT$}", "")))
    };
    let own = [("returns", list(&function.signature.results)), ("parameters", list(&function.signature.parameters))];
    let linkage = function.linkage.map_or(String::new(), |linkage| format!("{} ", linkage.as_str()));
    section(&format!("{linkage}.func {}", function.name), facts(outline, function, own))
}

fn undefined_name(UndefinedName { name, declaration, .. }: &UndefinedName<'_>) -> String {
    let kind = declaration.as_ref().map_or("not declared".into(), Symbol::describe);
    format!("{name}: {kind}{}", demangle(name.as_str()).map_or(String::new(), |source| format!(", {source}")))
}
