//! Modifiers, types and enums.

use std::collections::HashMap;

use ptx_tables::{EnumInfo, Ignored, Literals, TypeInfo, TypeKind, Word, WordInfo};

use super::expand::Expander;
use super::expr::integer;
use super::scope::Scopes;
use super::{Result, leak, leak_all, try_leak_all};
use crate::naming::{field_name, variant_name};
use crate::syntax::{Declaration, Expr, Text};

/// Field values are bytes, and 0 means absent.
const MAX_MEMBERS: usize = 254;

/// The enum that `@type` adds to.
pub(super) const TYPE: usize = 0;

/// An enum that can still gain members.
pub(super) struct OpenEnum {
    pub(super) name: String,
    pub(super) summary: &'static str,
    /// The usual name of its field. Only enums that have one attract sets without a `@field`.
    pub(super) field: Option<&'static str>,
    pub(super) members: Vec<Word>,
    pub(super) place: Option<Text>,
}

/// One `@ignored`.
pub(super) struct IgnoredList {
    /// The instructions that it is about; empty for all.
    pub(super) instructions: Vec<String>,
    pub(super) skipped: &'static Ignored,
    /// The words after a `!`.
    pub(super) exempt: Vec<Word>,
}

/// Every word of the spec, and the enums over them.
pub(super) struct Vocabulary {
    words: Vec<WordInfo>,
    by_text: HashMap<&'static str, Word>,
    pub(super) enums: Vec<OpenEnum>,
    pub(super) ignored: Vec<IgnoredList>,
    /// What the operands with each name are for, unless their entry says.
    pub(super) glossary: HashMap<String, &'static str>,
    /// The positions in `enums` of those that `@uniform` names.
    uniform: Vec<usize>,
}

impl Vocabulary {
    pub(super) fn new(declarations: &[&Declaration]) -> Result<Self> {
        let summary = "The type of an operand or variable.";
        let types = OpenEnum { name: "Type".into(), summary, field: Some("ty"), members: Vec::new(), place: None };
        let (words, by_text, ignored, glossary, uniform) = Default::default();
        let mut this = Self { words, by_text, enums: vec![types], ignored, glossary, uniform };
        this.intern("");

        // Declarations may refer to later ones, so each pass needs only what the passes before it gave.
        for declaration in declarations {
            match declaration {
                Declaration::Type { name, .. } => {
                    let word = this.intern(name);
                    if this.words[usize::from(word.0)].ty.replace(&UNDESCRIBED).is_some() {
                        return Err(name.error(format!("the type `{name}` is declared twice")));
                    } else if name.starts_with('.') {
                        this.add_member(TYPE, word);
                    }
                }
                Declaration::Enum { name, field, summary, extends: false, .. } => {
                    let (field, summary) = (field.map(Text::as_str), summary.map_or("", Text::as_str));
                    this.add_enum(OpenEnum {
                        name: name.to_string(),
                        summary,
                        field,
                        members: Vec::new(),
                        place: Some(*name),
                    })?;
                }
                Declaration::Repeatable(words) => {
                    for text in words {
                        let word = this.intern(text);
                        this.words[usize::from(word.0)].repeatable = true;
                    }
                }
                Declaration::Ignored { words, instructions, reason } => {
                    this.ignore(words, instructions.iter().map(Text::to_string).collect(), *reason)
                }
                Declaration::Operand { names, summary } => {
                    this.glossary.extend(names.iter().map(|name| (field_name(name), summary.as_str())));
                }
                _ => {}
            }
        }
        for extending in [false, true] {
            for declaration in declarations {
                match declaration {
                    Declaration::Enum { name, members, extends, .. } if *extends == extending => {
                        let index = this.known_enum(*name)?;
                        for text in Expander::new(&Scopes::default()).single_words(members, *name)? {
                            let word = this.intern(&text);
                            this.add_member(index, word);
                        }
                    }
                    Declaration::Uniform(name) if extending => this.uniform.push(this.known_enum(*name)?),
                    Declaration::Type { name, kind, bits, attributes } if !extending => {
                        let (word, info) = (this.intern(name), this.type_info(*name, *kind, *bits, attributes)?);
                        this.words[usize::from(word.0)].ty = Some(leak(info));
                    }
                    _ => {}
                }
            }
        }
        Ok(this)
    }

    pub(super) fn ignore(&mut self, words: &[Text], instructions: Vec<String>, reason: Option<Text>) {
        let exempt = words.iter().filter_map(|text| text.strip_prefix('!')).map(|text| self.intern(text)).collect();
        let words = leak_all(words.iter().filter(|text| !text.starts_with('!')).map(|text| self.intern(text)));
        let skipped = leak(Ignored { words, reason: reason.map_or("", Text::as_str), __non_exhaustive: () });
        self.ignored.push(IgnoredList { instructions, skipped, exempt });
    }

    fn type_info(&mut self, name: Text, kind: Text, bits: Text, attributes: &[Expr]) -> Result<TypeInfo> {
        let kind = match &*kind {
            "bits" => TypeKind::Bits,
            "unsigned" => TypeKind::Unsigned,
            "signed" => TypeKind::Signed,
            "float" => TypeKind::Float,
            "pred" => TypeKind::Pred,
            "opaque" => TypeKind::Opaque,
            _ => return Err(kind.error("expected `bits`, `unsigned`, `signed`, `float`, `pred` or `opaque`")),
        };
        let literal = |name: &Expr| {
            let known = Literals::from_name(&name.head.to_ascii_uppercase());
            known.ok_or_else(|| name.head.error("expected `int`, `single` or `double`"))
        };
        let mut info = TypeInfo { kind, bits: integer(bits)?, ..UNDESCRIBED };
        let letter = match kind {
            TypeKind::Unsigned => 'u',
            TypeKind::Signed => 's',
            TypeKind::Float => 'f',
            _ => 'b',
        };
        let real = if name.starts_with('.') { name.to_string() } else { format!(".{letter}{}", info.bits) };
        info.real = self.word(&real).unwrap_or_default();
        for Expr { head, arguments, .. } in attributes {
            match &**head {
                "as" => info.real = self.known_type(arguments[0].head)?,
                "wide_in" => {
                    let space = |name: &Expr| if *name.head == *"none" { Word::NONE } else { self.intern(&name.head) };
                    info.wide_in = leak_all(arguments.iter().map(space));
                }
                "registers" => info.registers = self.known_types(arguments)?,
                "wider" => info.wider = self.known_types(arguments)?,
                "literals" => info.literals = arguments.iter().map(literal).collect::<Result<_>>()?,
                _ => {
                    return Err(head.error(
                        "expected `registers(...)`, `wider(...)`, `literals(...)`, `as(...)` or `wide_in(...)`",
                    ));
                }
            }
        }
        Ok(info)
    }

    pub(super) fn intern(&mut self, text: &str) -> Word {
        self.word(text).unwrap_or_else(|| {
            let (word, text) = (Word(self.words.len() as u16), &*text.to_owned().leak());
            self.words.push(WordInfo { text, repeatable: false, ty: None, __non_exhaustive: () });
            self.by_text.insert(text, word);
            word
        })
    }

    pub(super) fn word(&self, text: &str) -> Option<Word> {
        self.by_text.get(text).copied()
    }

    pub(super) fn text(&self, word: Word) -> &'static str {
        self.words[usize::from(word.0)].text
    }

    pub(super) fn known_type(&self, name: Text) -> Result<Word> {
        let word = self.word(&name).filter(|word| self.words[usize::from(word.0)].ty.is_some());
        word.ok_or_else(|| name.error(format!("unknown type `{name}`; declare it with `@type`")))
    }

    pub(super) fn known_types(&self, names: &[Expr]) -> Result<&'static [Word]> {
        try_leak_all(names.iter().map(|name| self.known_type(name.head)))
    }

    pub(super) fn known_enum(&self, name: Text) -> Result<usize> {
        let index = self.enums.iter().position(|other| other.name == *name);
        index.ok_or_else(|| name.error(format!("unknown enum `{name}`")))
    }

    pub(super) fn add_enum(&mut self, new: OpenEnum) -> Result<usize> {
        let fault = |message| Err(crate::SpecError { message, place: new.place });
        if self.enums.iter().any(|other| other.name == new.name) {
            return fault(format!("there is already an enum `{}`", new.name));
        } else if !crate::naming::is_type_name(&new.name) {
            return fault(format!("`{}` cannot name an enum", new.name));
        }
        self.enums.push(new);
        Ok(self.enums.len() - 1)
    }

    pub(super) fn add_member(&mut self, index: usize, word: Word) {
        if !self.enums[index].members.contains(&word) {
            self.enums[index].members.push(word);
        }
        if index == TYPE {
            self.words[usize::from(word.0)].ty.get_or_insert_with(|| leak(TypeInfo { real: word, ..UNDESCRIBED }));
        }
    }

    /// The enums as they will stay.
    pub(super) fn freeze_enums(&self) -> Result<&'static [&'static EnumInfo]> {
        if self.words.len() > u16::MAX.into() {
            return Err(crate::SpecError::new(format!("a spec may have at most {} modifiers", u16::MAX)));
        }
        try_leak_all(self.enums.iter().enumerate().map(|(index, OpenEnum { name, summary, members, place, .. })| {
            let fault = |message| Err(crate::SpecError { message, place: *place });
            if members.len() > MAX_MEMBERS {
                return fault(format!("`{name}` has {} members; the limit is {MAX_MEMBERS}", members.len()));
            }
            let mut variants = HashMap::new();
            for text in members.iter().map(|&word| self.text(word)) {
                let variant = variant_name(name, text);
                if let Some(other) = variants.insert(variant.clone(), text) {
                    return fault(format!("`{other}` and `{text}` would both be `{name}::{variant}`"));
                }
            }
            Ok(leak(EnumInfo {
                name: name.clone().leak(),
                summary,
                members: members.clone().leak(),
                variants: leak_all(members.iter().map(|&word| &*variant_name(name, self.text(word)).leak())),
                uniform: self.uniform.contains(&index),
                __non_exhaustive: (),
            }))
        }))
    }

    pub(super) fn word_infos(&self) -> &'static [WordInfo] {
        leak_all(self.words.iter().map(|word| WordInfo { ..*word }))
    }
}

/// A type that a snippet uses without a `@type`.
const UNDESCRIBED: TypeInfo = TypeInfo {
    kind: TypeKind::Bits,
    bits: 0,
    registers: &[],
    wider: &[],
    literals: Literals::empty(),
    real: Word::NONE,
    wide_in: &[],
    __non_exhaustive: (),
};
