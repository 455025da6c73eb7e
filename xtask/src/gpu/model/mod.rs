//! Runs a case on the CPU, as the manual describes its instructions.
//!
//! That shows whether the builder's sequences of instructions, its layouts and the cases themselves are right. It says
//! nothing of ptxas or of a GPU. It knows only what the cases use, and fails on all else.

mod compute;
mod memory;

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use ptx::ast::StateSpace::{self, Global, Local, Param, Reg};
use ptx::ast::{
    Declaration, Function, Initializer, ItemKind, Name, Operand, Role, Statement, StatementKind, Type, Value,
    statements,
};
use ptx::meaning::TypedOperand;
use ptx::names::VariableInfo;
use ptx::{Inspect, Instruction, Module};

use super::numbers::{cut, integer};
use memory::{GARBAGE, Memory, window};

/// What the model heeds or can ignore, besides types, spaces and the operators of `setp` and `atom`.
const KNOWN_MODIFIERS: [&str; 12] =
    [".v2", ".v4", ".v8", ".rn", ".rz", ".rzi", ".lo", ".wide", ".to", ".uni", ".noftz", ".satfinite"];

/// The registers of a function and the addresses of the variables that it sees. A declaration replaces an earlier one.
type Frame = HashMap<Name, u128>;

/// The statements of a function without their blocks, each with its operands.
type Code<'a> = Vec<(&'a Statement, Vec<TypedOperand<'a>>)>;

pub struct Model<'a> {
    functions: HashMap<&'a Name, (&'a Function, std::rc::Rc<Code<'a>>)>,
    globals: Frame,
    memory: Memory,
    block: u32,
}

impl<'a> Model<'a> {
    pub fn new(modules: &'a [Module]) -> Result<Self> {
        let mut model = Self { functions: HashMap::new(), globals: Frame::new(), memory: Memory::default(), block: 0 };
        let mut globals = Frame::new();
        for item in modules.iter().flat_map(|module| &module.items) {
            match &item.kind {
                ItemKind::Declaration(declaration) => model.declare(declaration, &mut globals)?,
                ItemKind::Function(function) if function.body.is_some() => {
                    let all = statements(function.body.as_deref().unwrap_or_default());
                    let code = all.map(|statement| Ok((known(statement)?, statement.typed_operands())));
                    model.functions.insert(&function.name, (function, code.collect::<Result<Code>>()?.into()));
                }
                _ => {}
            }
        }
        Ok(Self { globals, ..model })
    }

    /// The address of new global memory, aligned as the driver does it.
    pub fn upload(&mut self, bytes: &[u8]) -> u64 {
        self.memory.allocate(Global, bytes, 256)
    }

    pub fn download(&mut self, address: u64, size: usize) -> Result<Vec<u8>> {
        Ok(self.memory.bytes(Some(Global), address, size, 1)?.into())
    }

    /// Runs a kernel in blocks of one thread. `arguments` has the bytes of each of its parameters.
    pub fn launch(&mut self, kernel: &str, blocks: u32, arguments: &[Vec<u8>]) -> Result<()> {
        let name = Name::new(kernel);
        let parameters = &self.functions.get(&name).context("there is no such kernel")?.0.signature.parameters;
        let mut addresses = Vec::new();
        for (parameter, bytes) in parameters.iter().zip(arguments) {
            let declared = VariableInfo::new(&parameter.kind.storage, &parameter.kind.dimensions, None);
            ensure!(declared.size == bytes.len() as u64, "`{}` has another size", parameter.kind.name);
            addresses.push(self.memory.allocate(Param, bytes, declared.align).into());
        }
        (0..blocks).try_for_each(|block| {
            self.block = block;
            self.call(&name, &addresses)
        })
    }

    /// `addresses` are those of the results and then of the arguments.
    fn call(&mut self, name: &Name, addresses: &[u128]) -> Result<()> {
        let (function, code) = self.functions.get(name).with_context(|| format!("`{name}` is not defined"))?.clone();
        let formal = function.signature.results.iter().chain(&function.signature.parameters);
        ensure!(formal.clone().count() == addresses.len(), "`{name}` gets another number of arguments");
        let mut frame = self.globals.clone();
        frame.extend(formal.map(|parameter| parameter.kind.name.clone()).zip(addresses.iter().copied()));

        let mut next = 0;
        while let Some((statement, operands)) = code.get(next) {
            next += 1;
            if statement.guard().is_some_and(|guard| (register(&frame, &guard.predicate) & 1 == 0) != guard.negated) {
                continue;
            }
            match (&statement.kind, statement.instruction()) {
                (StatementKind::Declaration(declaration), _) => self.declare(declaration, &mut frame)?,
                (_, Some(Instruction::Ret(_))) => break,
                (_, Some(Instruction::Bra(_))) => {
                    let label = StatementKind::Label(operands[0].operand.as_name().context("no label")?.clone());
                    next = code.iter().position(|(other, _)| other.kind == label).context("no such label")?;
                }
                (_, Some(instruction)) => {
                    self.execute(instruction, operands, &mut frame)
                        .with_context(|| format!("`{instruction}` in `{name}`"))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn declare(&mut self, Declaration { storage, variables, .. }: &Declaration, frame: &mut Frame) -> Result<()> {
        let space = if storage.space == Param { Local } else { storage.space };
        for variable in variables.iter().filter(|_| storage.space != Reg) {
            let declared = VariableInfo::new(storage, &variable.dimensions, variable.initializer.as_ref());
            let values = variable.initializer.iter().map(|it| initial_values(it, storage.ty)).next().transpose()?;
            let element = |bits: &u128| bits.to_le_bytes().into_iter().take(storage.ty.bits() as usize / 8);
            let mut bytes: Vec<_> = values.iter().flatten().flat_map(element).collect();
            bytes.resize(declared.size as usize, if values.is_some() { 0 } else { GARBAGE as u8 });
            frame.insert(variable.name.clone(), self.memory.allocate(space, &bytes, declared.align).into());
        }
        Ok(())
    }

    fn execute(&mut self, instruction: &Instruction, operands: &[TypedOperand], frame: &mut Frame) -> Result<()> {
        if let Instruction::Call(call) = instruction {
            let names = call.results.iter().chain(&call.arguments).flat_map(Operand::children);
            let addresses: Vec<_> = names.filter_map(|it| Some(register(frame, it.as_name()?))).collect();
            return self.call(call.callee.as_name().context("no callee")?, &addresses);
        }
        let sources = operands.iter().filter(|operand| operand.role == Role::In).flat_map(|operand| operand.elements());
        let sources = sources.map(|source| self.read(source, frame)).collect::<Result<Vec<_>>>()?;
        let targets: Vec<_> = operands.iter().filter(|it| it.role == Role::Out).flat_map(|it| it.elements()).collect();
        let bytes = |ty: Type| ty.bits() as usize / 8;

        // What is read from memory or moved, as the bytes of all elements in a row.
        let joined = |values: &[(u128, Type)]| -> Vec<u8> {
            values.iter().flat_map(|&(bits, ty)| bits.to_le_bytes().into_iter().take(bytes(ty).max(1))).collect()
        };
        let result = match instruction {
            Instruction::Trap(_) => bail!("the kernel traps"),
            Instruction::Mov(_) => joined(&sources),
            Instruction::Ld(ld) => self.access(ld.space, sources[0].0, bytes(ld.ty) * targets.len())?.into(),
            Instruction::St(st) => {
                let data = joined(&sources[1..]);
                self.access(st.space, sources[0].0, data.len())?.copy_from_slice(&data);
                Vec::new()
            }
            Instruction::Atom(atom) => {
                let cell = self.access(atom.space, sources[0].0, bytes(atom.ty))?;
                let (old, name) = (cell.to_vec(), format!("atomic {}", &atom.op.to_string()[1..]));
                let new = compute::named(&name, atom.ty, [from_bytes(&old), sources[1].0, 0])?;
                cell.copy_from_slice(&joined(&[(new, atom.ty)]));
                old
            }
            Instruction::Cvta(cvta) => {
                let (address, window) = (sources[0].0, u128::from(window(cvta.space)));
                if cvta.to { address.wrapping_sub(window) } else { address + window }.to_le_bytes().into()
            }
            _ => compute::result(instruction, &sources)?.to_le_bytes().into(),
        };
        let mut rest = &result[..];
        for target in targets {
            let ty = target.ty.context("a result has no type")?;
            let own = rest.split_off(..bytes(ty).max(1)).context("the result is too short")?;
            // A wider register gets the value extended by the type's sign.
            frame.extend(target.operand.as_name().map(|name| (name.clone(), integer(ty, from_bytes(own)) as u128)));
        }
        Ok(())
    }

    fn access(&mut self, space: Option<StateSpace>, address: u128, size: usize) -> Result<&mut [u8]> {
        self.memory.bytes(space, address as u64, size, size as u64)
    }

    /// The bits of a source, or the address that it stands for.
    fn read(&self, source: TypedOperand, frame: &Frame) -> Result<(u128, Type)> {
        let ty = source.ty.context("a source has no type")?;
        let bits = match source.operand {
            Operand::Name(name) => register(frame, name),
            Operand::Not(inner) => !register(frame, inner.as_name().context("no predicate")?),
            Operand::Select(select) if select.name == "%ctaid" && select.selector == ".x" => self.block.into(),
            Operand::Address(address) => {
                let offset = address.offset.as_ref().map(|offset| offset.evaluate()).transpose()?.map_or(0, bits_of);
                register(frame, address.base.as_ref().context("no base")?).wrapping_add(offset)
            }
            _ => bits_of(source.constant().context("the model lacks this operand")?),
        };
        Ok((cut(ty, bits), ty))
    }
}

/// Refuses an instruction with a modifier that the model would overlook.
fn known(statement: &Statement) -> Result<&Statement> {
    use ptx::ast::Modifier;
    use ptx::modifiers::{Compare, MulMode, ReduceOp};
    let Some(mnemonic) = statement.instruction().map(Instruction::mnemonic) else { return Ok(statement) };
    let lists = [&KNOWN_MODIFIERS, Type::SPELLINGS, StateSpace::SPELLINGS, Compare::SPELLINGS, ReduceOp::SPELLINGS];
    let is_known = |word| lists.iter().any(|list| list.contains(&mnemonic.isa.text(word)));
    // `.hi` is also a comparison.
    let is_high_product = statement.instruction().is_some_and(|it| it.as_setp().is_none() && it.has(MulMode::Hi));
    ensure!(mnemonic.words().all(is_known) && !is_high_product, "the model lacks `{mnemonic}`");
    Ok(statement)
}

fn register(frame: &Frame, name: &Name) -> u128 {
    frame.get(name).copied().unwrap_or(GARBAGE)
}

fn from_bytes(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

fn bits_of(value: Value) -> u128 {
    match value {
        Value::Signed(value) => value as u128,
        Value::Unsigned(value) => value.into(),
        Value::Single(value) => value.to_bits().into(),
        Value::Double(value) => value.to_bits().into(),
    }
}

fn initial_values(initializer: &Initializer, ty: Type) -> Result<Vec<u128>> {
    Ok(match initializer {
        Initializer::Const(expr) => vec![bits_of(expr.evaluate()?.in_type(ty).context("it has another type")?)],
        Initializer::Bytes(bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
        Initializer::Integers(integers) => integers.iter().map(|&integer| u128::from(integer as u64)).collect(),
        Initializer::List(list) => list.iter().map(|it| initial_values(it, ty)).collect::<Result<Vec<_>>>()?.concat(),
        _ => bail!("the model lacks this initial value"),
    })
}
