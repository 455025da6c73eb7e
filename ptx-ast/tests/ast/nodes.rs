use std::collections::HashSet;
use std::hash::Hash;

use ptx_ast::{
    Datum, Diagnostic, Expr, Initializer, Instruction, Item, Module, Name, Operand, Origin, Spacing, Statement,
};

/// Parsing speed and heap use follow from these, so a change must be deliberate.
#[test]
#[cfg(target_pointer_width = "64")]
fn node_sizes_are_pinned() {
    macro_rules! sizes {
        ($($ty:ty),*) => { [$(format!("{} {}", stringify!($ty), size_of::<$ty>())),*].join(", ") };
    }
    assert_eq!(
        sizes!(Name, Operand, Option<Operand>, Expr, Instruction, Statement, Item, Initializer, Datum),
        "Name 16, Operand 16, Option<Operand> 16, Expr 16, Instruction 88, \
        Statement 112, Item 80, Initializer 16, Datum 8"
    );
}

#[test]
fn a_tree_is_a_plain_value_that_outlives_its_text_and_its_thread() {
    fn plain<T: Send + Sync + Clone + Eq + Hash + 'static>(value: T) -> T {
        value
    }
    fn error<T: std::error::Error + Send + Sync + 'static>() {}
    error::<Diagnostic>();

    let text = ".entry a_name_too_long_to_be_inline() { ret; }";
    let parse = || -> Module { plain(ptx_parser::parse(&String::from(text)).unwrap()) };
    assert_eq!(std::thread::scope(|scope| scope.spawn(parse).join().unwrap()), parse());
}

#[test]
fn origin_and_spacing_are_outside_equality_and_hashes() {
    let modules = [".entry k(){ret;}", "\n\n.entry  k ( )\n{\n\n\tret ;\n}\n", ".entry k(){exit;}"];
    let modules = modules.map(|text| ptx_parser::parse(text).unwrap());
    assert_eq!(modules[0], modules[1]);
    assert_eq!(modules.iter().collect::<HashSet<_>>().len(), 2);
    assert_ne!(modules[0].source, modules[1].source);
}

#[test]
fn origin_and_spacing_are_set_apart() {
    let mut statement = ptx_parser::parse_statement("  done:").unwrap();
    statement.set_spacing(Spacing::BlankLine);
    assert_eq!(statement.origin().span().unwrap().range(), 2..7);
    statement.set_origin(Origin::Unknown);
    assert_eq!((statement.origin(), statement.spacing()), (Origin::Unknown, Spacing::BlankLine));
    assert_eq!(statement, Statement::label("done"));
}
