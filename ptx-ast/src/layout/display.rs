//! The parts of a tree that can be written on their own, and their `Display`.

use std::fmt;

use super::{Sink, Writer};
use crate::lexer::TokenKind;
use crate::{
    Address, Declaration, Expr, Function, Guard, Initializer, Instruction, ItemKind, Module, Node, Operand, Parameter,
    SectionEntry, StatementKind,
};

/// A part of a tree that can be written on its own.
pub trait Layout {
    fn write<S: Sink>(&self, out: &mut Writer<S>);
}

impl<Kind: Layout> Layout for Node<Kind> {
    fn write<S: Sink>(&self, out: &mut Writer<S>) {
        self.kind.write(out);
    }
}

impl<Kind: fmt::Display> fmt::Display for Node<Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind.fmt(f)
    }
}

macro_rules! layouts {
    ($($ty:ty => $write:path),*) => {$(
        impl Layout for $ty {
            fn write<S: Sink>(&self, out: &mut Writer<S>) {
                $write(out, self);
            }
        }

        /// Its text in PTX.
        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&text(self))
            }
        }
    )*};
}

layouts! {
    Module => Writer::module, ItemKind => Writer::item, Function => Writer::function, Parameter => Writer::parameter,
    Declaration => Writer::declaration, Initializer => Writer::initializer, SectionEntry => Writer::lone_section_entry,
    StatementKind => Writer::statement, Guard => Writer::guard, Instruction => Sink::instruction,
    Operand => Writer::operand, Address => Writer::address, Expr => Writer::expr
}

/// The sink for text that makes the least code.
struct Bytes(Vec<u8>);

impl Sink for Bytes {
    #[inline]
    fn words(&mut self, text: &[u8]) {
        self.append(text);
    }

    #[inline]
    fn token(&mut self, _: TokenKind, text: &[u8]) {
        self.append(text);
    }

    #[inline(never)]
    fn append(&mut self, text: &[u8]) {
        self.0.extend_from_slice(text);
    }

    #[inline]
    fn space(&mut self, text: &[u8]) {
        self.append(text);
    }
}

fn text(node: &impl Layout) -> String {
    let mut out = Writer::new(Bytes(Vec::new()), false);
    node.write(&mut out);
    String::from_utf8(out.sink.0).expect("every token is UTF-8")
}
