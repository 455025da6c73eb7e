//! The pragmas that ptxas knows.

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
    let (name, argument) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    let (feature, takes_number) = match name {
        "used_bytes_mask" => (features::USED_BYTES_MASK, true),
        "frequency" => (features::FREQUENCY, true),
        "enable_smem_spilling" => (features::ENABLE_SMEM_SPILLING, false),
        "mma_throughput" => (features::MMA_THROUGHPUT, false),
        _ if text == "nounroll" => return,
        _ => {
            let fate = if place == Place::Module { "refuses" } else { "ignores" };
            let message = format!("the pragma {text:?} is not in the manual; ptxas {fate} those that it does not know");
            return pass.diagnostics.push(Diagnostic::warning(codes::PRAGMA, pass.origin, message));
        }
    };
    pass.require(feature);
    let needs = if place != Place::Body {
        "must stand in a function's body"
    } else if takes_number && !is_number(argument.trim()) {
        "needs one unsigned integer after its name"
    } else if name == "enable_smem_spilling" && !pass.function.is_some_and(Function::is_kernel) {
        "applies only to a kernel"
    } else {
        return;
    };
    pass.error(codes::PRAGMA, format!("{} {needs}", feature.summary));
}

fn is_number(text: &str) -> bool {
    let (digits, radix) = text.strip_prefix("0x").or(text.strip_prefix("0X")).map_or((text, 10), |digits| (digits, 16));
    !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix))
}
