//! Compiles what a form does to memory: `@reads`, `@writes`, `@updates` and `@hints`.

use ptx_tables::{AccessInfo, AccessKind, Amount, EffectRule, Effects, OperandInfo, Shape, Space};

use super::expr::Compiler;
use super::{Result, leak};
use crate::naming::field_name;
use crate::syntax::{Expr, ExprKind, Text};

/// The spaces that `in(...)` can name. An operand's `space(...)` gives the others.
const SPACES: [(&str, Space); 7] = [
    ("generic", Space::Generic),
    ("tensor_memory", Space::TensorMemory),
    ("tensor_map", Space::TensorMap),
    ("matrix_descriptor", Space::MatrixDescriptor),
    ("texture", Space::Texture),
    ("surface", Space::Surface),
    ("fabric", Space::Fabric),
];

fn plain_access(operand: &'static str, kind: AccessKind) -> AccessInfo {
    AccessInfo {
        operand,
        kind,
        space: None,
        size: Amount::Unknown,
        limit: None,
        value: None,
        align: None,
        ordering: None,
        scope: None,
        asynchronous: false,
        when: None,
        __non_exhaustive: (),
    }
}

impl Compiler<'_> {
    pub(super) fn access(
        &self,
        operand: Text,
        kind: AccessKind,
        attributes: &[Expr],
        when: &Option<Expr>,
    ) -> Result<&'static AccessInfo> {
        let number = |expr| self.over_modifiers(expr, Self::number);
        let word = |expr| self.over_modifiers(expr, Self::word);
        let is_operand =
            |expr: &Expr| expr.kind == ExprKind::Name && self.operand_names.contains(&field_name(&expr.head));
        let mut access = plain_access(self.operand_name(operand)?, kind);
        access.when = when.as_ref().map(number).transpose()?;
        for attribute in attributes {
            match (&*attribute.head, &attribute.arguments[..]) {
                ("bytes", [size]) if is_operand(size) => access.size = Amount::Operand(self.operand_name(size.head)?),
                ("bytes", [size]) => access.size = Amount::Bytes(number(size)?),
                ("limit", [operand]) => access.limit = Some(self.operand_name(operand.head)?),
                ("value", [operand]) => access.value = Some(self.operand_name(operand.head)?),
                ("align", [align]) => access.align = Some(number(align)?),
                ("order", [ordering, scope]) => {
                    (access.ordering, access.scope) = (Some(word(ordering)?), Some(word(scope)?))
                }
                ("in", [name]) => access.space = Some(space(name.head)?),
                ("async", []) => access.asynchronous = true,
                _ => {
                    let known = "`bytes(N)`, `limit(OPERAND)`, `value(OPERAND)`, `align(N)`, `order(ORDERING, SCOPE)`, `in(SPACE)` or `async`";
                    return Err(attribute.head.error(format!("expected {known}")));
                }
            }
        }
        Ok(leak(access))
    }
}

fn space(name: Text) -> Result<Space> {
    let known = SPACES.iter().find(|space| *space.0 == *name).map(|space| space.1);
    known.ok_or_else(|| name.error(format!("unknown space; expected {}", SPACES.map(|space| space.0).join(", "))))
}

/// What must be assumed of a form that lists no accesses: whatever its effects allow, at each of its addresses.
pub(super) fn assumed(operands: &[&'static OperandInfo], effects: &[EffectRule]) -> Vec<&'static AccessInfo> {
    let effects: Effects = effects.iter().map(|rule| rule.effects).collect();
    let kind = match (effects.contains(Effects::LOAD), effects.contains(Effects::STORE)) {
        (true, true) => AccessKind::Update,
        (true, false) => AccessKind::Read,
        (false, true) => AccessKind::Write,
        (false, false) => return Vec::new(),
    };
    let addresses = operands.iter().filter(|operand| matches!(operand.shape, Shape::Address | Shape::Tuple));
    addresses.map(|operand| leak(plain_access(operand.name, kind))).collect()
}
