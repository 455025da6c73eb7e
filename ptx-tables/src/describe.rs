//! Operands and targets in plain words, for rustdoc, `explain` and messages.

use crate::{
    Accepts, AccessKind, Amount, Expr, Form, Function, InstructionInfo, Isa, Mnemonic, OperandInfo, Role, Shape, Space,
    Stage, TargetSet, Word,
};

/// "a, b or c".
pub fn either(items: &[impl AsRef<str>]) -> String {
    let items: Vec<_> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// [`either`] of the distinct items, if there are any.
fn any_of(items: impl IntoIterator<Item = String>) -> Option<String> {
    let items = distinct(items);
    (!items.is_empty()).then(|| either(&items))
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut found = Vec::new();
    for item in items {
        if !found.contains(&item) {
            found.push(item);
        }
    }
    found
}

impl Isa {
    /// A set of targets in words: "sm_90a, sm_100f or sm_103f", or "sm_80 or later".
    pub fn describe_targets(&self, set: TargetSet) -> String {
        let last_gap = self.targets.iter().filter(|target| !set.contains(target)).map(|target| target.number).max();
        let (tail, listed): (Vec<_>, Vec<_>) = self.targets_in(set).partition(|target| Some(target.number) > last_gap);
        let mut names: Vec<_> = listed.iter().map(|target| target.name).collect();
        // Of a target's old and new name, the new one comes last.
        if let Some(first) = tail.iter().rev().min_by_key(|target| (target.number, target.suffix)) {
            names.extend([first.name, "later"]);
        }
        either(&names)
    }
}

/// Says what the operands of some forms of one instruction are, and what they take.
pub struct Describer<'a> {
    /// The spec.
    pub isa: &'static Isa,
    /// The instruction.
    pub info: &'static InstructionInfo,
    /// The forms to speak of.
    pub forms: &'a [&'a Form],
    /// The modifiers, if they are settled. Otherwise the text names the fields that decide.
    pub mnemonic: Option<&'a Mnemonic>,
}

const KINDS: [(Accepts, &str); 6] = [
    (Accepts::REG, "a register"),
    (Accepts::IMM, "a constant"),
    (Accepts::SREG, "a special register"),
    (Accepts::SYMBOL, "the address of a variable"),
    (Accepts::FUNCTION, "the address of a function"),
    (Accepts::SINK, "`_`"),
];

impl OperandInfo {
    /// What it takes, if that is only the name of something that holds no value.
    pub fn describe_name(&self) -> Option<&'static str> {
        let kinds = [
            (Accepts::LABEL, "a label"),
            (Accepts::TARGETS, "the label of a `.branchtargets` list"),
            (Accepts::METADATA, "a metadata label"),
            (Accepts::CALLEE, "a function or a register"),
            (Accepts::PROTOTYPE, "the name of a prototype"),
        ];
        kinds.into_iter().find(|(flag, _)| self.accepts.intersects(*flag)).map(|(_, kind)| kind)
    }
}

impl Describer<'_> {
    /// A few sentences on the operand field at this index, and then on each of its parts.
    pub fn field(&self, field: usize) -> Vec<String> {
        let operands = self.forms.iter().flat_map(|form| form.operands).copied();
        let operands: Vec<_> = operands.filter(|operand| usize::from(operand.field) == field).collect();
        let leaves: Vec<_> = operands.iter().flat_map(|operand| operand.leaves()).collect();
        let leaves: Vec<_> = leaves.into_iter().filter(|leaf| self.may_hold(leaf.present)).collect();
        let named = |name| leaves.iter().copied().filter(|leaf| leaf.name == name).collect::<Vec<_>>();
        let names = distinct(leaves.iter().map(|leaf| leaf.name));
        let Some(whole) = operands.iter().find(|operand| !operand.parts.is_empty()) else {
            return if leaves.is_empty() { Vec::new() } else { vec![self.operand(&leaves)] };
        };
        let written = match whole.shape {
            Shape::Pair => names.join("|"),
            Shape::Vector => format!("{{{}}}", names.join(", ")),
            _ => format!("[{}]", names.join(", ")),
        };
        let parts = names.iter().map(|&name| format!("`{name}`: {}", self.operand(&named(name))));
        std::iter::once(format!("Written `{written}`.")).chain(parts).collect()
    }

    /// Whether a condition can hold in these forms; a missing one does.
    pub fn may_hold(&self, condition: Option<&Expr>) -> bool {
        condition.is_none_or(|condition| self.may_give(condition, true))
    }

    fn may_give(&self, condition: &Expr, outcome: bool) -> bool {
        match self.mnemonic.filter(|_| condition.stage() == Stage::Modifiers) {
            Some(mnemonic) => mnemonic.holds(Some(condition), &()) == outcome,
            None => self.forms.iter().any(|form| form.may_give(self.isa, self.info, condition, outcome)),
        }
    }

    /// One operand or part, as the forms have it.
    fn operand(&self, infos: &[&OperandInfo]) -> String {
        let first = infos[0];
        let mut sentences = distinct(infos.iter().map(|info| info.summary.to_owned()).filter(|text| !text.is_empty()));
        sentences.push(match (first.shape, first.describe_name()) {
            (_, Some(name)) => format!("Takes {name}."),
            (Shape::List, _) => "Takes a list in parentheses.".into(),
            _ if !first.handles.is_empty() => {
                let handles = any_of(infos.iter().flat_map(|info| info.handles).map(|&word| self.quote(word)));
                format!("Takes a {} variable, or a 64-bit register that refers to one.", handles.unwrap_or_default())
            }
            (Shape::Address, _) => "Takes an address in square brackets.".into(),
            _ => self.value(infos),
        });
        sentences.extend(self.lengths(infos));
        sentences.extend(self.accesses(first));
        sentences.extend(self.presence(infos));
        sentences.join(" ")
    }

    fn value(&self, infos: &[&OperandInfo]) -> String {
        let accepts: Accepts = infos.iter().map(|info| info.accepts).collect();
        if accepts.contains(Accepts::ANY) {
            return "Takes any operand.".into();
        }
        let kinds = KINDS.iter().filter(|kind| accepts.contains(kind.0)).map(|kind| kind.1.to_owned());
        let verb = match infos[0].role {
            Role::In => "Takes",
            Role::Out => "Goes to",
            Role::InOut => "The instruction reads and writes",
        };
        let mut text = format!("{verb} {}.", any_of(kinds).unwrap_or_default());
        if let Some(types) = any_of(infos.iter().filter_map(|info| info.real_type()).flat_map(|ty| self.types(ty))) {
            let wider = if accepts.contains(Accepts::WIDER) { "; a register may be wider" } else { "" };
            text += &format!(" Its type is {types}{wider}.");
        }
        let range = |&(low, high): &(i64, i64)| match high {
            _ if low == high => low.to_string(),
            i64::MAX => format!("{low} or more"),
            _ => format!("{low} to {high}"),
        };
        if let Some(values) = any_of(infos.iter().flat_map(|info| info.values).map(range)) {
            text += &format!(" A constant is {values}.");
        }
        if let Some(selectors) = any_of(infos.iter().flat_map(|info| info.selectors).map(|text| format!("`{text}`"))) {
            text += &format!(" A selector may follow: {selectors}.");
        }
        if accepts.contains(Accepts::PACK) {
            text += " Untyped bits may be given as a vector of their parts.";
        }
        text
    }

    /// Each type that an expression can give.
    fn types(&self, expr: &Expr) -> Vec<String> {
        let real = |word| self.isa.type_info(word).map(|info| self.quote(info.real));
        match (self.mnemonic, expr) {
            (Some(mnemonic), _) => real(mnemonic.eval_word(expr)).into_iter().collect(),
            (_, &Expr::Const(word)) => real(Word(word as u16)).into_iter().collect(),
            (_, &Expr::Field(field)) => vec![format!("the one in {}", self.field_name(field))],
            (_, &Expr::Call(Function::Wide, &Expr::Field(field))) => {
                vec![format!("twice as wide as {}", self.field_name(field))]
            }
            (_, &Expr::If(condition, then, otherwise)) => {
                let branches = [(false, otherwise), (true, then)].into_iter();
                let taken = branches.filter(|&(outcome, _)| self.may_give(condition, outcome));
                taken.flat_map(|(_, branch)| self.types(branch)).collect()
            }
            _ => vec!["one that the modifiers decide".into()],
        }
    }

    fn lengths(&self, infos: &[&OperandInfo]) -> Option<String> {
        let (mut numbers, mut fields, mut is_computed) = (Vec::new(), Vec::new(), false);
        numbers.extend(infos.iter().any(|info| info.lengths.is_empty()).then_some(0));
        for &length in infos.iter().flat_map(|info| info.lengths) {
            match (self.mnemonic, length) {
                (Some(mnemonic), _) => numbers.push(mnemonic.eval(length, &())),
                (_, &Expr::Const(number)) => numbers.push(number),
                (_, &Expr::Call(Function::Number(0), &Expr::Field(field))) => fields.push(self.field_name(field)),
                _ => is_computed = true,
            }
        }
        numbers.sort_unstable();
        let verb = if numbers.contains(&0) { "may be" } else { "is" };
        if is_computed {
            return Some(format!("It {verb} a vector whose length follows from the modifiers."));
        }
        if let Some(fields) = any_of(fields) {
            return Some(format!("With {fields}, it is a vector of that many elements."));
        }
        let numbers = any_of(numbers.iter().filter(|&&number| number > 0).map(i64::to_string))?;
        Some(format!("It {verb} a vector of {numbers}."))
    }

    fn accesses(&self, operand: &OperandInfo) -> Option<String> {
        let accesses = self.forms.iter().flat_map(|form| form.accesses);
        let own = accesses.filter(|access| access.operand == operand.name && self.may_hold(access.when));
        let phrases = any_of(own.map(|access| {
            let verb = match access.kind {
                AccessKind::Read => "reads",
                AccessKind::Write => "writes",
                AccessKind::Update => "reads and writes",
                AccessKind::Hint => "tells a cache about",
            };
            let size = match (access.size, self.mnemonic) {
                (Amount::Bytes(&Expr::Const(bytes)), _) => format!("{bytes} bytes of "),
                (Amount::Bytes(bytes), Some(mnemonic)) => format!("{} bytes of ", mnemonic.eval(bytes, &())),
                (Amount::Operand(name), _) => format!("`{name}` bytes of "),
                _ => String::new(),
            };
            format!("{verb} {size}{}", self.memory(access.space, operand.space))
        }))?;
        Some(format!("The instruction {phrases}."))
    }

    fn memory(&self, space: Option<Space>, state_space: Option<&Expr>) -> String {
        let named = |word| match word {
            Word::NONE => "memory at this generic address".into(),
            _ => format!("{} memory there", self.quote(word)),
        };
        match (space, state_space, self.mnemonic) {
            (Some(Space::TensorMemory), ..) => "tensor memory there".into(),
            (Some(Space::TensorMap), ..) => "the global memory that the map describes".into(),
            (Some(Space::MatrixDescriptor), ..) => "the shared memory that it describes".into(),
            (Some(Space::Texture), ..) => "the texture".into(),
            (Some(Space::Surface), ..) => "the surface".into(),
            (Some(Space::Fabric), ..) => "the endpoint's memory".into(),
            (_, Some(expr), Some(mnemonic)) => named(mnemonic.eval_word(expr)),
            (_, Some(&Expr::Const(word)), _) => named(Word(word as u16)),
            (_, Some(&Expr::Field(field)), _) => {
                let generic = if self.info.fields[usize::from(field)].required { "" } else { ", or else generic" };
                format!("memory there, in the state space that {} names{generic}", self.field_name(field))
            }
            _ => "memory there".into(),
        }
    }

    fn presence(&self, infos: &[&OperandInfo]) -> Option<String> {
        let mut deciders = Vec::new();
        for condition in infos.iter().filter_map(|info| info.present).filter(|_| self.mnemonic.is_none()) {
            match *condition {
                Expr::Has(word) => deciders.push(self.quote(word)),
                Expr::Not(&Expr::Not(&Expr::Field(field))) => deciders.push(self.field_name(field)),
                Expr::In(_, words) => deciders.extend(words.iter().map(|&word| self.quote(Word(word as u16)))),
                _ => deciders.push("some modifiers".into()),
            }
        }
        any_of(deciders).map(|deciders| format!("It goes with {deciders}."))
    }

    fn quote(&self, word: Word) -> String {
        format!("`{}`", self.isa.text(word))
    }

    fn field_name(&self, field: u8) -> String {
        format!("`{}`", self.info.fields[usize::from(field)].name)
    }
}
