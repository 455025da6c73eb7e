//! `printf`, through the driver's `vprintf`.

use ptx_ast::Type;
use ptx_check::codes;

use super::{Emitter, FunctionBuilder};
use crate::error::{Fault, Result};
use crate::types::{self, Kind};
use crate::{Aggregate, Argument, Callee, List, Prototype, Value};

/// The driver prints any further conversion as it stands.
const MOST_ARGUMENTS: usize = 32;

impl FunctionBuilder<'_> {
    /// Prints on the host, as CUDA's `printf` does. A format that does not match the arguments is an error.
    ///
    /// | Conversion | Takes |
    /// |---|---|
    /// | `%d %i %u %o %x %X %c`, and `*` as a width | an integer of at most 32 bits, or a predicate |
    /// | the first six with `ll`, or with `l` unless the host is Windows | an integer of 64 bits |
    /// | `%f %e %E %g %G %a %A` | a float |
    /// | `%p`, `%s` | a pointer, or a generic address |
    #[track_caller]
    pub fn printf(self, format: &str, arguments: impl List<Argument>) {
        let arguments = arguments.into_vec();
        let Some(values) = self.attempt(|emitter| emitter.printed_values(format, &arguments)) else { return };
        let (module, start) = (self.module, Prototype::new(&[Type::U64]).returns(&[Type::S32]));
        let declared = start.clone().param(Type::U64);
        let name = match module.find_function("vprintf") {
            Some(known) => known.name,
            None => module.extern_function("vprintf", &declared).name,
        };

        let mut all = vec![Argument::from(self.address(&module.string(format)))];
        if values.is_empty() {
            all.push(0.into());
            self.call(Callee { name, prototype: declared }, all);
        } else {
            let buffer = Aggregate::new(&values.iter().map(|value| value.ty()).collect::<Vec<_>>()).by_reference();
            all.extend(values.into_iter().map(Argument::from));
            self.call(Callee { name, prototype: start.aggregate_param(&buffer) }, all);
        }
    }
}

/// What a conversion reads from the buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Int,
    Long,
    Double,
    Pointer,
}

impl Emitter<'_> {
    /// The arguments as C would promote them.
    fn printed_values(&mut self, format: &str, arguments: &[Argument]) -> Result<Vec<Value>> {
        let conversions = conversions(format)?;
        if conversions.len() != arguments.len() {
            return Err(Fault::count(&format!("the format {format:?}"), conversions.len(), arguments.len()));
        } else if arguments.len() > MOST_ARGUMENTS {
            return Err(Fault::new(codes::LIMIT, format!("`printf` takes at most {MOST_ARGUMENTS} values")));
        }
        let pairs = conversions.into_iter().zip(arguments);
        pairs.map(|((text, wanted), &argument)| self.printed_value(text, wanted, argument)).collect()
    }

    fn printed_value(&mut self, text: &str, wanted: Wanted, argument: Argument) -> Result<Value> {
        let (ty, description) = match wanted {
            Wanted::Int => (Type::B32, "an integer of at most 32 bits"),
            Wanted::Long => (Type::B64, "an integer of 64 bits"),
            Wanted::Double => (Type::F64, "a float"),
            Wanted::Pointer => (Type::U64, "a pointer"),
        };
        let refuse =
            |found: &str| Fault::new(codes::OPERAND_TYPE, format!("`{text}` takes {description}, but gets {found}"));
        let value = match argument {
            Argument::Pointer(pointer) if wanted == Wanted::Pointer => {
                return self.address_in(None, pointer).map(Value::from);
            }
            Argument::Pointer(_) => return Err(refuse("a pointer")),
            Argument::Value(value) => value,
        };
        let (own, is_integer) = (value.ty(), types::is_integer(value.ty()));
        match wanted {
            _ if value.is_loose() && is_integer => self.copy(ty, value),
            Wanted::Int if own == Type::Pred || is_integer && own.bits() <= 32 => self.convert(ty, value),
            Wanted::Long | Wanted::Pointer if is_integer && own.bits() == 64 => self.register(own, value),
            Wanted::Double if Kind::of(own) == Kind::Float => self.convert(ty, value),
            _ => Err(refuse(&format!("a `{own}` value")).about(value.as_reg())),
        }
        .map(Value::from)
    }
}

/// What a format reads, each with the conversion that does.
fn conversions(format: &str) -> Result<Vec<(&str, Wanted)>> {
    if format.contains('\0') {
        return Err(Fault::new(codes::SYNTAX, "a NUL would end the format early"));
    }
    let (mut found, mut rest) = (Vec::new(), format);
    while let Some(start) = rest.find('%') {
        let (length, wanted) = conversion(&rest[start..])?;
        found.extend(wanted.into_iter().map(|wanted| (&rest[start..start + length], wanted)));
        rest = &rest[start + length..];
    }
    Ok(found)
}

/// The length of the conversion at the start of a text, and what it reads.
fn conversion(text: &str) -> Result<(usize, Vec<Wanted>)> {
    fn without_digits(text: &str) -> &str {
        text.trim_start_matches(|c: char| c.is_ascii_digit())
    }
    if text.starts_with("%%") {
        return Ok((2, Vec::new()));
    }
    let rest = text[1..].trim_start_matches(['#', ' ', '0', '+', '-']);
    let mut wanted = Vec::from_iter(rest.starts_with('*').then_some(Wanted::Int));
    let rest = rest.strip_prefix('*').unwrap_or_else(|| without_digits(rest));
    let rest = rest.strip_prefix('.').map_or(rest, without_digits);
    let (size, rest) = rest.split_at(rest.len() - rest.trim_start_matches(['h', 'l']).len());
    let letter = rest.chars().next();
    let length = text.len() - rest.len() + letter.map_or(0, char::len_utf8);
    wanted.push(match (size, letter) {
        ("" | "h", Some('d' | 'i' | 'u' | 'o' | 'x' | 'X')) | ("", Some('c')) => Wanted::Int,
        ("l" | "ll", Some('d' | 'i' | 'u' | 'o' | 'x' | 'X')) => Wanted::Long,
        ("" | "l", Some('f' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A')) => Wanted::Double,
        ("", Some('p' | 's')) => Wanted::Pointer,
        _ => {
            let fault =
                Fault::new(codes::SYNTAX, format!("the GPU's `printf` has no conversion {:?}", &text[..length]));
            return Err(fault.help("write `%%` for a percent sign"));
        }
    });
    Ok((length, wanted))
}
