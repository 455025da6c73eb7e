//! Emits the [`Isa`] itself as statics. What several forms share is written once.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, TokenStream};
use ptx_tables::*;
use quote::{format_ident, quote};

use super::ident;

pub(super) fn all(isa: &Isa) -> TokenStream {
    let mut statics = Statics::default();
    let tables = isa.emit(&mut statics);
    let features = isa.features.iter().map(|feature| {
        let (name, text) = (ident(&feature.name.to_ascii_uppercase()), format!(" `@feature {}`", feature.name));
        let value = feature.emit(&mut statics);
        quote!(#[doc = #text] pub static #name: &Feature = #value;)
    });
    let features: Vec<_> = features.collect();
    let items = statics.items;
    quote! {
        use ptx_tables::*;

        /// The spec that this crate was generated from.
        pub static ISA: Isa = #tables;

        /// The parts of the language, other than instructions, that need a version or a target.
        pub mod features {
            use super::*;
            #(#features)*
        }

        #(#items)*
    }
}

#[derive(Default)]
struct Statics {
    items: Vec<TokenStream>,
    /// The static for each distinct value, by its `Debug` text.
    names: HashMap<String, Ident>,
}

impl Statics {
    fn share<T: Emit + std::fmt::Debug>(&mut self, ty: &str, key: String, value: &T) -> TokenStream {
        let name = self.names.get(&key).cloned().unwrap_or_else(|| {
            let value = value.emit(self);
            let (name, ty) = (format_ident!("_{}_{}", ty.to_ascii_uppercase(), self.items.len()), ident(ty));
            self.items.push(quote!(static #name: #ty = #value;));
            self.names.insert(key, name.clone());
            name
        });
        quote!(&#name)
    }
}

/// A value that can write itself as a constant expression.
trait Emit {
    fn emit(&self, statics: &mut Statics) -> TokenStream;
}

/// Implements [`Emit`] for structs, field by field.
macro_rules! emit_structs {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl Emit for $ty {
            fn emit(&self, statics: &mut Statics) -> TokenStream {
                let $ty { $($field,)* __non_exhaustive: () } = self;
                let (names, values) = ([$(ident(stringify!($field))),*], [$($field.emit(statics)),*]);
                let ty = ident(stringify!($ty));
                quote!(#ty { #(#names: #values,)* __non_exhaustive: () })
            }
        }
    )*};
}

emit_structs! {
    Isa { words, ignored, enums, instructions, names, versions, targets, releases, specials, features }
    WordInfo { text, repeatable, ty }
    Ignored { words, reason }
    EnumInfo { name, summary, members, variants, uniform }
    TypeInfo { kind, bits, registers, wider, literals, real, wide_in }
    TargetInfo { index, name, number, suffix, since, documented, param_base }
    Release { cuda, driver, isa, targets, architectures, narrow_addresses, takes, shared_bytes }
    SpecialRegister { name, count, summary, lanes, ty, narrow, volatile, coordinate, directive, gates }
    Feature { name, summary, gates, changes }
    Change { instructions, when, reason, is_guarantee }
    InstructionInfo { index, name, type_name, summary, inline, ignored, never_ignored, fields, operands, choices, forms }
    Field { name, kind, required, quirk }
    OperandField { name, required, boxed }
    Form {
        syntax, sets, rows, operands, rules, gates, effects, accesses, queue_step, computations, convergence, quirk,
        overlooked_rules
    }
    Computation { result, formula, when }
    Convergence { mask, when }
    AccessInfo { operand, kind, space, size, limit, value, align, ordering, scope, asynchronous, when }
    Rule { holds, stage, reason, syntax, guards_against_ptxas }
    Gate { kind, version, targets, when, stage, syntax }
    EffectRule { effects, when }
    OperandInfo {
        name, summary, field, shape, parts, group, present, role, accepts, ty, value_ty, lengths, values, space, handles,
        selectors
    }
}

/// Implements [`Emit`] for the types on the left of each `=>` with the closure on its right.
macro_rules! emit_with {
    ($($($ty:ty),* => |$value:ident, $statics:pat_param, $name:pat_param| $body:expr;)*) => {$($(
        impl Emit for $ty {
            #[allow(clippy::useless_conversion, reason = "one body serves types of several widths")]
            fn emit(&self, $statics: &mut Statics) -> TokenStream {
                let ($value, $name) = (self, stringify!($ty).trim_start_matches(['&', ' ']));
                $body
            }
        }
    )*)*};
}

emit_with! {
    bool, char, &str => |value, _, _| quote!(#value);
    u8, u16, u32, i64 => |value, _, _| {
        let literal = Literal::i64_unsuffixed((*value).into());
        quote!(#literal)
    };
    Word, TargetSet => |value, _, name| {
        let (ty, literal) = (ident(name), Literal::u128_unsuffixed(value.0.into()));
        quote!(#ty(#literal))
    };
    Literals, Accepts, Effects, Constructs => |value, _, name| {
        let (ty, literal) = (ident(name), Literal::u64_unsuffixed(value.bits().into()));
        quote!(#ty::from_bits_retain(#literal))
    };
    TypeKind, Stage, GateKind, Shape, Role, Operator, Fact, FieldQuirk, AccessKind, Space, Operation,
    Coordinate => |value, _, name| {
        let (ty, variant) = (ident(name), format_ident!("{value:?}"));
        quote!(#ty::#variant)
    };
    Version => |value, _, _| {
        let (major, minor) = (value.major, value.minor);
        quote!(Version::new(#major, #minor))
    };
    QueueStep => |value, statics, _| {
        let (queue, action) = (value.queue, value.action.emit(statics));
        quote!(QueueStep { queue: #queue, action: #action })
    };
    &Rule, &Gate, &OperandInfo, &TypeInfo, &Feature, &AccessInfo, &Ignored, &Computation => |value, statics, name| {
        statics.share(name, format!("{value:?}"), *value)
    };
    &EnumInfo => |value, statics, name| statics.share(name, format!("enum {}", value.name), *value);
    &InstructionInfo => |value, statics, name| statics.share(name, format!("instruction {}", value.name), *value);
    &Expr, &Formula => |value, statics, _| {
        let value = (**value).emit(statics);
        quote!(&#value)
    };
}

impl<T: Emit> Emit for &[T] {
    fn emit(&self, statics: &mut Statics) -> TokenStream {
        let values = self.iter().map(|value| value.emit(statics));
        quote!(&[#(#values),*])
    }
}

impl<T: Emit> Emit for Option<T> {
    fn emit(&self, statics: &mut Statics) -> TokenStream {
        self.as_ref().map(|value| value.emit(statics)).map_or(quote!(None), |value| quote!(Some(#value)))
    }
}

impl<A: Emit, B: Emit> Emit for (A, B) {
    fn emit(&self, statics: &mut Statics) -> TokenStream {
        let (first, second) = (self.0.emit(statics), self.1.emit(statics));
        quote!((#first, #second))
    }
}

/// Implements [`Emit`] for enums with tuple variants.
macro_rules! emit_enums {
    ($($ty:ident { $($variant:ident $(($($field:ident),*))?),* })*) => {$(
        impl Emit for $ty {
            fn emit(&self, statics: &mut Statics) -> TokenStream {
                let (variant, values) = match self {
                    $($ty::$variant $(($($field),*))? => (stringify!($variant), vec![$($($field.emit(statics)),*)?]),)*
                    #[allow(unreachable_patterns, reason = "only some of the enums can grow")]
                    other => unreachable!("{other:?} is missing from `emit_enums!`"),
                };
                let (ty, variant) = (ident(stringify!($ty)), ident(variant));
                if values.is_empty() { quote!(#ty::#variant) } else { quote!(#ty::#variant(#(#values),*)) }
            }
        }
    )*};
}

emit_enums! {
    FieldKind { Flag(word), Enum(info) }
    Amount { Unknown, Bytes(size), Operand(name) }
    QueueAction { Hold(names), Fence, Commit, Wait, WaitLeaving(name) }
    Formula { Operand(name), Number(value), If(condition, a, b), Apply(operation, arguments) }
    Function { Bits, Wide, Is(kind), Number(position) }
    Expr {
        Const(value), Field(index), Has(word), Lacks(word), Not(a), Binary(op, a, b), If(a, b, c), In(a, values),
        Call(function, a), Version, Target(set), Operand(fact, name)
    }
}
