//! serde for the types that do not derive it. What is read goes through the same constructors as any other text.

mod flat;

use std::collections::BTreeMap;

use ptx_tables::{Field, FieldKind, InstructionInfo, OperandField};
use serde::de::Error;
use serde::ser::{SerializeMap, SerializeStruct};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::glue::Parts;
use crate::{
    Comment, Float, FloatKind, ISA, Instruction, Integer, Mnemonic, Modifier, Name, Node, Operand, OperandFields,
    Origin, Radix, Spacing, StateSpace, StringLiteral, Type, Vector,
};

mod parsers {
    use crate::glue::Parts;
    use crate::{Instruction, instructions};

    include!(concat!(env!("OUT_DIR"), "/parsers.rs"));
}

/// Writes each type as its `as_str`, and reads it with `$read`.
macro_rules! as_string {
    ($($ty:ty),* => $read:expr) => {$(
        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = String::deserialize(deserializer)?;
                $read(&text).ok_or_else(|| D::Error::custom(format_args!("{text:?} is not a `{}`", stringify!($ty))))
            }
        }
    )*};
}

as_string!(Name, StringLiteral => |text: &str| Some(Self::new(text)));
as_string!(StateSpace, Type, Vector => Self::from_spelling);

/// Writes and reads a type as a struct of the fields that its accessors give.
macro_rules! as_fields {
    ($ty:ident |$value:ident| { $($field:ident: $field_ty:ty = $get:expr),* } => $build:expr) => {
        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                let mut fields = serializer.serialize_struct(stringify!($ty), [$(stringify!($field)),*].len())?;
                $(fields.serialize_field(stringify!($field), &$get)?;)*
                fields.end()
            }
        }

        impl<'de> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(Deserialize)]
                struct $ty {
                    $($field: $field_ty),*
                }
                let $ty { $($field),* } = $ty::deserialize(deserializer)?;
                Ok($build)
            }
        }
    };
}

as_fields!(Comment |it| { text: String = it.text(), block: bool = it.is_block() }
    => if block { Self::block(&text) } else { Self::line(&text) });

as_fields!(Float |it| { bits: u64 = it.bits(), kind: FloatKind = it.kind() } => Self::from_bits(bits, kind));

as_fields!(Integer |it| {
    magnitude: u64 = it.magnitude(), radix: Radix = it.radix, unsigned: bool = it.unsigned, negative: bool = it.negative
} => {
    let mut integer = Self::new(magnitude, radix);
    (integer.unsigned, integer.negative) = (unsigned, negative);
    integer
});

#[derive(Serialize, Deserialize)]
#[serde(remote = "Spacing")]
#[allow(clippy::enum_variant_names, reason = "they are those of `Spacing`")]
enum SpacingNames {
    SameLine,
    NewLine,
    BlankLine,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct NodeSpacing(#[serde(with = "SpacingNames")] Spacing);

/// A node keeps its spacing, which text formats leave out where it is the default. Its origin means nothing in another
/// process.
impl<Kind: Serialize> Serialize for Node<Kind> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let has_spacing = self.spacing() != Spacing::default() || !serializer.is_human_readable();
        let mut fields = serializer.serialize_struct("Node", 1 + usize::from(has_spacing))?;
        fields.serialize_field("kind", &self.kind)?;
        match has_spacing {
            true => fields.serialize_field("spacing", &NodeSpacing(self.spacing()))?,
            false => fields.skip_field("spacing")?,
        }
        fields.end()
    }
}

impl<'de, Kind: Deserialize<'de>> Deserialize<'de> for Node<Kind> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Node<Kind> {
            kind: Kind,
            #[serde(default)]
            spacing: NodeSpacing,
        }
        let Node { kind, spacing } = Node::deserialize(deserializer)?;
        Ok(Self::placed(kind, Origin::Unknown, spacing.0))
    }
}

/// An instruction is its opcode, a map from field names to modifiers, and a map from field names to operands.
impl Serialize for Instruction {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mnemonic = self.mnemonic();
        let mut fields = serializer.serialize_struct("Instruction", 3)?;
        fields.serialize_field("opcode", mnemonic.info.name)?;
        fields.serialize_field("modifiers", &ModifierMap(&mnemonic))?;
        fields.serialize_field("operands", &OperandMap(mnemonic.info, &self.operand_fields()))?;
        fields.end()
    }
}

struct ModifierMap<'a>(&'a Mnemonic);

impl Serialize for ModifierMap<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let present = self.0.info.fields.iter().zip(&self.0.modifiers.0).filter(|&(_, &value)| value != 0);
        serialize_map(serializer, present.map(|(field, &value)| (field.name, ISA.text(field.word(value)))))
    }
}

struct OperandMap<'a>(&'a InstructionInfo, &'a OperandFields<'a>);

impl Serialize for OperandMap<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = self.0.operands.iter().zip(self.1);
        serialize_map(serializer, fields.filter_map(|(field, &operand)| Some((field.name, operand?))))
    }
}

/// Unlike `collect_map`, this gives the length of a filtered sequence, which binary formats need.
fn serialize_map<S: Serializer>(
    serializer: S,
    mut entries: impl Iterator<Item = (&'static str, impl Serialize)> + Clone,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(entries.clone().count()))?;
    entries.try_for_each(|(key, value)| map.serialize_entry(key, &value))?;
    map.end()
}

/// Any value of the struct can be read. Whether some form has those modifiers is for the checker to say.
impl<'de> Deserialize<'de> for Instruction {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Written::deserialize(deserializer)?.build().map_err(D::Error::custom)
    }
}

#[derive(Deserialize)]
#[serde(rename = "Instruction")]
struct Written {
    opcode: String,
    modifiers: BTreeMap<String, String>,
    operands: BTreeMap<String, Operand>,
}

impl Written {
    /// In format 1, two fields each stood for either of two things.
    fn rename_format_1_fields(&mut self) {
        fn rename<T>(fields: &mut BTreeMap<String, T>, old: &str, new: &str) {
            if let Some(value) = fields.remove(old) {
                fields.insert(new.into(), value);
            }
        }
        match &*self.opcode {
            "wmma.mma" => {
                let new = if self.modifiers.contains_key("b_type") { "a_type" } else { "c_type" };
                rename(&mut self.modifiers, "a_or_c_type", new);
            }
            "cvt" => {
                let new = if self.modifiers.contains_key("scale") { "scale_factors" } else { "random_bits" };
                rename(&mut self.operands, "extra", new);
            }
            _ => {}
        }
    }

    fn build(mut self) -> Result<Instruction, String> {
        self.rename_format_1_fields();
        let info = ISA.instruction(&self.opcode).filter(|info| info.name == self.opcode);
        let info = info.ok_or_else(|| format!("there is no opcode {:?}", self.opcode))?;
        let missing = |field: &str| format!("`{}` needs the field `{field}`", info.name);

        let mut parts = Parts::default();
        for (field, value) in info.fields.iter().zip(&mut parts.modifiers.0) {
            match self.modifiers.remove(field.name) {
                Some(text) => *value = field_value(info, field, &text)?,
                None if field.required && field.quirk.is_none() && matches!(field.kind, FieldKind::Enum(_)) => {
                    return Err(missing(field.name));
                }
                None => {}
            }
        }
        for (field, &OperandField { name, required, .. }) in info.operands.iter().enumerate() {
            match self.operands.remove(name) {
                Some(operand) => {
                    parts.operands[field] = operand;
                    parts.presence |= 1 << field;
                }
                None if required => return Err(missing(name)),
                None => {}
            }
        }
        match self.modifiers.keys().chain(self.operands.keys()).next() {
            Some(unknown) => Err(format!("`{}` has no field {unknown:?}", info.name)),
            None => Ok(parts.assemble(parsers::PARSERS[usize::from(info.index)])),
        }
    }
}

fn field_value(info: &InstructionInfo, field: &Field, text: &str) -> Result<u8, String> {
    let position = field.members().iter().position(|&word| ISA.text(word) == text);
    let position =
        position.ok_or_else(|| format!("the field `{}` of `{}` cannot hold {text:?}", field.name, info.name))?;
    Ok(position as u8 + 1)
}
