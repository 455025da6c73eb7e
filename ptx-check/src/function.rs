//! Kernels and functions: their parameters and directives.

use ptx_ast::tables::{Feature, TypeKind};
use ptx_ast::{
    Attribute, Function, FunctionDirective, FunctionKind, Item, Language, Linkage, Node, Parameter, Signature,
    StateSpace, features,
};

use crate::checker::{Checker, is_identifier};
use crate::codes;
use crate::instruction::Signatures;
use crate::pragma::Place;
use crate::scopes::{Symbol, SymbolKind, VariableInfo, VariableRole};

/// The most bytes of parameters that any kernel can have.
const KERNEL_PARAMETER_BYTES: u64 = 32764;
/// The strictest alignment of a function's parameter.
const PARAMETER_ALIGNMENT: u32 = 128;
/// The most registers that `.abi_preserve` and `.abi_preserve_control` can name on any target.
const PRESERVED_REGISTERS: u32 = 237;
const PRESERVED_CONTROL_REGISTERS: u32 = 11;
/// The order of a `.func`'s directives, by how their names start. A kernel's are in any order.
const FUNC_DIRECTIVE_ORDER: [&str; 4] = [".noreturn", ".abi_preserve", ".local_maxnreg", ".language"];
/// The names of `.language`, by code.
const LANGUAGES: [&str; 11] =
    ["unknown", "", "", "ptx", "nvvm", "cuda c++", "cuda c++ tile", "tile ir", "python-cutile", "fortran", "optix"];

/// What a signature belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    Kernel,
    Func,
    CallPrototype,
}

impl<'m> Checker<'m> {
    pub fn function(&mut self, function: &'m Function, signatures: &mut Signatures) {
        let known = self.diagnostics.len();
        self.function_head(function);
        let body = function.body.as_deref().unwrap_or_default();
        self.function = Some(function);
        self.update_context();
        self.calls.cta_group = None;
        self.scopes.enter_block(body);
        self.signature(&function.signature, owner(function), function.body.is_some());
        if self.diagnostics.len() != known {
            let Function { linkage, kind, attributes, name, signature, .. } = function;
            let (attributes, name, signature) = (attributes.clone(), name.clone(), signature.clone());
            let head = Function { linkage: *linkage, kind: *kind, attributes, name, signature, body: None };
            self.add_excerpts(known, &Item::from(head));
        }
        self.statements(body, signatures);
        self.scopes.leave_block();
        self.function = None;
    }

    pub fn nested_prototype(&mut self, function: &'m Function) {
        if function.body.is_some() {
            self.error(codes::SYNTAX, format!("`{}` cannot be defined inside another function", function.name));
        }
        self.function_head(function);
        self.signature(&function.signature, owner(function), false);
    }

    fn function_head(&mut self, function: &'m Function) {
        let name = &function.name;
        self.identifier(name);
        match function.linkage {
            Some(Linkage::Weak) => self.require(features::WEAK),
            Some(Linkage::Common) => self.error(codes::DECLARATION, "a function cannot be `.common`"),
            Some(Linkage::Extern) if function.body.is_some() => {
                self.error_at(codes::DECLARATION, name, format!("`{name}` is `.extern`, so it cannot have a body"));
            }
            _ => {}
        }
        for attribute in &function.attributes {
            match attribute {
                Attribute::Unified(..) if function.attributes.len() == 1 => self.require(features::UNIFIED),
                _ => self.error(codes::DECLARATION, "a function takes one attribute, `.unified`"),
            }
        }
        self.declare_function(function);
    }

    /// Checks a signature at the current node, and declares its names if they `are_used` by a body.
    pub fn signature(&mut self, signature: &'m Signature, owner: Owner, are_used: bool) {
        let origin = self.origin;
        let Signature { results, parameters, .. } = signature;
        if owner == Owner::Kernel && !results.is_empty() {
            self.error(codes::SYNTAX, "a kernel cannot return a value");
        }
        self.calls.lacks_convention |=
            results.len() > 1 && results.iter().all(|result| result.kind.storage.space == StateSpace::Reg);
        if results.len() > 1 && results.iter().any(|result| result.kind.storage.space != StateSpace::Reg) {
            self.error(codes::PARAMETER, "several return values must all be in the `.reg` space");
        }

        let results = results.iter().map(|node| (node, VariableRole::Result));
        let mut bytes = 0u64;
        for (node, role) in results.chain(parameters.iter().map(|node| (node, VariableRole::Parameter))) {
            // A built parameter has no place of its own.
            self.origin = if node.origin() == ptx_ast::Origin::Unknown { origin } else { node.origin() };
            let mut symbol = Symbol::parameter(&node.kind, role, self.origin);
            let Some(&info) = symbol.as_variable() else { continue };
            let is_last = parameters.last().is_some_and(|last| std::ptr::eq(last, node));
            if !self.parameter(&node.kind, &info, owner, is_last) {
                symbol.kind = SymbolKind::Invalid;
            }
            if info.ty.kind() != TypeKind::Opaque {
                bytes = bytes.checked_next_multiple_of(info.align.into()).unwrap_or(bytes).saturating_add(info.size);
            }
            if are_used && let Err(duplicate) = self.scopes.declare(symbol) {
                self.duplicate(&node.kind.name, duplicate);
            }
        }

        self.origin = origin;
        if owner == Owner::Kernel && !parameters.is_empty() {
            self.kernel_parameter_bytes(bytes);
        }
        self.directives(signature, owner);
        self.origin = origin;
    }

    /// Returns whether uses of the parameter can be judged.
    fn parameter(&mut self, parameter: &Parameter, info: &VariableInfo, owner: Owner, is_last: bool) -> bool {
        let name = &parameter.name;
        if name != "_" || owner == Owner::Func {
            self.parameter_name(parameter);
        }
        if !self.storage(&parameter.storage) || !self.array(name, &parameter.dimensions, info) {
            return false;
        }
        if let Some(pointer) = parameter.pointer {
            self.alignment(pointer.align);
            if pointer.ptr {
                self.require(features::POINTER_PARAMETER);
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
                self.require(if is_open { features::UNSIZED_PARAMETER } else { features::FUNCTION_PARAMETER });
                return true;
            }
            _ => "a function's parameter must be in the `.param` or `.reg` space",
        };
        self.error_at(codes::PARAMETER, name, message);
        false
    }

    fn parameter_name(&mut self, parameter: &Parameter) {
        if !is_identifier(&parameter.name) {
            self.error(codes::BAD_NAME, format!("`{}` is not a valid name for a parameter", parameter.name));
        }
    }

    fn kernel_parameter_bytes(&mut self, bytes: u64) {
        match bytes {
            0..=256 => self.require(features::KERNEL_PARAMETER_LIST),
            257..=4352 => self.require(features::KERNEL_PARAMETERS_OVER_256),
            4353..=KERNEL_PARAMETER_BYTES => self.require(features::KERNEL_PARAMETERS_OVER_4352),
            _ => {
                let message =
                    format!("the kernel has {bytes} bytes of parameters, of at most {KERNEL_PARAMETER_BYTES}");
                self.error(codes::TOO_LARGE, message);
            }
        }
    }

    fn directives(&mut self, signature: &Signature, owner: Owner) {
        let origin = self.origin;
        // The names so far, each once.
        let mut seen: Vec<&str> = Vec::new();
        for node in &signature.directives {
            self.origin = if node.origin() == ptx_ast::Origin::Unknown { origin } else { node.origin() };
            self.directive(&node.kind, signature, owner, &seen);
            if !seen.contains(&node.kind.name()) {
                seen.push(node.kind.name());
            }
        }
        let is_dependent = |node: &&Node<FunctionDirective>| node.kind == FunctionDirective::BlocksAreClusters;
        if let Some(node) = signature.directives.iter().find(is_dependent)
            && !(seen.contains(&".reqntid") && seen.contains(&".reqnctapercluster"))
        {
            self.origin = node.origin();
            self.error(codes::DIRECTIVE, "`.blocksareclusters` needs both `.reqntid` and `.reqnctapercluster`");
        }
    }

    fn directive(&mut self, directive: &FunctionDirective, signature: &Signature, owner: Owner, earlier: &[&str]) {
        use FunctionDirective as D;
        let name = directive.name();
        let (feature, only_for) = describe(directive);
        if only_for.is_some_and(|kind| (kind == FunctionKind::Entry) != (owner == Owner::Kernel)) {
            let kind = if owner == Owner::Kernel { "a `.func`" } else { "a kernel" };
            return self.error(codes::DIRECTIVE, format!("`{name}` applies only to {kind}"));
        }
        if let D::Pragma(pragma) = directive {
            return self.pragma(pragma, Place::Head);
        }
        self.require(feature);

        let rivals = [(".maxntid", ".reqntid"), (".maxclusterrank", ".reqnctapercluster")];
        let rival = rivals.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == name);
        let rival = rival.map_or("", |pair| pair.1);
        let rank = |name: &str| FUNC_DIRECTIVE_ORDER.iter().position(|prefix| name.starts_with(prefix));
        let follows = earlier.iter().copied().find(|other| rank(other) > rank(name)).unwrap_or_default();
        let may_be_zero = !matches!(
            directive,
            D::MaxNtid(_)
                | D::ReqNtid(_)
                | D::MaxNreg(_)
                | D::LocalMaxNreg(_)
                | D::MinNctaPerSm(_)
                | D::MaxNctaPerSm(_)
        );
        let message = match directive {
            _ if earlier.contains(&rival) => format!("`{name}` cannot be combined with `{rival}`"),
            _ if owner != Owner::Kernel && earlier.contains(&name) => {
                format!("`{name}` is written twice")
            }
            _ if !may_be_zero && directive.numbers().contains(&0) => format!("`{name}` must be above zero"),
            D::MaxNtid(shape) | D::ReqNtid(shape) | D::ReqNctaPerCluster(shape) if !(1..=3).contains(&shape.len()) => {
                format!("`{name}` takes one to three numbers")
            }
            D::NoReturn if !signature.results.is_empty() => "a `.noreturn` function cannot return a value".into(),
            _ if owner == Owner::CallPrototype && only_for.is_none() => format!("a `.callprototype` takes no `{name}`"),
            _ if owner != Owner::Kernel && !follows.is_empty() => format!("`{name}` must come before `{follows}`"),
            D::AbiPreserve(count) if *count > PRESERVED_REGISTERS => {
                format!("`{name}` can keep at most {PRESERVED_REGISTERS} registers")
            }
            D::AbiPreserveControl(count) if *count > PRESERVED_CONTROL_REGISTERS => {
                format!("`{name}` can keep at most {PRESERVED_CONTROL_REGISTERS} registers")
            }
            D::Language(languages) if languages.is_empty() || !languages.iter().all(is_known_language) => {
                let names: Vec<_> = LANGUAGES.into_iter().filter(|name| !name.is_empty()).collect();
                format!("`.language` takes a code below {}, or one of {names:?}", LANGUAGES.len())
            }
            _ => return,
        };
        self.error(codes::DIRECTIVE, message);
    }
}

fn owner(function: &Function) -> Owner {
    if function.is_kernel() { Owner::Kernel } else { Owner::Func }
}

/// A directive's gates, and the only kind of function that takes it.
fn describe(directive: &FunctionDirective) -> (&'static Feature, Option<FunctionKind>) {
    let (kernel, func) = (Some(FunctionKind::Entry), Some(FunctionKind::Func));
    match directive {
        FunctionDirective::MaxNtid(_) => (features::MAXNTID, kernel),
        FunctionDirective::ReqNtid(_) => (features::REQNTID, kernel),
        FunctionDirective::ReqNctaPerCluster(_) => (features::REQNCTAPERCLUSTER, kernel),
        FunctionDirective::MaxNreg(_) => (features::MAXNREG, kernel),
        FunctionDirective::LocalMaxNreg(_) => (features::LOCAL_MAXNREG, None),
        FunctionDirective::MinNctaPerSm(_) => (features::MINNCTAPERSM, kernel),
        FunctionDirective::MaxNctaPerSm(_) => (features::MAXNCTAPERSM, kernel),
        FunctionDirective::MaxClusterRank(_) => (features::MAXCLUSTERRANK, kernel),
        FunctionDirective::MinPerCtaMemory(_) => (features::MINPERCTAMEMORY, kernel),
        FunctionDirective::ExplicitCluster => (features::EXPLICITCLUSTER, kernel),
        FunctionDirective::BlocksAreClusters => (features::BLOCKSARECLUSTERS, kernel),
        FunctionDirective::AbiPreserve(_) => (features::ABI_PRESERVE, func),
        FunctionDirective::AbiPreserveControl(_) => (features::ABI_PRESERVE_CONTROL, func),
        FunctionDirective::NoReturn => (features::NORETURN, func),
        FunctionDirective::Language(_) => (features::LANGUAGE, None),
        FunctionDirective::Pragma(_) => (features::PRAGMA, kernel),
    }
}

fn is_known_language(language: &Language) -> bool {
    match language {
        Language::Code(code) => (*code as usize) < LANGUAGES.len(),
        Language::Name(name) => {
            LANGUAGES.iter().any(|known| !known.is_empty() && known.eq_ignore_ascii_case(name.as_str()))
        }
    }
}
