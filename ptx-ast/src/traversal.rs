//! The order in which nodes are visited, written once for [`visit`] and [`visit_mut`].

/// Hands `$define` each kind of node: its two method names, its type, and how to reach its children.
///
/// `accept` calls the visitor's method for the type that it is called on. `declare` and `debug` do so for the names
/// that are not uses.
macro_rules! nodes {
    ($define:ident) => {
        $define! {
            visitor, node;

            /// Visits a module.
            visit_module visit_module_mut (Module) { node.items.accept(visitor) }

            /// Visits something at module scope.
            visit_item visit_item_mut (Item) {
                let Node { kind, .. } = node;
                match kind {
                    ItemKind::Declaration(declaration) => declaration.accept(visitor),
                    ItemKind::Function(function) => function.accept(visitor),
                    ItemKind::Alias(alias) => alias.accept(visitor),
                    ItemKind::Section(section) => section.accept(visitor),
                    ItemKind::Trivia(trivia) => trivia.accept(visitor),
                    ItemKind::Version(_) | ItemKind::Target(_) | ItemKind::AddressSize(_) | ItemKind::Pragma(_) => {}
                    ItemKind::File(_) | ItemKind::IntermediateSource(_) | ItemKind::Metadata(_) => {}
                    ItemKind::Invalid(_) => {}
                }
            }

            /// Visits a kernel, function or prototype.
            visit_function visit_function_mut (Function) {
                node.name.declare(visitor);
                node.signature.accept(visitor);
                node.body.accept(visitor);
            }

            /// Visits the results and parameters of a function or `.callprototype`.
            visit_signature visit_signature_mut (Signature) {
                let Signature { results, parameters, .. } = node;
                for parameter in [results, parameters].into_iter().flatten() {
                    parameter.kind.accept(visitor);
                }
            }

            /// Visits a parameter or result.
            visit_parameter visit_parameter_mut (Parameter) {
                let Parameter { name, leading_trivia, trivia, .. } = node;
                name.declare(visitor);
                for comment in [leading_trivia, trivia].into_iter().flatten() {
                    comment.kind.accept(visitor);
                }
            }

            /// Visits a function's body or a nested block.
            visit_block visit_block_mut (Vec<Statement>) { node[..].accept(visitor) }

            /// Visits a statement.
            visit_statement visit_statement_mut (Statement) {
                let Node { kind, .. } = node;
                match kind {
                    StatementKind::Instruction { guard, instruction } => {
                        if let Some(guard) = guard {
                            guard.accept(visitor);
                        }
                        instruction.accept(visitor);
                    }
                    StatementKind::UnknownInstruction(unknown) => unknown.accept(visitor),
                    StatementKind::Label(name) => name.declare(visitor),
                    StatementKind::Declaration(declaration) => declaration.accept(visitor),
                    StatementKind::Block(statements) => statements.accept(visitor),
                    StatementKind::Loc(loc) => loc.accept(visitor),
                    StatementKind::CallPrototype(prototype) => {
                        prototype.label.declare(visitor);
                        prototype.signature.accept(visitor);
                    }
                    StatementKind::CallTargets(CallTargets { label, functions }) => {
                        label.declare(visitor);
                        functions[..].accept(visitor);
                    }
                    StatementKind::BranchTargets(BranchTargets { label, targets }) => {
                        label.declare(visitor);
                        targets[..].accept(visitor);
                    }
                    StatementKind::Function(function) => function.accept(visitor),
                    StatementKind::Alias(alias) => alias.accept(visitor),
                    StatementKind::Trivia(trivia) => trivia.accept(visitor),
                    StatementKind::LocIntermediate(_) | StatementKind::Pragma(_) | StatementKind::Target(_) => {}
                    StatementKind::Invalid(_) => {}
                }
            }

            /// Visits `@p`.
            visit_guard visit_guard_mut (Guard) { node.predicate.accept(visitor) }

            /// Visits an instruction, after its guard.
            visit_instruction visit_instruction_mut (Instruction) {
                operands(node).for_each(|operand| operand.accept(visitor))
            }

            /// Visits an instruction that the spec lacks.
            visit_unknown_instruction visit_unknown_instruction_mut (UnknownInstruction) {
                node.guard.accept(visitor);
                node.operands[..].accept(visitor);
            }

            /// Visits an operand, or a part of one.
            visit_operand visit_operand_mut (Operand) {
                match node {
                    Operand::Name(name) => name.accept(visitor),
                    Operand::Expr(expr) => expr.accept(visitor),
                    Operand::Not(inner) | Operand::Minus(inner) => inner.accept(visitor),
                    Operand::Select(select) => select.name.accept(visitor),
                    Operand::Offset(sum) => {
                        sum.name.accept(visitor);
                        sum.offset.accept(visitor);
                    }
                    Operand::Address(address) => address.accept(visitor),
                    Operand::Element(element) => {
                        element.array.accept(visitor);
                        element.index.accept(visitor);
                    }
                    Operand::Vector(parts) | Operand::Tuple(parts) | Operand::List(parts) => parts[..].accept(visitor),
                    Operand::Pair(parts) => parts[..].accept(visitor),
                    Operand::Int(_) | Operand::Float(_) | Operand::Sink => {}
                }
            }

            /// Visits an address, or the index of an array element.
            visit_address visit_address_mut (Address) {
                node.base.accept(visitor);
                node.offset.accept(visitor);
            }

            /// Visits a constant expression. An operand that is a lone literal is not one.
            visit_expr visit_expr_mut (Expr) {
                match node {
                    Expr::Parenthesized(inner) | Expr::Unary(_, inner) => inner.accept(visitor),
                    Expr::Chain(chain) => chain.accept(visitor),
                    Expr::Conditional(parts) => parts[..].accept(visitor),
                    Expr::Int(_) | Expr::Float(_) | Expr::WarpSize => {}
                }
            }

            /// Visits a run of binary operators.
            visit_chain visit_chain_mut (Chain) {
                let Chain { first, rest } = node;
                first.accept(visitor);
                for (_, operand) in rest {
                    operand.accept(visitor);
                }
            }

            /// Visits a declaration of variables or registers.
            visit_declaration visit_declaration_mut (Declaration) { node.variables[..].accept(visitor) }

            /// Visits one variable or range of a declaration.
            visit_variable visit_variable_mut (Variable) {
                node.name.declare(visitor);
                node.initializer.accept(visitor);
            }

            /// Visits an initial value. Packed integers and the fields of a texture or sampler have no children.
            visit_initializer visit_initializer_mut (Initializer) {
                match node {
                    Initializer::Const(expr) => expr.accept(visitor),
                    Initializer::Address(address) => {
                        address.name.accept(visitor);
                        address.offset.accept(visitor);
                    }
                    Initializer::Masked(masked) => masked.value.accept(visitor),
                    Initializer::List(elements) => elements[..].accept(visitor),
                    Initializer::Bytes(_) | Initializer::Integers(_) | Initializer::Fields(_) => {}
                }
            }

            /// Visits an entry of `.branchtargets`. The prefix of a range is not a name.
            visit_branch_target visit_branch_target_mut (BranchTarget) {
                if node.range.is_none() {
                    node.name.accept(visitor);
                }
            }

            /// Visits `.alias`.
            visit_alias visit_alias_mut (Alias) {
                node.name.accept(visitor);
                node.aliasee.accept(visitor);
            }

            /// Visits `.loc`.
            visit_loc visit_loc_mut (Loc) {
                if let Loc { inlined: Some(inlined), .. } = node {
                    inlined.function_name.debug(visitor);
                }
            }

            /// Visits a `.section`.
            visit_section visit_section_mut (Section) {
                let Section { entries, .. } = node;
                for entry in entries {
                    entry.kind.accept(visitor);
                }
            }

            /// Visits a label or some data in a section.
            visit_section_entry visit_section_entry_mut (SectionEntry) {
                match node {
                    SectionEntry::Label(name) | SectionEntry::Address(_, name, _) => name.debug(visitor),
                    SectionEntry::Difference(_, names) => {
                        names[0].debug(visitor);
                        names[1].debug(visitor);
                    }
                    SectionEntry::Trivia(trivia) => trivia.accept(visitor),
                    SectionEntry::Packed(_) | SectionEntry::Integers(..) | SectionEntry::DwarfHead(_) => {}
                }
            }

            /// Visits a comment or line marker.
            visit_trivia visit_trivia_mut (Trivia) { _ = (visitor, node) }

            /// Visits a use of a register, variable, label or function.
            visit_name visit_name_mut (Name) { _ = (visitor, node) }

            ;

            /// Visits a name where it is declared.
            visit_declared_name visit_declared_name_mut declare

            /// Visits a name in a section or in `.loc`, where scopes do not apply.
            visit_debug_name visit_debug_name_mut debug
        }
    };
}

/// Walks a tree. Override the methods for the nodes of interest, and call the function of the same name to descend.
pub mod visit {
    use crate::tree::*;
    use crate::{Instruction, Name};

    macro_rules! define {
        (
            $visitor:ident, $node:ident;
            $($(#[$doc:meta])* $method:ident $unused:ident ($ty:ty) $children:block)*;
            $($(#[$name_doc:meta])* $name_method:ident $name_unused:ident $call:ident)*
        ) => {
            /// A walk over a tree, in source order.
            #[allow(clippy::ptr_arg, reason = "the methods mirror those of `VisitMut`")]
            pub trait Visit<'ast> {
                $($(#[$doc])* fn $method(&mut self, node: &'ast $ty) { $method(self, node) })*
                $($(#[$name_doc])* fn $name_method(&mut self, _name: &'ast Name) {})*
            }

            trait OtherName {
                $(fn $call<'ast, V: Visit<'ast> + ?Sized>(&'ast self, visitor: &mut V);)*
            }

            impl OtherName for Name {
                $(fn $call<'ast, V: Visit<'ast> + ?Sized>(&'ast self, visitor: &mut V) { visitor.$name_method(self) })*
            }

            $(
                #[doc = concat!("What [`Visit::", stringify!($method), "`] does by default: visits the children.")]
                #[allow(clippy::ptr_arg, reason = "the functions mirror those of `visit_mut`")]
                pub fn $method<'ast, V: Visit<'ast> + ?Sized>($visitor: &mut V, $node: &'ast $ty) $children

                impl Accept for $ty {
                    fn accept<'ast, V: Visit<'ast> + ?Sized>(&'ast self, visitor: &mut V) { visitor.$method(self) }
                }
            )*
        };
    }

    nodes!(define);

    trait Accept {
        fn accept<'ast, V: Visit<'ast> + ?Sized>(&'ast self, visitor: &mut V);
    }

    impl<T: Accept> Accept for [T] {
        fn accept<'ast, V: Visit<'ast> + ?Sized>(&'ast self, visitor: &mut V) {
            self.iter().for_each(|node| node.accept(visitor));
        }
    }

    impl<T: Accept> Accept for Option<T> {
        fn accept<'ast, V: Visit<'ast> + ?Sized>(&'ast self, visitor: &mut V) {
            self.as_slice().accept(visitor);
        }
    }

    fn operands(instruction: &Instruction) -> impl Iterator<Item = &Operand> {
        instruction.operands()
    }
}

/// Walks a tree and changes it, as [`visit`] walks one.
pub mod visit_mut {
    use crate::tree::*;
    use crate::{Instruction, Name};

    macro_rules! define {
        (
            $visitor:ident, $node:ident;
            $($(#[$doc:meta])* $unused:ident $method:ident ($ty:ty) $children:block)*;
            $($(#[$name_doc:meta])* $name_unused:ident $name_method:ident $call:ident)*
        ) => {
            /// A walk that may change a tree, in source order.
            pub trait VisitMut {
                $($(#[$doc])* fn $method(&mut self, node: &mut $ty) { $method(self, node) })*
                $($(#[$name_doc])* fn $name_method(&mut self, _name: &mut Name) {})*
            }

            trait OtherName {
                $(fn $call<V: VisitMut + ?Sized>(&mut self, visitor: &mut V);)*
            }

            impl OtherName for Name {
                $(fn $call<V: VisitMut + ?Sized>(&mut self, visitor: &mut V) { visitor.$name_method(self) })*
            }

            $(
                #[doc = concat!("What [`VisitMut::", stringify!($method), "`] does by default: visits the children.")]
                #[allow(clippy::ptr_arg, reason = "an override may add or remove statements")]
                pub fn $method<V: VisitMut + ?Sized>($visitor: &mut V, $node: &mut $ty) $children

                impl Accept for $ty {
                    fn accept<V: VisitMut + ?Sized>(&mut self, visitor: &mut V) { visitor.$method(self) }
                }
            )*
        };
    }

    nodes!(define);

    trait Accept {
        fn accept<V: VisitMut + ?Sized>(&mut self, visitor: &mut V);
    }

    impl<T: Accept> Accept for [T] {
        fn accept<V: VisitMut + ?Sized>(&mut self, visitor: &mut V) {
            self.iter_mut().for_each(|node| node.accept(visitor));
        }
    }

    impl<T: Accept> Accept for Option<T> {
        fn accept<V: VisitMut + ?Sized>(&mut self, visitor: &mut V) {
            self.as_mut_slice().accept(visitor);
        }
    }

    fn operands(instruction: &mut Instruction) -> impl Iterator<Item = &mut Operand> {
        instruction.operands_mut()
    }
}
