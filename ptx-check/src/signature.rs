//! The parameters and results of kernels, functions and call prototypes.

use ptx_ast::names::{Symbol, SymbolKind, VariableInfo, VariableRole};
use ptx_ast::tables::TypeKind;
use ptx_ast::{Attribute, Diagnostic, Function, Name, Origin, Parameter, Signature, StateSpace, Type, features};

use crate::directive::{self, Owner};
use crate::pass::Pass;
use crate::{codes, storage};

/// The most bytes of parameters that any kernel can have.
const KERNEL_PARAMETER_BYTES: u64 = 32764;

/// Checks a signature at the current node, and declares its names if it `has_body`.
///
/// ptxas makes variables of the parameters only for a body, and so asks less of a prototype.
pub(crate) fn check(pass: &mut Pass, signature: &Signature, owner: Owner, has_body: bool) {
    let origin = pass.origin;
    let Signature { results, parameters, .. } = signature;
    if owner == Owner::Kernel && !results.is_empty() {
        pass.error(codes::SYNTAX, "a kernel cannot return a value");
    }
    pass.lacks_convention |=
        results.len() > 1 && results.iter().all(|result| result.kind.storage.space == StateSpace::Reg);
    if results.len() > 1 && results.iter().any(|result| result.kind.storage.space != StateSpace::Reg) {
        pass.error(codes::PARAMETER, "several return values must all be in the `.reg` space");
    }

    let results = results.iter().map(|node| (node, VariableRole::Result));
    let mut bytes = 0u64;
    for (node, role) in results.chain(parameters.iter().map(|node| (node, VariableRole::Parameter))) {
        // A built parameter has no place of its own.
        pass.origin = if node.origin() == Origin::Unknown { origin } else { node.origin() };
        let mut symbol = Symbol::parameter(&node.kind, role, pass.origin);
        let Some(&info) = symbol.as_variable() else { continue };
        let is_last = parameters.last().is_some_and(|last| std::ptr::eq(last, node));
        let is_sound = storage_of(pass, &node.kind, &info, owner, has_body);
        if !(is_sound && parameter(pass, &node.kind, &info, owner, is_last)) {
            symbol.kind = SymbolKind::Invalid;
        }
        if info.ty.kind() != TypeKind::Opaque {
            let align = info.true_align().into();
            bytes = bytes.checked_next_multiple_of(align).unwrap_or(bytes).saturating_add(info.size);
        }
        if has_body && let Err(duplicate) = pass.declare_variable(symbol, info.space) {
            pass.duplicate(&node.kind.name, duplicate);
        }
    }

    pass.origin = origin;
    if owner == Owner::Kernel && !has_body {
        pass.require(features::KERNEL_PROTOTYPE);
    } else if owner == Owner::Kernel && !parameters.is_empty() {
        kernel_parameter_bytes(pass, bytes);
    }
    directive::check_all(pass, signature, owner, has_body);
    pass.origin = origin;
}

/// Checks the signature of a prototype that stands in a body.
pub(crate) fn check_nested(pass: &mut Pass, function: &Function) {
    let Signature { results, parameters, .. } = &function.signature;
    for Parameter { storage, name, .. } in results.iter().chain(parameters).map(|node| &node.kind) {
        if storage.ty.kind() == TypeKind::Opaque {
            pass.error_at(codes::PARAMETER, name, format!("a prototype in a body cannot have a `{}`", storage.ty));
        }
    }
    check(pass, &function.signature, Owner::of(function), false);
}

/// Checks a parameter as a variable, and returns whether its uses can be judged.
fn storage_of(pass: &mut Pass, parameter: &Parameter, info: &VariableInfo, owner: Owner, has_body: bool) -> bool {
    let Parameter { name, storage, dimensions, .. } = parameter;
    if name != "_" || owner == Owner::Func {
        parameter_name(pass, parameter);
    }
    storage::attributes(pass, storage, |attribute| {
        !has_body || owner == Owner::Func && *attribute != Attribute::Managed
    });
    if !storage::check(pass, storage, has_body) || !storage::array(pass, name, dimensions, info, has_body) {
        return false;
    }
    if has_body && owner == Owner::Func {
        storage::call_alignment(pass, name, info);
        if is_wide_register(parameter) {
            pass.diagnostics.push(loses_upper_half(pass.origin, name));
        }
        if info.ty.kind() == TypeKind::Opaque && !info.is_array {
            pass.error_at(codes::PARAMETER, name, "only a kernel takes a texture, sampler or surface reference");
            return false;
        }
    }
    !has_body || info.is_array || storage::single(pass, storage)
}

/// Whether it is a `.reg .b128`, of which the receiving side of a call gets only 64 bits.
pub(crate) fn is_wide_register(parameter: &Parameter) -> bool {
    parameter.storage.space == StateSpace::Reg && parameter.storage.ty == Type::B128
}

/// The error for a value that a call passes in such a register.
pub(crate) fn loses_upper_half(origin: Origin, name: &Name) -> Diagnostic {
    let message = format!("ptxas loses the upper half of `{name}`, which a call passes as `.reg .b128`");
    let help = "pass two `.b64` registers, or a `.param .align 16 .b8` array of 16 bytes";
    Diagnostic::error(codes::MISCOMPILED, origin, message).with_focus(name.as_str()).with_help(help)
}

/// Checks a parameter against its owner, and returns whether its uses can be judged.
fn parameter(pass: &mut Pass, parameter: &Parameter, info: &VariableInfo, owner: Owner, is_last: bool) -> bool {
    if let Some(pointer) = parameter.pointer {
        storage::alignment(pass, pointer.align);
        if pointer.ptr {
            pass.require(features::POINTER_PARAMETER);
        }
    }
    let pointee = parameter.pointer.and_then(|pointer| pointer.space);
    let handle = parameter.pointer.and_then(|pointer| pointer.opaque);
    let in_kernel = pass.function.is_some_and(Function::is_kernel);
    let is_open = info.is_array && info.size == 0;
    // To ptxas, a length with the top bit set is negative, and so not too large.
    let is_too_long = parameter.dimensions.iter().flatten().any(|&length| length as i64 > u32::MAX.into());
    let message = match (owner, info.space) {
        _ if parameter.dimensions.len() > 1 => "a parameter has at most one dimension",
        _ if is_too_long => "the length of a parameter must fit in 32 bits",
        _ if !matches!(
            pointee,
            None | Some(StateSpace::Global | StateSpace::Shared | StateSpace::Local | StateSpace::Const)
        ) =>
        {
            "`.ptr` points to `.global`, `.shared`, `.local` or `.const` memory"
        }
        _ if handle.is_some_and(|ty| ty.kind() != TypeKind::Opaque) => {
            "the only types after `.ptr` are `.texref`, `.samplerref` and `.surfref`"
        }
        (Owner::Kernel, StateSpace::Param) if is_open => "a kernel's array parameter needs a length",
        (Owner::Kernel, StateSpace::Param) => return true,
        (Owner::Kernel, _) => "a kernel's parameter must be in the `.param` space",
        _ if parameter.pointer.is_some() && !(owner == Owner::CallPrototype && in_kernel) => {
            "only a kernel's parameter takes `.ptr` or `.align` after its type"
        }
        _ if is_open && !is_last => "only the last parameter can be an array without a length",
        (_, StateSpace::Reg) => return true,
        (_, StateSpace::Param) => {
            pass.require(if is_open { features::UNSIZED_PARAMETER } else { features::FUNCTION_PARAMETER });
            return true;
        }
        _ => "a function's parameter must be in the `.param` or `.reg` space",
    };
    pass.error_at(codes::PARAMETER, &parameter.name, message);
    false
}

fn parameter_name(pass: &mut Pass, parameter: &Parameter) {
    if !parameter.name.can_be_declared() {
        pass.error(codes::BAD_NAME, format!("`{}` is not a valid name for a parameter", parameter.name));
    }
}

fn kernel_parameter_bytes(pass: &mut Pass, bytes: u64) {
    match bytes {
        0..=256 => pass.require(features::KERNEL_PARAMETER_LIST),
        257..=4352 => pass.require(features::KERNEL_PARAMETERS_OVER_256),
        4353..=KERNEL_PARAMETER_BYTES => pass.require(features::KERNEL_PARAMETERS_OVER_4352),
        _ => {
            let message = format!("the kernel has {bytes} bytes of parameters, of at most {KERNEL_PARAMETER_BYTES}");
            pass.error(codes::TOO_LARGE, message);
        }
    }
}
