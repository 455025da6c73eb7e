//! The tree, the lexer and the evaluator.

mod evaluation;
mod lexer;
mod meaning;
mod nodes;
mod scan;
mod scopes;
mod text;
mod visiting;
mod walking;
