//! The pragmas that ptxas knows.

use ptx_ast::{Diagnostic, Function, Pragma, features};

use crate::checker::Checker;
use crate::codes;

/// Where a pragma stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Module,
    /// Between a kernel's parameters and its body.
    Head,
    Body,
}

impl Checker<'_> {
    pub fn pragma(&mut self, pragma: &Pragma, place: Place) {
        self.require(features::PRAGMA);
        if pragma.strings.is_empty() {
            self.error(codes::SYNTAX, "`.pragma` needs a string");
        }
        for string in &pragma.strings {
            self.pragma_string(string.as_str(), place);
        }
    }

    fn pragma_string(&mut self, text: &str, place: Place) {
        let (name, argument) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        let (feature, takes_number) = match name {
            "used_bytes_mask" => (features::USED_BYTES_MASK, true),
            "frequency" => (features::FREQUENCY, true),
            "enable_smem_spilling" => (features::ENABLE_SMEM_SPILLING, false),
            "mma_throughput" => (features::MMA_THROUGHPUT, false),
            _ if text == "nounroll" => return,
            _ => {
                let fate = if place == Place::Module { "refuses" } else { "ignores" };
                let message =
                    format!("the pragma {text:?} is not in the manual; ptxas {fate} those that it does not know");
                return self.diagnostics.push(Diagnostic::warning(codes::PRAGMA, self.origin, message));
            }
        };
        self.require(feature);
        let needs = if place != Place::Body {
            "must stand in a function's body"
        } else if takes_number && !is_number(argument.trim()) {
            "needs one unsigned integer after its name"
        } else if name == "enable_smem_spilling" && !self.function.is_some_and(Function::is_kernel) {
            "applies only to a kernel"
        } else {
            return;
        };
        self.error(codes::PRAGMA, format!("{} {needs}", feature.summary));
    }
}

fn is_number(text: &str) -> bool {
    let (digits, radix) = text.strip_prefix("0x").or(text.strip_prefix("0X")).map_or((text, 10), |digits| (digits, 16));
    !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix))
}
