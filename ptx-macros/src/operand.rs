//! Writes operands and constant expressions as Rust.

use proc_macro2::TokenStream;
use ptx_ast::{Address, Expr, Integer, Operand};
use quote::quote;

use crate::expander::{Expander, boxed, converted, optional, variant_of};
use crate::holes::Hole;

impl<'a> Expander<'a> {
    pub fn operand(&self, operand: &Operand) -> TokenStream {
        self.operand_from_hole(operand).unwrap_or_else(|| self.written_operand(operand))
    }

    /// An operand whose kind depends on a variable.
    fn operand_from_hole(&self, operand: &Operand) -> Option<TokenStream> {
        let runtime = &self.runtime;
        Some(match operand {
            Operand::Name(name) => self.variable(self.hole(name)?),
            Operand::Int(integer) => {
                let variable = self.variable(self.number_hole(*integer)?);
                if integer.negative { quote!(#runtime.minus(#variable)) } else { variable }
            }
            Operand::Not(inner) => {
                let variable = self.variable(self.hole(inner.as_name()?)?);
                quote!(#runtime.not(#variable))
            }
            Operand::Offset(sum) => {
                let (base, offset) = (self.arguments(self.hole(&sum.name)?), self.expr(&sum.offset));
                quote!(#runtime.offset(#base, #offset))
            }
            _ => return None,
        })
    }

    fn written_operand(&self, operand: &Operand) -> TokenStream {
        let root = &self.root;
        let parts = operand.children().iter().map(|part| self.operand(part));
        let constant = |expr: &Expr| {
            let expr = self.expr(expr);
            quote!(<#root::ast::Operand as ::core::convert::From<#root::ast::Expr>>::from(#expr))
        };
        let (variant, payload) = match operand {
            Operand::Int(integer) => return constant(&(*integer).into()),
            Operand::Float(float) => return constant(&(*float).into()),
            Operand::Expr(expr) => return constant(expr),
            Operand::Sink => return quote!(#root::ast::Operand::Sink),
            Operand::Name(name) => (quote!(Name), self.name(name)),
            Operand::Not(inner) => (quote!(Not), boxed(self.operand(inner))),
            Operand::Minus(inner) => (quote!(Minus), boxed(self.operand(inner))),
            Operand::Select(select) => {
                let (name, selector) = (self.name(&select.name), self.plain_name(select.selector.as_str()));
                (quote!(Select), boxed(quote!(#root::ast::Select { name: #name, selector: #selector })))
            }
            Operand::Offset(sum) => {
                let (name, offset) = (self.name(&sum.name), self.expr(&sum.offset));
                (quote!(Offset), boxed(quote!(#root::ast::Offset { name: #name, offset: #offset })))
            }
            Operand::Address(address) => (quote!(Address), self.address(address)),
            Operand::Element(element) => {
                let (array, index) = (self.name(&element.array), self.address(&element.index));
                (quote!(Element), boxed(quote!(#root::ast::Element { array: #array, index: *#index })))
            }
            Operand::Vector(_) => (quote!(Vector), quote!(#root::emit::template::flatten([#(#parts),*]))),
            Operand::List(_) => (quote!(List), quote!(#root::emit::template::flatten([#(#parts),*]))),
            Operand::Tuple(_) => (quote!(Tuple), converted(quote!([#(#parts),*]))),
            Operand::Pair(_) => (quote!(Pair), boxed(quote!([#(#parts),*]))),
        };
        quote!(#root::ast::Operand::#variant(#payload))
    }

    /// A `Box<Address>`.
    fn address(&self, Address { base, offset, unified }: &Address) -> TokenStream {
        let (root, runtime, offset) = (&self.root, &self.runtime, optional(offset.as_ref().map(|it| self.expr(it))));
        if let Some(base) = base.as_ref().and_then(|base| self.hole(base)).map(|hole| self.arguments(hole)) {
            return quote!(#runtime.address(#base, #offset, #unified));
        }
        let base = optional(base.as_ref().map(|base| self.name(base)));
        boxed(quote!(#root::ast::Address { base: #base, offset: #offset, unified: #unified }))
    }

    fn number_hole(&self, integer: Integer) -> Option<&'a Hole> {
        let is_plain = integer.radix == ptx_ast::Radix::Decimal && !integer.unsigned;
        self.holes.behind(integer.magnitude().to_string().as_bytes()).filter(|_| is_plain)
    }

    fn expr(&self, expr: &Expr) -> TokenStream {
        let root = &self.root;
        let variant = match expr {
            Expr::Int(integer) => return self.integer(*integer),
            Expr::Float(float) => {
                let (bits, kind) = (float.bits(), variant_of(float.kind()));
                quote!(Float(#root::ast::Float::from_bits(#bits, #root::ast::FloatKind::#kind)))
            }
            Expr::WarpSize => quote!(WarpSize),
            Expr::Parenthesized(inner) => {
                let inner = boxed(self.expr(inner));
                quote!(Parenthesized(#inner))
            }
            Expr::Unary(operator, inner) => {
                let (operator, inner) = (variant_of(operator), boxed(self.expr(inner)));
                quote!(Unary(#root::ast::UnaryOp::#operator, #inner))
            }
            Expr::Chain(chain) => {
                let (first, operators) = (self.expr(&chain.first), chain.rest.iter().map(|it| variant_of(it.0)));
                let operands = chain.rest.iter().map(|it| self.expr(&it.1));
                let rest = converted(quote!([#((#root::ast::BinaryOp::#operators, #operands)),*]));
                let chain = boxed(quote!(#root::ast::Chain { first: #first, rest: #rest }));
                quote!(Chain(#chain))
            }
            Expr::Conditional(parts) => {
                let parts = parts.iter().map(|part| self.expr(part));
                let parts = boxed(quote!([#(#parts),*]));
                quote!(Conditional(#parts))
            }
        };
        quote!(#root::ast::Expr::#variant)
    }

    fn integer(&self, integer: Integer) -> TokenStream {
        let (root, runtime) = (&self.root, &self.runtime);
        let Some(hole) = self.number_hole(integer) else {
            let Integer { radix, unsigned, negative, .. } = integer;
            let (magnitude, radix) = (integer.magnitude(), variant_of(radix));
            return quote!(#root::emit::template::literal(#magnitude, #root::ast::Radix::#radix, #unsigned, #negative));
        };
        let (written, variable) = (&hole.written, self.variable(hole));
        let signed = if integer.negative { quote!(#runtime.minus(#variable)) } else { variable };
        quote!(#runtime.constant(#written, #signed))
    }
}
