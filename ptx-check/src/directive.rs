//! The directives between a function's parameters and its body.

use ptx_ast::{Function, FunctionDirective, FunctionKind, Language, Node, Signature};

use crate::codes;
use crate::pass::Pass;
use crate::pragma::{self, Place};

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

impl Owner {
    pub fn of(function: &Function) -> Self {
        if function.is_kernel() { Self::Kernel } else { Self::Func }
    }
}

pub(crate) fn check_all(pass: &mut Pass, signature: &Signature, owner: Owner, has_body: bool) {
    let origin = pass.origin;
    // The names so far, each once.
    let mut seen: Vec<&str> = Vec::new();
    for node in &signature.directives {
        pass.origin = if node.origin() == ptx_ast::Origin::Unknown { origin } else { node.origin() };
        directive(pass, &node.kind, signature, owner, has_body, &seen);
        if !seen.contains(&node.kind.name()) {
            seen.push(node.kind.name());
        }
    }
    // Of several, the last counts, and to ptxas a first number of 0 means that there is none.
    let is_set = |name| {
        let last = signature.directives.iter().rfind(|node| node.kind.name() == name);
        last.is_some_and(|node| node.kind.numbers().first() != Some(&0))
    };
    let is_dependent = |node: &&Node<FunctionDirective>| node.kind == FunctionDirective::BlocksAreClusters;
    if let Some(node) = signature.directives.iter().find(is_dependent)
        && !(is_set(".reqntid") && is_set(".reqnctapercluster"))
    {
        pass.origin = node.origin();
        pass.error(codes::DIRECTIVE, "`.blocksareclusters` needs both `.reqntid` and `.reqnctapercluster`");
    }
}

fn directive(
    pass: &mut Pass,
    directive: &FunctionDirective,
    signature: &Signature,
    owner: Owner,
    has_body: bool,
    earlier: &[&str],
) {
    use FunctionDirective as D;
    let name = directive.name();
    let (feature, only_for) = (directive.feature(), directive.only_for());
    if only_for.is_some_and(|kind| (kind == FunctionKind::Entry) != (owner == Owner::Kernel)) {
        let kind = if owner == Owner::Kernel { "a `.func`" } else { "a kernel" };
        return pass.error(codes::DIRECTIVE, format!("`{name}` applies only to {kind}"));
    }
    if let D::Pragma(pragma) = directive {
        return pragma::check(pass, pragma, Place::Head);
    }
    pass.require(feature);

    let rivals = [(".maxntid", ".reqntid"), (".maxclusterrank", ".reqnctapercluster")];
    let rival = rivals.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == name);
    let rival = rival.map_or("", |pair| pair.1);
    let rank = |name: &str| FUNC_DIRECTIVE_ORDER.iter().position(|prefix| name.starts_with(prefix));
    let follows = earlier.iter().copied().find(|other| rank(other) > rank(name)).unwrap_or_default();
    let may_be_zero = !matches!(
        directive,
        D::MaxNtid(_) | D::ReqNtid(_) | D::MaxNreg(_) | D::LocalMaxNreg(_) | D::MinNctaPerSm(_) | D::MaxNctaPerSm(_)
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
        D::MaxNtid(shape) | D::ReqNtid(shape) if overflows_warps(shape) => {
            format!("ptxas crashes on a `{name}` of so many threads")
        }
        _ if owner != Owner::Kernel && !has_body && only_for.is_none() => format!("a prototype takes no `{name}`"),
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
    pass.error(codes::DIRECTIVE, message);
}

/// Whether the number of threads, cut to 32 bits, cannot be rounded up to whole warps.
fn overflows_warps(shape: &[u32]) -> bool {
    shape.iter().fold(1, |threads: u32, &length| threads.wrapping_mul(length)).checked_next_multiple_of(32).is_none()
}

fn is_known_language(language: &Language) -> bool {
    match language {
        Language::Code(code) => (*code as usize) < LANGUAGES.len(),
        Language::Name(name) => {
            LANGUAGES.iter().any(|known| !known.is_empty() && known.eq_ignore_ascii_case(name.as_str()))
        }
    }
}
