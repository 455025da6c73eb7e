//! Graphviz text for a control-flow graph.

use std::fmt;

use petgraph::visit::EdgeRef;

use crate::{Cfg, Edge};

impl Cfg<'_> {
    /// The graph in Graphviz's DOT language, with the instructions of each block.
    pub fn dot(&self) -> impl fmt::Display {
        Dot(self)
    }
}

struct Dot<'a>(&'a Cfg<'a>);

impl fmt::Display for Dot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(cfg) = self;
        writeln!(
            f,
            "digraph \"{}\" {{\n    node [shape=box, fontname=monospace];",
            Escaped(cfg.function.name.as_str())
        )?;
        for block in cfg.graph().node_indices().filter(|&block| block != cfg.exit()) {
            write!(f, "    b{} [label=\"", block.index())?;
            for label in &cfg.graph()[block].labels {
                write!(f, "{}:\\l", Escaped(label.as_str()))?;
            }
            for &statement in cfg.instructions(block) {
                write!(f, "  {}\\l", Escaped(&ptx_unparser::to_text(statement)))?;
            }
            f.write_str("\"];\n")?;
        }
        writeln!(f, "    b{} [label=\"exit\", shape=oval];", cfg.exit().index())?;
        for edge in cfg.graph().edge_references() {
            write!(f, "    b{} -> b{}", edge.source().index(), edge.target().index())?;
            match edge.weight() {
                Edge::FallThrough => Ok(()),
                Edge::Branch => f.write_str(" [label=\"branch\"]"),
                Edge::Case(index) => write!(f, " [label=\"case {index}\"]"),
                Edge::Return => f.write_str(" [label=\"return\"]"),
                Edge::Exit => f.write_str(" [label=\"exit\"]"),
            }?;
            f.write_str(";\n")?;
        }
        f.write_str("}\n")
    }
}

/// Text inside a quoted DOT string.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        while let Some(position) = rest.bytes().position(|byte| matches!(byte, b'"' | b'\\' | b'&' | ..b' ')) {
            f.write_str(&rest[..position])?;
            match rest.as_bytes()[position] {
                b'"' => f.write_str("\\\""),
                b'\\' => f.write_str("\\\\"),
                b'&' => f.write_str("&amp;"),
                b'\n' => f.write_str("\\l"),
                // The tab after an opcode follows a space.
                _ => Ok(()),
            }?;
            rest = &rest[position + 1..];
        }
        f.write_str(rest)
    }
}
