//! Makes sure that a node prints as text which reads back as the same node. Only a built or edited one can fail.
//!
//! The parser is the judge. To save its time, the shapes that make up nearly all code are known to be fine.

use ptx_ast::{
    Address, Declaration, Expr, Function, FunctionDirective, Initializer, Item, ItemKind, Module, Name, Operand,
    Parameter, Section, SectionEntry, StateSpace, Statement, StatementKind, Storage, Trivia, Type,
};
use ptx_parser::ParseError;

use crate::codes;
use crate::linkage::without_statements;
use crate::pass::Pass;

#[inline]
pub(crate) fn item(pass: &mut Pass, item: &Item) {
    let is_usual = match &item.kind {
        ItemKind::Declaration(declaration) => is_usual_declaration(declaration),
        ItemKind::Function(function) if is_usual_head(function) => true,
        ItemKind::Function(function) => return read_item(pass, without_statements(function).into()),
        ItemKind::Section(section) if section.is_dwarf_lines() => false,
        ItemKind::Section(Section { name, entries }) => {
            let entries = entries.iter().filter(|entry| !is_usual_entry(&entry.kind)).cloned().collect();
            return read_item(pass, Section { name: name.clone(), entries }.into());
        }
        ItemKind::Target(target) => !target.entries.is_empty(),
        ItemKind::Version(_) | ItemKind::AddressSize(_) | ItemKind::File(_) | ItemKind::Invalid(_) => true,
        _ => false,
    };
    if !is_usual {
        read_item(pass, item.clone());
    }
}

/// For all but instructions, blocks and comments.
#[inline]
pub(crate) fn statement(pass: &mut Pass, statement: &Statement) {
    let is_usual = match &statement.kind {
        StatementKind::Loc(loc) => loc.inlined.as_ref().is_none_or(|inlined| inlined.function_name.can_be_declared()),
        StatementKind::Declaration(declaration) => is_usual_declaration(declaration),
        StatementKind::Label(_) | StatementKind::Pragma(_) | StatementKind::Invalid(_) => true,
        _ => false,
    };
    if !is_usual {
        read_statement(pass, statement);
    }
}

#[cold]
fn read_item(pass: &mut Pass, item: Item) {
    let module = Module { items: vec![item], source: None };
    judge(pass, ptx_parser::parse(&ptx_unparser::print(&module)).map(|again| again == module));
}

#[cold]
pub(crate) fn read_statement(pass: &mut Pass, statement: &Statement) {
    let again = ptx_parser::parse_statements(&ptx_unparser::to_text(statement));
    judge(pass, again.map(|again| again == std::slice::from_ref(statement)));
}

fn judge(pass: &mut Pass, is_same: Result<bool, ParseError>) {
    match is_same {
        Ok(true) => {}
        Ok(false) => pass.error(codes::SYNTAX, "no text stands for this node: what it prints means something else"),
        Err(error) => {
            let code = if error.diagnostic.code == codes::LIMIT { codes::LIMIT } else { codes::SYNTAX };
            pass.error(code, format!("what this node prints is not PTX: {}", error.diagnostic.message));
        }
    }
}

/// The check of an instruction's operands says where each of these may stand.
pub(crate) fn is_usual_operand(operand: &Operand) -> bool {
    let is_name = |inner: &Operand| matches!(inner, Operand::Name(name) if name.can_be_declared());
    let is_plain =
        |inner: &Operand| is_name(inner) || matches!(inner, Operand::Int(_) | Operand::Float(_) | Operand::Sink);
    match operand {
        Operand::Address(address) => is_usual_address(address),
        Operand::Select(select) => select.component().is_some(),
        Operand::Vector(elements) => !elements.is_empty() && elements.iter().all(is_plain),
        Operand::List(values) => values.iter().all(is_name),
        Operand::Not(_) | Operand::Pair(_) => operand.children().iter().all(is_name),
        Operand::Tuple(parts) => match &parts[..] {
            [first, Operand::Vector(rest)] => is_name(first) && !rest.is_empty() && rest.iter().all(is_plain),
            _ => false,
        },
        _ => is_plain(operand),
    }
}

fn is_usual_address(Address { base, offset, .. }: &Address) -> bool {
    base.as_ref().is_some_and(Name::can_be_declared) && offset.as_ref().is_none_or(is_literal)
}

fn is_literal(expr: &Expr) -> bool {
    matches!(expr, Expr::Int(_) | Expr::Float(_))
}

fn is_usual_storage(Storage { space, bank, attributes, .. }: &Storage) -> bool {
    use StateSpace::{Const, Global, Local, Param, Reg, Shared};
    matches!(space, Reg | Param | Global | Shared | Local | Const) && bank.is_none() && attributes.is_empty()
}

fn is_usual_declaration(Declaration { storage, variables, .. }: &Declaration) -> bool {
    let mut initializers = variables.iter().filter_map(|variable| variable.initializer.as_ref());
    is_usual_storage(storage) && !variables.is_empty() && initializers.all(is_usual_initializer)
}

fn is_usual_initializer(initializer: &Initializer) -> bool {
    let is_scalar = |value: &Initializer| match value {
        Initializer::Const(expr) => is_literal(expr),
        Initializer::Address(address) => {
            address.name.can_be_declared() && address.offset.as_ref().is_none_or(is_literal)
        }
        _ => false,
    };
    let is_element = |value: &Initializer| match value {
        Initializer::Masked(masked) => !masked.mask.negative && is_scalar(&masked.value),
        _ => is_scalar(value),
    };
    match initializer {
        Initializer::Bytes(_) | Initializer::Integers(_) => true,
        Initializer::List(elements) => elements.iter().all(is_element),
        _ => is_element(initializer),
    }
}

fn is_usual_head(Function { attributes, signature, body, .. }: &Function) -> bool {
    let is_usual_parameter = |Parameter { storage, pointer, dimensions, leading_trivia, trivia, .. }: &Parameter| {
        is_usual_storage(storage)
            && pointer.is_none_or(|it| it.ptr && it.bank.is_none() && it.opaque.is_none())
            && dimensions.len() <= 1
            && leading_trivia.is_empty()
            && trivia.is_empty()
    };
    let is_usual_directive = |directive: &FunctionDirective| (1..=3).contains(&directive.numbers().len());
    attributes.is_empty()
        && signature.results.iter().chain(&signature.parameters).all(|parameter| is_usual_parameter(&parameter.kind))
        && signature.directives.iter().all(|directive| body.is_some() && is_usual_directive(&directive.kind))
}

fn is_usual_entry(entry: &SectionEntry) -> bool {
    let is_data = |ty: &Type| matches!(ty, Type::B8 | Type::B16 | Type::B32 | Type::B64);
    let is_place = |name: &Name| name.can_be_declared() || name == ".debug_loc" || name == ".debug_str";
    match entry {
        SectionEntry::Label(name) => name.can_be_declared(),
        SectionEntry::Packed(data) => data.iter().all(|datum| is_data(&datum.ty)),
        SectionEntry::Integers(ty, row) => is_data(ty) && !row.is_empty(),
        SectionEntry::Address(ty, name, offset) => {
            is_data(ty) && is_place(name) && offset.is_none_or(|it| !it.negative)
        }
        SectionEntry::Difference(ty, names) => is_data(ty) && names.iter().all(Name::can_be_declared),
        SectionEntry::Trivia(trivia) => matches!(trivia, Trivia::Comment(_)),
        SectionEntry::DwarfHead(_) => false,
    }
}
