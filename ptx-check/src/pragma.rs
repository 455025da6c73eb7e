//! The pragmas that ptxas knows.

use ptx_ast::tables::Feature;
use ptx_ast::{Diagnostic, Function, Pragma, features};

use crate::codes;
use crate::pass::Pass;

/// Where a pragma stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Module,
    /// Between a kernel's parameters and its body.
    Head,
    Body,
}

/// What follows the name of a pragma.
#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Nothing,
    /// Any integer.
    Bits,
    /// An integer that is at least this.
    From(u64),
    Text,
}

/// The pragmas of the manual that stand in a body. ptxas knows each by how it starts.
static DOCUMENTED: [(&str, &Feature, Argument); 4] = [
    ("used_bytes_mask", features::USED_BYTES_MASK, Argument::Bits),
    ("frequency", features::FREQUENCY, Argument::From(1)),
    ("enable_smem_spilling", features::ENABLE_SMEM_SPILLING, Argument::Nothing),
    ("mma_throughput", features::MMA_THROUGHPUT, Argument::Nothing),
];

/// Those of NVIDIA's libraries. In a kernel's head, ptxas takes them without a look.
static UNDOCUMENTED: [(&str, &Feature, Argument); 5] = [
    ("nvopt", features::NVOPT, Argument::From(0)),
    ("global knob", features::GLOBAL_KNOB, Argument::Text),
    ("next knob", features::NEXT_KNOB, Argument::Text),
    ("set knob", features::SET_KNOB, Argument::Text),
    ("reset knob", features::RESET_KNOB, Argument::Text),
];

/// What ptxas takes at module scope besides `nounroll`. The manual does not say what they mean.
const FOR_MODULES: [&str; 2] = ["coroutine", "abi_param_reg"];

pub(crate) fn check(pass: &mut Pass, pragma: &Pragma, place: Place) {
    pass.require(features::PRAGMA);
    if pragma.strings.is_empty() {
        pass.error(codes::SYNTAX, "`.pragma` needs a string");
    }
    for string in &pragma.strings {
        pragma_string(pass, string.as_str(), place);
    }
}

fn pragma_string(pass: &mut Pass, text: &str, place: Place) {
    let find = |known: &[(&'static str, &'static Feature, Argument)]| {
        known.iter().copied().find(|(name, ..)| text.starts_with(name))
    };
    let (name, feature, argument) = match (find(&DOCUMENTED), find(&UNDOCUMENTED)) {
        (None, Some(_)) if place == Place::Head => return,
        (Some(known), _) | (_, Some(known)) => known,
        _ if text == "nounroll" => return,
        _ => return unknown(pass, text, place),
    };
    pass.require(feature);
    let given = text[name.len()..].split_once([' ', '\t', '=']).map_or("", |(_, given)| given.trim_start());
    let needs = match (argument, integer(given)) {
        _ if place != Place::Body => "must stand in a function's body".into(),
        (Argument::Text, _) if given.is_empty() => "needs the name of a knob".into(),
        (Argument::Bits, None) => "needs one integer after its name".into(),
        (Argument::From(least), value) if value.is_none_or(|value| value < least.into()) => {
            format!("needs one integer after its name, of at least {least}")
        }
        _ if name == "enable_smem_spilling" && !pass.function.is_some_and(Function::is_kernel) => {
            "applies only to a kernel".into()
        }
        _ => return,
    };
    pass.error(codes::PRAGMA, format!("{} {needs}", feature.summary));
}

fn unknown(pass: &mut Pass, text: &str, place: Place) {
    if place == Place::Module && !FOR_MODULES.iter().any(|name| text.starts_with(name)) {
        return pass.error(codes::PRAGMA, format!("ptxas takes no pragma {text:?} at module scope"));
    }
    let message = format!("the pragma {text:?} is not in the manual; ptxas ignores those that it does not know");
    pass.diagnostics.push(Diagnostic::warning(codes::PRAGMA, pass.origin, message));
}

/// An integer as C spells it, without a suffix. One that is too large gives the largest.
fn integer(text: &str) -> Option<i128> {
    let (radix, digits) = match text.trim_prefix(['+', '-']).as_bytes() {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        digits @ [b'0', ..] => (8, digits),
        digits => (10, digits),
    };
    let add = |value: i128, &digit: &u8| {
        Some(value.saturating_mul(radix.into()).saturating_add(char::from(digit).to_digit(radix)?.into()))
    };
    let magnitude = digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())?;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}
