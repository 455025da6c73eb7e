//! Gives a mnemonic well-typed operands from the frame.

use fastrand::Rng;
use ptx_tables::{Accepts, Brackets, Form, Literals, Mnemonic, OperandInfo, Role, Shape, TypeInfo, TypeKind, Word};

use crate::boundaries::reads_header;
use crate::frame::{Needs, REGISTER_TYPES, REGISTERS_PER_TYPE, VARIABLE_SPACES, signature_suffix};
use crate::generator::{one_in, pick};
use crate::instance::{Placed, Traits};
use crate::{Generator, Instance, Line, Operand};

/// How many sets of operands are tried against a form's rules.
const ATTEMPTS: usize = 64;
/// The constants tried where the spec gives no range; rules mostly ask for powers of two.
const COMMON_VALUES: &[i64] = &[0, 1, 2, 4, 8, 16, 32, 64, 128];
/// The longest vector written, whatever a length comes to for modifiers that its form does not have.
const MAX_LENGTH: i64 = 256;

/// Which operands an instance gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Untyped registers wherever the rules allow, so that a refusal is due to the modifiers or the header.
    Plain,
    /// Anything that the spec allows: other register types, constants, sinks, variables, offsets and selectors.
    Varied,
}

impl Generator {
    /// An instance that meets the rules of `form` under some header, if a few attempts find one.
    pub fn instance(&mut self, mnemonic: Mnemonic, form: &'static Form, style: Style) -> Option<Instance> {
        (0..ATTEMPTS).find_map(|attempt| {
            // A rule may ask for a sink or a constant, and many random choices at once may never meet the rules.
            let other = if style == Style::Plain { Style::Varied } else { Style::Plain };
            let instance = self.draft(mnemonic, form, if attempt < ATTEMPTS / 2 { style } else { other });
            let mut rules = form.rules.iter().filter(|rule| !reads_header(rule.holds));
            let is_valid = rules.all(|rule| mnemonic.eval(rule.holds, &Placed(&instance, None)) != 0);
            (is_valid && self.find_boundaries(&instance).is_some()).then_some(instance)
        })
    }

    /// Operands of the right types for any modifiers, with no regard for rules.
    pub(crate) fn draft(&mut self, mnemonic: Mnemonic, form: &'static Form, style: Style) -> Instance {
        let mut writer = Writer {
            rng: &mut self.rng,
            mnemonic,
            style,
            present: Vec::new(),
            registers: 0,
            traits: Vec::new(),
            needs: Needs::NOTHING,
            uses_sampler: false,
        };
        writer.present = writer.choose_present(form.operands);
        let operands = writer.present.clone().into_iter().map(|info| writer.operand(info)).collect();
        let Writer { traits, needs, uses_sampler, .. } = writer;
        Instance { mnemonic, form, line: Line::new(&mnemonic, operands), traits, needs, uses_sampler }
    }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    mnemonic: Mnemonic,
    style: Style,
    present: Vec<&'static OperandInfo>,
    registers: usize,
    traits: Vec<(&'static str, Traits)>,
    needs: Needs,
    uses_sampler: bool,
}

impl Writer<'_> {
    /// Whether to take a rarer way of writing something, once in `n` times.
    fn varies(&mut self, n: u32) -> bool {
        self.style == Style::Varied && one_in(self.rng, n)
    }

    fn word(&self, text: &str) -> Word {
        self.mnemonic.isa.word(text).unwrap_or_default()
    }

    fn type_of(&self, info: &OperandInfo) -> Option<&'static TypeInfo> {
        self.mnemonic.isa.type_info(self.mnemonic.eval_word(info.ty?))
    }

    fn choose_present(&mut self, operands: &'static [&'static OperandInfo]) -> Vec<&'static OperandInfo> {
        let layouts: Vec<_> = self.mnemonic.layouts(operands).collect();
        let presence = self.rng.choice(layouts).unwrap_or(u16::MAX);
        operands.iter().copied().filter(|operand| presence >> operand.field & 1 != 0).collect()
    }

    fn operand(&mut self, info: &'static OperandInfo) -> Operand {
        let group = |brackets, parts| Operand::Group(brackets, parts, "");
        let mut traits = Traits::default();
        let operand = match info.shape {
            Shape::Value => self.value(info, &mut traits),
            Shape::List => group(Brackets::Round, vec![Operand::Atom(self.register(self.word(".b32"), &mut traits))]),
            Shape::Address => {
                let suffix = if info.accepts.contains(Accepts::UNIFIED) && self.varies(16) { ".unified" } else { "" };
                Operand::Group(Brackets::Square, vec![Operand::Atom(self.address(info, &mut traits))], suffix)
            }
            Shape::Tuple => return group(Brackets::Square, self.parts(info)),
            Shape::Vector => return group(Brackets::Curly, self.parts(info)),
            _ => return group(Brackets::Bar, self.parts(info)),
        };
        self.traits.push((info.name, traits));
        operand
    }

    fn parts(&mut self, info: &'static OperandInfo) -> Vec<Operand> {
        self.choose_present(info.parts).into_iter().map(|part| self.operand(part)).collect()
    }

    fn value(&mut self, info: &'static OperandInfo, traits: &mut Traits) -> Operand {
        if let Some(name) = self.declared_name(info, traits) {
            return Operand::Atom(name);
        }
        let mut register = self.register_type(info);
        let length = self.rng.choice(info.lengths).map_or(0, |length| self.mnemonic.eval(length, &()));
        traits.len = length.clamp(0, MAX_LENGTH) as usize;
        if traits.len == 0 && info.accepts.contains(Accepts::PACK) && self.varies(3) {
            let pieces = pick(self.rng, &[2, 4]);
            let piece = self.word(&format!(".b{}", self.type_of(info).map_or(0, |ty| ty.bits) / pieces));
            if frame_type(self.mnemonic.isa.text(piece)).is_some() {
                (register, traits.len) = (piece, pieces.into());
            }
        } else if traits.len == 0 && info.accepts.contains(Accepts::BRACED) && self.varies(6) {
            traits.len = 1;
        }
        if traits.len == 0 {
            return Operand::Atom(self.scalar(info, register, traits));
        }

        let constant = !info.accepts.contains(Accepts::REG) && info.accepts.contains(Accepts::IMM);
        let mut elements: Vec<_> = (0..traits.len)
            .map(|_| if constant { self.constant(info, traits) } else { self.register(register, traits) })
            .collect();
        let last = traits.len - 1;
        if last > 0 && info.accepts.contains(Accepts::SINK) && self.varies(6) {
            (elements[last], traits.sink) = ("_".into(), true);
        } else if last > 0 && self.takes_constant(info) && self.varies(6) {
            elements[last] = self.constant(info, &mut Traits::default());
        }
        Operand::Group(Brackets::Curly, elements.into_iter().map(Operand::Atom).collect(), "")
    }

    /// A label, function or handle, for an operand that takes one.
    fn declared_name(&mut self, info: &'static OperandInfo, traits: &mut Traits) -> Option<String> {
        let has_list = |out: bool| self.present.iter().any(|o| o.shape == Shape::List && (o.role == Role::Out) == out);
        let signature = || signature_suffix(has_list(true), has_list(false));
        let takes = |kind| info.accepts.contains(kind);
        let (name, needs) = if takes(Accepts::LABEL) {
            ("label".into(), Needs::NOTHING)
        } else if takes(Accepts::TARGETS) {
            ("targets".into(), Needs::BRANCH_TARGETS)
        } else if takes(Accepts::METADATA) {
            ("metadata_label".into(), Needs::METADATA)
        } else if takes(Accepts::PROTOTYPE) {
            (format!("prototype{}", signature()), Needs::INDIRECT_CALLS)
        } else if takes(Accepts::CALLEE) && !self.present.iter().any(|o| o.accepts.contains(Accepts::PROTOTYPE)) {
            traits.symbol = true;
            (format!("callee{}", signature()), Needs::NOTHING)
        } else if let Some(&handle) = self.rng.choice(info.handles) {
            let kind = &self.mnemonic.isa.text(handle)[1..];
            let is_texture = kind == "texref";
            self.uses_sampler |= kind == "samplerref";
            self.needs = self.needs.and(if is_texture { Needs::NOTHING } else { Needs::HANDLES });
            if self.varies(2) {
                return Some(self.register(self.word(".b64"), traits));
            }
            (traits.symbol, traits.ty, traits.space) = (true, handle, self.word(".global"));
            (format!("{kind}_var"), Needs::NOTHING)
        } else {
            return None;
        };
        self.needs = self.needs.and(needs);
        Some(name)
    }

    fn scalar(&mut self, info: &'static OperandInfo, register: Word, traits: &mut Traits) -> String {
        let takes = |kind| info.accepts.contains(kind);
        let takes_register = info.accepts.intersects(Accepts::REG | Accepts::ANY | Accepts::CALLEE);
        if takes(Accepts::SINK) && (!takes_register || self.varies(6)) {
            traits.sink = true;
            return "_".into();
        }
        let needs_selector = takes(Accepts::NEEDS_SELECTOR);
        if takes(Accepts::IMM) && (!takes_register || !needs_selector && self.takes_constant(info) && self.varies(4)) {
            return self.constant(info, traits);
        }
        if let Some(name) = self.symbol(info, traits) {
            return name;
        }

        let mut text = self.register(register, traits);
        let is_predicate = self.type_of(info).is_some_and(|ty| ty.kind == TypeKind::Pred);
        if (takes(Accepts::MINUS) || is_predicate && info.role == Role::In) && self.varies(3) {
            text.insert(0, if is_predicate { '!' } else { '-' });
            traits.negated = true;
        }
        if !info.selectors.is_empty() && (needs_selector || self.varies(2)) {
            let pattern = pick(self.rng, info.selectors);
            text += &self.spell_selector(pattern);
            traits.selected = true;
        }
        text
    }

    /// Now and then a special register, a variable or a function, for an integer operand that takes one.
    fn symbol(&mut self, info: &'static OperandInfo, traits: &mut Traits) -> Option<String> {
        let isa = self.mnemonic.isa;
        let ty = self.type_of(info).filter(|ty| ty.kind != TypeKind::Float)?;
        if info.accepts.contains(Accepts::SREG) && self.varies(6) {
            let simple = isa.specials.iter().filter(|special| special.gates.is_empty() && special.count.is_none());
            let fitting: Vec<_> = simple.filter(|special| ty.registers.contains(&special.ty)).collect();
            let special = self.rng.choice(fitting)?;
            (traits.sreg, traits.ty) = (true, special.ty);
            Some(format!("{}{}", special.name, if special.lanes > 0 { ".x" } else { "" }))
        } else if ty.bits == 64 && info.accepts.contains(Accepts::SYMBOL) && self.varies(3) {
            self.variable(info, traits)
        } else if ty.bits == 64 && info.accepts.contains(Accepts::FUNCTION) && self.varies(6) {
            (traits.symbol, self.needs) = (true, self.needs.and(Needs::INDIRECT_CALLS));
            Some("callee".into())
        } else {
            None
        }
    }

    /// The state space of an address, without its dot or suffix; empty if it is generic.
    fn space_of(&self, info: &OperandInfo) -> &'static str {
        let space = info.space.map_or("", |space| self.mnemonic.isa.text(self.mnemonic.eval_word(space)));
        space.trim_start_matches('.').split(':').next().unwrap_or_default()
    }

    fn variable(&mut self, info: &OperandInfo, traits: &mut Traits) -> Option<String> {
        let space = Some(self.space_of(info)).filter(|space| !space.is_empty()).unwrap_or("global");
        VARIABLE_SPACES.contains(&space).then(|| {
            (traits.symbol, traits.ty, traits.space) = (true, self.word(".b32"), self.word(&format!(".{space}")));
            format!("{space}_var")
        })
    }

    fn address(&mut self, info: &'static OperandInfo, traits: &mut Traits) -> String {
        if let Some(handle) = self.declared_name(info, traits) {
            return handle;
        }
        let variable = if info.ty.is_none() && self.varies(3) { self.variable(info, traits) } else { None };
        let base = variable.unwrap_or_else(|| {
            let may_be_short = info.ty.is_none() && self.space_of(info) == "shared";
            let is_short = info.accepts.contains(Accepts::ANY) || may_be_short && self.varies(2);
            let register = if is_short { self.word(".b32") } else { self.register_type(info) };
            self.register(register, traits)
        });
        if self.varies(3) { base + "+128" } else { base }
    }

    /// The declared type of a register for the operand. One that the spec gives no type holds an address.
    fn register_type(&mut self, info: &OperandInfo) -> Word {
        let Some(ty) = self.type_of(info) else { return self.word(".b64") };
        let widen = info.accepts.contains(Accepts::WIDER) && !ty.wider.is_empty() && self.varies(6);
        let types = if widen { ty.wider } else { ty.registers }.iter().copied();
        let declared: Vec<_> = types.filter(|&word| frame_type(self.mnemonic.isa.text(word)).is_some()).collect();
        match declared.first() {
            None => self.word(".b32"),
            Some(_) if self.varies(2) => pick(self.rng, &declared),
            Some(&untyped) => untyped,
        }
    }

    fn register(&mut self, ty: Word, traits: &mut Traits) -> String {
        let (name, needs) = frame_type(self.mnemonic.isa.text(ty)).unwrap_or(("b32", Needs::NOTHING));
        self.needs = self.needs.and(needs);
        self.registers = (self.registers + 1) % REGISTERS_PER_TYPE;
        (traits.reg, traits.ty) = (traits.len == 0, ty);
        format!("%{name}_{}", self.registers)
    }

    fn takes_constant(&self, info: &OperandInfo) -> bool {
        info.accepts.contains(Accepts::IMM) && self.type_of(info).is_some_and(|ty| !ty.literals.is_empty())
    }

    fn constant(&mut self, info: &OperandInfo, traits: &mut Traits) -> String {
        traits.imm = true;
        let kinds: Vec<_> = self.type_of(info).iter().flat_map(|ty| ty.literals.iter()).collect();
        let kind = if self.varies(2) { self.rng.choice(&kinds) } else { kinds.first() };
        match kind.copied() {
            Some(Literals::SINGLE) if info.values.is_empty() => return "0f3FC00000".into(),
            Some(Literals::DOUBLE) if info.values.is_empty() => {
                return pick(self.rng, &["0d3FF8000000000000", "1.5"]).into();
            }
            _ => {}
        }
        traits.value = match self.rng.choice(info.values) {
            None => pick(self.rng, COMMON_VALUES),
            Some(&(low, high)) => {
                let common = pick(self.rng, COMMON_VALUES).clamp(low, high);
                let any = self.rng.i64(low..=high);
                pick(self.rng, &[low, high, common, any])
            }
        };
        traits.value.to_string()
    }

    /// Replaces each `[0-3]` with a digit in that range.
    fn spell_selector(&mut self, pattern: &str) -> String {
        let mut pieces = pattern.split('[');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            if let [low, b'-', high, b']', ..] = *piece.as_bytes() {
                text.push(self.rng.u8(low..=high).into());
                text += &piece["0-3]".len()..];
            }
        }
        text
    }
}

/// The frame's entry for registers of a type such as `.u32`.
fn frame_type(ty: &str) -> Option<(&'static str, Needs)> {
    REGISTER_TYPES.iter().copied().find(|entry| ty.strip_prefix('.') == Some(entry.0))
}
