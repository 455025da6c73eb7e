//! Whether two modules mean the same by a symbol. The rules are those of nvlink, and what one module needs besides.

use ptx_ast::names::VariableInfo;
use ptx_ast::{Attribute, Function, Module, Name, Operand, Parameter, Storage, Type, Variable, Visit, visit};
use rustc_hash::FxHashSet;

use super::symbols::{Declared, Mention, Strength};

/// How the modules use their names. Few links ask, so a module is searched on the first question.
pub(super) struct Uses<'a> {
    modules: &'a [Module],
    found: Vec<Option<Found<'a>>>,
}

#[derive(Default)]
struct Found<'a> {
    names: FxHashSet<&'a Name>,
    /// The `a` of each `a[i]`.
    indexed: FxHashSet<&'a Name>,
}

impl<'a> Visit<'a> for Found<'a> {
    fn visit_name(&mut self, name: &'a Name) {
        self.names.insert(name);
    }

    fn visit_operand(&mut self, operand: &'a Operand) {
        if let Operand::Element(element) = operand {
            self.indexed.insert(&element.array);
        }
        visit::visit_operand(self, operand);
    }
}

impl<'a> Uses<'a> {
    pub fn new(modules: &'a [Module]) -> Self {
        Self { modules, found: modules.iter().map(|_| None).collect() }
    }

    fn of(&mut self, module: usize) -> &Found<'a> {
        self.found[module].get_or_insert_with(|| {
            let mut found = Found::default();
            found.visit_module(&self.modules[module]);
            found
        })
    }

    /// How much each declaration has to say: a variable's size, and of prototypes that differ, whether it is used.
    pub fn weights(&mut self, name: &Name, group: &[Mention]) -> Vec<u64> {
        let is_like_first = |other: &Mention| match (group[0].declared, other.declared) {
            (Declared::Function(first), Declared::Function(other)) => signatures(first, other).is_none(),
            _ => false,
        };
        let are_alike = group.iter().all(is_like_first);
        let weight = |mention: &Mention| match mention.declared {
            _ if mention.strength() > Strength::Common => 0,
            Declared::Variable(storage, variable) => size(storage, variable).saturating_add(2),
            Declared::Function(_) => u64::from(are_alike || self.of(mention.module).names.contains(name)),
        };
        group.iter().map(weight).collect()
    }
}

fn size(storage: &Storage, variable: &Variable) -> u64 {
    let single = VariableInfo::new(storage, &variable.dimensions, variable.initializer.as_ref()).size;
    single.saturating_mul(variable.range.unwrap_or(1).into())
}

/// The first difference that matters between a mention and the one that counts.
pub(super) fn disagreement(name: &Name, winner: &Mention, other: &Mention, uses: &mut Uses) -> Option<String> {
    let difference = difference(name, winner, other, uses)?;
    // ptxas leaves out a prototype that nothing uses.
    let is_prototype = matches!(other.declared, Declared::Function(_)) && other.strength() == Strength::Undefined;
    (!is_prototype || uses.of(other.module).names.contains(name)).then_some(difference)
}

fn difference(name: &Name, winner: &Mention, other: &Mention, uses: &mut Uses) -> Option<String> {
    match (other.declared, winner.declared) {
        (Declared::Function(here), Declared::Function(there)) => signatures(here, there),
        (Declared::Variable(storage, here), Declared::Variable(other_storage, there)) => {
            let is_managed = |storage: &Storage| storage.attributes.contains(&Attribute::Managed);
            let (size_here, size_there) = (size(storage, here), size(other_storage, there));
            let may_be_smaller = other.strength() == Strength::Common
                && (winner.strength() == Strength::Common || there.initializer.is_some());
            let fits = size_here == size_there || size_here == 0 || may_be_smaller && size_here < size_there;
            let has_same_elements =
                storage.element_size() == other_storage.element_size() && !there.dimensions.is_empty();
            Some(match (storage.space, other_storage.space) {
                (own, theirs) if own != theirs => format!("it is `{own}` here and `{theirs}` there"),
                _ if is_managed(storage) != is_managed(other_storage) => "only one of them is `.managed`".into(),
                _ if !fits => format!("it has {size_here} bytes here and {size_there} there"),
                _ if !has_same_elements
                    && !here.dimensions.is_empty()
                    && uses.of(other.module).indexed.contains(name) =>
                {
                    "it is indexed here, and has other elements there".into()
                }
                _ => return None,
            })
        }
        _ => Some("it is a function in one and a variable in the other".into()),
    }
}

fn signatures(here: &Function, there: &Function) -> Option<String> {
    if here.kind != there.kind {
        return Some("it is a kernel in only one of them".into());
    } else if here.is_kernel() {
        // No code depends on the parameters of a kernel.
        return None;
    }
    let (here, there) = (&here.signature, &there.signature);
    let lists = [("return value", &here.results, &there.results), ("parameter", &here.parameters, &there.parameters)];
    lists.into_iter().find_map(|(noun, here, there)| {
        if here.len() != there.len() {
            return Some(format!("the number of {noun}s is {} here and {} there", here.len(), there.len()));
        }
        let (index, (here, there)) =
            here.iter().zip(there).enumerate().find(|(_, (a, b))| passing(&a.kind) != passing(&b.kind))?;
        Some(format!("{noun} {} is `{here}` here and `{there}` there", index + 1))
    })
}

/// All that decides how a value is passed. The alignment of an array decides which registers hold it.
fn passing(Parameter { storage, dimensions, .. }: &Parameter) -> impl PartialEq {
    let info = VariableInfo::new(storage, dimensions, None);
    let array = info.is_array.then_some((info.align, storage.element_size()));
    (info.size, matches!(info.ty, Type::F32 | Type::F64), array)
}
