//! Gives operands their fields and compiles their attributes.

use ptx_tables::{Accepts, MAX_OPERANDS, OperandField, OperandInfo, Role, Shape};

use super::adopt::adopt_names;
use super::drafts::Draft;
use super::expand::Expander;
use super::expr::{Compiler, integer};
use super::order::Order;
use super::{Result, leak, leak_all, try_leak_all};
use crate::naming::field_name;
use crate::syntax::{Annotation, Expr, ExprKind, Operand, Text};

/// `_` and `16` say what an operand is, but not what to call it.
pub(super) fn is_nameless(operand: &Operand) -> bool {
    *operand.name == *"_" || !operand.name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

/// For each form, the name of the field of each of its operands.
pub(super) fn field_names(draft: &Draft<'_>) -> Result<Vec<Vec<String>>> {
    let own_name = |operand: &Operand| (!is_nameless(operand)).then(|| field_name(&operand.name));
    let mut forms: Vec<Vec<String>> = Vec::new();
    for form in &draft.forms {
        let operands = &form.syntax.operands;
        if operands.len() > MAX_OPERANDS {
            return Err(form.syntax.text.error(format!("a form may have at most {MAX_OPERANDS} operands")));
        }
        let mut names: Vec<String> = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            let elsewhere = || draft.forms.iter().find_map(|other| own_name(other.syntax.operands.get(position)?));
            let name = own_name(operand).or_else(elsewhere).filter(|name| !form.adapts || !names.contains(name));
            names.push(name.unwrap_or_else(|| format!("operand_{}", position + 1)));
        }
        if form.adapts {
            adopt_names(&mut names, form, &draft.forms.iter().zip(&forms).collect::<Vec<_>>());
        }
        forms.push(names);
    }
    Ok(forms)
}

/// The operand fields in their one order.
pub(super) fn merge(draft: &Draft<'_>, names: &[Vec<String>]) -> Result<&'static [OperandField]> {
    let mut order = Order::new();
    for (form, names) in draft.forms.iter().zip(names) {
        if !order.request(names) {
            return Err(form
                .syntax
                .text
                .error("these operands repeat a name, or are ordered unlike those of another form"));
        }
    }
    let fields = order.finish();
    if fields.len() > MAX_OPERANDS {
        return Err(draft.place.error(format!("an instruction may have at most {MAX_OPERANDS} operand fields")));
    }
    let is_required = |field: &String| {
        let mut forms = draft.forms.iter().zip(names);
        forms.all(|(form, names)| form.syntax.operands.iter().zip(names).any(|(o, name)| name == field && o.group == 0))
    };
    let is_rare = |field: &String| {
        let mut lists = draft.annotations();
        lists.any(
            |found| matches!(found, Annotation::Rare(names) if names.iter().any(|name| field_name(name) == *field)),
        )
    };
    Ok(leak_all(fields.into_iter().map(|field| {
        let required = is_required(&field);
        OperandField { required, boxed: !required && is_rare(&field), name: field.leak(), __non_exhaustive: () }
    })))
}

impl<'a> Compiler<'a> {
    pub(super) fn operand(
        &self,
        operand: &Operand,
        field: usize,
        expander: &mut Expander<'a, '_>,
    ) -> Result<&'static OperandInfo> {
        if operand.parts.len() > MAX_OPERANDS {
            return Err(operand.name.error(format!("an operand may have at most {MAX_OPERANDS} parts")));
        }
        let mut info = OperandInfo {
            name: if is_nameless(operand) { operand.name.as_str() } else { field_name(&operand.name).leak() },
            summary: "",
            field: field as u8,
            shape: operand.shape,
            parts: &[],
            group: operand.group,
            present: None,
            role: Role::In,
            accepts: operand.accepts,
            ty: None,
            value_ty: None,
            lengths: &[],
            values: &[],
            space: None,
            handles: &[],
            selectors: &[],
            __non_exhaustive: (),
        };
        let own_name = info.name;
        let nearest_first = || {
            self.scopes.annotations().rev().filter_map(move |(_, annotation)| match annotation {
                Annotation::Operands { names, attributes, summary }
                    if names.iter().any(|name| field_name(name) == own_name) =>
                {
                    Some((attributes, summary.map(Text::as_str)))
                }
                _ => None,
            })
        };
        let usual = self.vocabulary.glossary.get(own_name).copied();
        info.summary = nearest_first().find_map(|(_, summary)| summary).or(usual).unwrap_or_default();
        let annotated = nearest_first().next().map(|(attributes, _)| attributes);
        for attribute in annotated.into_iter().flatten() {
            self.attribute(attribute, &mut info)?;
        }
        if info.group == 0 {
            info.present = None;
        }
        if !operand.parts.is_empty() {
            let parts = operand.parts.iter().enumerate().map(|(position, part)| self.operand(part, position, expander));
            let parts = try_leak_all(parts)?;
            let (role, accepts) = (parts[0].role, operand.accepts);
            return Ok(leak(OperandInfo {
                parts,
                role,
                accepts,
                ty: None,
                value_ty: None,
                lengths: &[],
                values: &[],
                ..info
            }));
        }

        if let Some(name) = operand.selector {
            let members =
                expander.use_set(&name).ok_or_else(|| name.error(format!("undefined set of selectors `{name}`")))?;
            let selectors = Expander::new(&Default::default()).single_words(&members, name)?;
            info.selectors = leak_all(selectors.into_iter().map(|selector| &*selector.leak()));
        }
        let constants = match expander.plain_set(&operand.name, operand.name)? {
            None if is_nameless(operand) && info.name != "_" => vec![info.name.to_owned()],
            constants => constants.unwrap_or_default(),
        };
        let kinds = Accepts::REG | Accepts::IMM | Accepts::LABEL | Accepts::TARGETS | Accepts::CALLEE;
        if !constants.is_empty() {
            let value =
                |text: &String| text.parse().map_err(|_| operand.name.error("expected a set of decimal numbers"));
            info.values = try_leak_all(constants.iter().map(|text| value(text).map(|value| (value, value))))?;
            info.accepts |= Accepts::IMM;
        } else if info.name == "_" {
            (info.role, info.accepts) = (Role::Out, Accepts::SINK);
        } else if annotated.is_none() {
            info.accepts |= Accepts::ANY | Accepts::REG | Accepts::IMM;
            info.role = if info.shape == Shape::Address { Role::In } else { Role::InOut };
        } else if !info.accepts.intersects(kinds | Accepts::PROTOTYPE | Accepts::METADATA) {
            let takes_constants = info.role == Role::In && info.handles.is_empty();
            info.accepts |= if takes_constants { Accepts::REG | Accepts::IMM } else { Accepts::REG };
        }
        Ok(leak(info))
    }

    fn attribute(&self, attribute: &Expr, info: &mut OperandInfo) -> Result<()> {
        let from_notation = Accepts::MINUS | Accepts::UNIFIED | Accepts::NEEDS_SELECTOR;
        let flag =
            Accepts::from_name(&attribute.head.to_ascii_uppercase()).filter(|flag| !from_notation.contains(*flag));
        let interval = |value: &Expr| match &value.arguments[..] {
            [low, high] if value.kind == ExprKind::Interval => Ok((integer(low.head)?, integer(high.head)?)),
            _ => integer(value.head).map(|value| (value, value)),
        };
        match (attribute.kind, &*attribute.head, &attribute.arguments[..], flag) {
            (ExprKind::Name, "out", ..) => info.role = Role::Out,
            (ExprKind::Name, "inout", ..) => info.role = Role::InOut,
            (ExprKind::Name, .., Some(flag)) => info.accepts |= flag,
            (ExprKind::Call, "values", values, _) => info.values = try_leak_all(values.iter().map(interval))?,
            (ExprKind::Call, "handle", types, _) => info.handles = self.vocabulary.known_types(types)?,
            (ExprKind::Call, "len", lengths, _) => {
                info.lengths = try_leak_all(lengths.iter().map(|length| self.over_modifiers(length, Self::number)))?;
            }
            (ExprKind::Call, "space", [space], _) => info.space = Some(self.over_modifiers(space, Self::word)?),
            (ExprKind::Call, "as", [ty], _) => info.value_ty = Some(self.over_modifiers(ty, Self::word)?),
            (ExprKind::Call, "if", [when], _) => info.present = Some(self.over_modifiers(when, Self::number)?),
            _ if info.ty.is_some() => {
                return Err(attribute.head.error("unknown attribute; the operand already has a type"));
            }
            _ => info.ty = Some(self.over_modifiers(attribute, Self::word)?),
        }
        Ok(())
    }
}
