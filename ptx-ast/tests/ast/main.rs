//! The tree, the lexer and the evaluator.

mod evaluation;
mod lexer;
mod nodes;
mod text;
