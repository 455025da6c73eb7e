//! Variables and their initialisers.

use super::{Sink, Writer};
use crate::{Attribute, Declaration, Initializer, Linkage, Modifier, StateSpace, Storage};

impl<S: Sink> Writer<S> {
    pub(super) fn linkage(&mut self, linkage: Option<Linkage>) {
        if let Some(linkage) = linkage {
            self.directive(linkage.as_str());
        }
    }

    pub(super) fn state_space(&mut self, space: StateSpace, bank: Option<u32>) {
        self.dot_word(space.as_str());
        if let Some(bank) = bank {
            self.sink.append(format!("[{bank}]").as_bytes());
        }
        self.space(" ");
    }

    pub(super) fn align(&mut self, align: Option<u32>) {
        if let Some(bytes) = align {
            self.directive(".align");
            self.number(bytes);
            self.space(" ");
        }
    }

    pub(super) fn attributes(&mut self, attributes: &[Attribute]) {
        if attributes.is_empty() {
            return;
        }
        self.dot_word(".attribute");
        self.enclosed(["(", ")"], attributes, |this, attribute| match *attribute {
            Attribute::Managed => this.dot_word(".managed"),
            Attribute::Unified(upper, lower) => {
                this.dot_word(".unified");
                this.enclosed(["(", ")"], [upper, lower], Self::number);
            }
        });
        self.space(" ");
    }

    /// Ends with a space.
    pub(super) fn storage(&mut self, storage: &Storage) {
        self.state_space(storage.space, storage.bank);
        self.attributes(&storage.attributes);
        self.align(storage.align);
        if let Some(vector) = storage.vector {
            self.directive(vector.as_str());
        }
        self.directive(storage.ty.as_str());
    }

    pub(super) fn range(&mut self, range: Option<u32>) {
        if let Some(count) = range {
            self.enclosed(["<", ">"], [count], Self::number);
        }
    }

    pub(super) fn dimensions(&mut self, dimensions: &[Option<u64>]) {
        for &length in dimensions {
            self.enclosed(["[", "]"], length, Self::number);
        }
    }

    pub(super) fn declaration(&mut self, declaration: &Declaration) {
        self.linkage(declaration.linkage);
        self.storage(&declaration.storage);
        if declaration.storage.space == StateSpace::Reg {
            self.space("\t");
        }
        self.separated(&declaration.variables, |this, variable| {
            this.name(&variable.name);
            this.range(variable.range);
            this.dimensions(&variable.dimensions);
            if let Some(initializer) = &variable.initializer {
                this.infix("=");
                this.initializer(initializer);
            }
        });
        self.punct(";");
    }

    pub(super) fn initializer(&mut self, initializer: &Initializer) {
        const BRACES: [&str; 2] = ["{", "}"];
        match initializer {
            Initializer::Const(expr) => self.expr(expr),
            Initializer::Address(address) => {
                if address.generic {
                    self.opcode("generic");
                    self.enclosed(["(", ")"], [&address.name], Self::name);
                } else {
                    self.name(&address.name);
                }
                self.offset(address.offset.as_ref());
            }
            Initializer::Masked(masked) => {
                self.integer(masked.mask);
                self.enclosed(["(", ")"], [&masked.value], Self::initializer);
            }
            Initializer::List(elements) => self.enclosed(BRACES, elements, Self::initializer),
            Initializer::Bytes(bytes) => self.enclosed(BRACES, bytes, |this, &byte| this.number(byte)),
            Initializer::Integers(integers) => {
                self.enclosed(BRACES, integers, |this, &value| this.integer(value.into()))
            }
            Initializer::Fields(fields) => self.enclosed(BRACES, fields, |this, (name, value)| {
                this.name(name);
                this.infix("=");
                this.initializer(value);
            }),
        }
    }
}
