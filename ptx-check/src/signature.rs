//! The parameters and results of kernels, functions and call prototypes.

use ptx_ast::names::{Symbol, SymbolKind, VariableInfo, VariableRole};
use ptx_ast::tables::TypeKind;
use ptx_ast::{Parameter, Signature, StateSpace, features};

use crate::directive::{self, Owner};
use crate::pass::{Pass, is_identifier};
use crate::{codes, storage};

/// The most bytes of parameters that any kernel can have.
const KERNEL_PARAMETER_BYTES: u64 = 32764;
/// The strictest alignment of a function's parameter.
const PARAMETER_ALIGNMENT: u32 = 128;

/// Checks a signature at the current node, and declares its names if they `are_used` by a body.
pub(crate) fn check(pass: &mut Pass, signature: &Signature, owner: Owner, are_used: bool) {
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
        pass.origin = if node.origin() == ptx_ast::Origin::Unknown { origin } else { node.origin() };
        let mut symbol = Symbol::parameter(&node.kind, role, pass.origin);
        let Some(&info) = symbol.as_variable() else { continue };
        let is_last = parameters.last().is_some_and(|last| std::ptr::eq(last, node));
        if !parameter(pass, &node.kind, &info, owner, is_last) {
            symbol.kind = SymbolKind::Invalid;
        }
        if info.ty.kind() != TypeKind::Opaque {
            bytes = bytes.checked_next_multiple_of(info.align.into()).unwrap_or(bytes).saturating_add(info.size);
        }
        if are_used && let Err(duplicate) = pass.scopes.declare(symbol) {
            pass.duplicate(&node.kind.name, duplicate);
        }
    }

    pass.origin = origin;
    if owner == Owner::Kernel && !parameters.is_empty() {
        kernel_parameter_bytes(pass, bytes);
    }
    directive::check_all(pass, signature, owner);
    pass.origin = origin;
}

/// Returns whether uses of the parameter can be judged.
fn parameter(pass: &mut Pass, parameter: &Parameter, info: &VariableInfo, owner: Owner, is_last: bool) -> bool {
    let name = &parameter.name;
    if name != "_" || owner == Owner::Func {
        parameter_name(pass, parameter);
    }
    if !storage::check(pass, &parameter.storage) || !storage::array(pass, name, &parameter.dimensions, info) {
        return false;
    }
    if let Some(pointer) = parameter.pointer {
        storage::alignment(pass, pointer.align);
        if pointer.ptr {
            pass.require(features::POINTER_PARAMETER);
        }
    }
    let pointee = parameter.pointer.and_then(|pointer| pointer.space);
    let handle = parameter.pointer.and_then(|pointer| pointer.opaque);
    let is_open = info.is_array && info.size == 0;
    let message = match (owner, info.space) {
        _ if parameter.dimensions.len() > 1 => "a parameter has at most one dimension",
        (Owner::Kernel, _)
            if !matches!(
                pointee,
                None | Some(StateSpace::Global | StateSpace::Shared | StateSpace::Local | StateSpace::Const)
            ) =>
        {
            "`.ptr` points to `.global`, `.shared`, `.local` or `.const` memory"
        }
        (Owner::Kernel, _) if handle.is_some_and(|ty| ty.kind() != TypeKind::Opaque) => {
            "the only types after `.ptr` are `.texref`, `.samplerref` and `.surfref`"
        }
        (Owner::Kernel, StateSpace::Param) if is_open => "a kernel's array parameter needs a length",
        (Owner::Kernel, StateSpace::Param) => return true,
        (Owner::Kernel, _) => "a kernel's parameter must be in the `.param` space",
        _ if parameter.pointer.is_some() => "only a kernel's parameter takes `.ptr` or `.align` after its type",
        _ if info.ty.kind() == TypeKind::Opaque => "only a kernel takes a texture, sampler or surface reference",
        _ if is_open && !is_last => "only the last parameter can be an array without a length",
        _ if info.align > PARAMETER_ALIGNMENT => "a function's parameter is aligned to at most 128 bytes",
        (_, StateSpace::Reg) => return true,
        (_, StateSpace::Param) => {
            pass.require(if is_open { features::UNSIZED_PARAMETER } else { features::FUNCTION_PARAMETER });
            return true;
        }
        _ => "a function's parameter must be in the `.param` or `.reg` space",
    };
    pass.error_at(codes::PARAMETER, name, message);
    false
}

fn parameter_name(pass: &mut Pass, parameter: &Parameter) {
    if !is_identifier(&parameter.name) {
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
