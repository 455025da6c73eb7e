//! Runs a case on the CPU, as the manual describes its instructions.
//!
//! That shows whether the builder's sequences of instructions, its layouts and the cases themselves are right. It says
//! nothing of ptxas or of a GPU. It knows only what the cases use, and fails on all else.

mod block;
mod compute;
mod memory;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use ptx::ast::StateSpace::{self, Global, Local, Param, Reg, Shared};
use ptx::ast::{
    Declaration, Function, Guard, Initializer, ItemKind, Name, Operand, Role, Statement, StatementKind, Type, Value,
    statements,
};
use ptx::meaning::TypedOperand;
use ptx::modifiers::ReduceOp;
use ptx::names::VariableInfo;
use ptx::{Inspect, Instruction, Module};

use super::device::{Buffer, Device};
use super::numbers::{cut, integer};
use memory::{GARBAGE, Memory, window};

/// What the model heeds or can ignore, besides types, spaces, orderings, cache hints and the operators and modes.
const KNOWN_MODIFIERS: &[&str] = &[
    ".v2",
    ".v4",
    ".v8",
    ".rn",
    ".rz",
    ".rni",
    ".rzi",
    ".rmi",
    ".rpi",
    ".lo",
    ".hi",
    ".wide",
    ".to",
    ".noftz",
    ".satfinite",
    ".approx",
    ".nc",
    ".sync",
    ".red",
    ".popc",
];

/// The registers of a function and the addresses of the variables that it sees. A declaration replaces an earlier one.
type Frame = HashMap<Name, u128>;

/// The statements of a function without their blocks, each with its operands.
type Code<'a> = Vec<(&'a Statement, Vec<TypedOperand<'a>>)>;

/// A device that is only the manual.
#[derive(Default)]
pub struct Model(RefCell<Memory>);

impl Device for Model {
    /// The memory is aligned as the driver does it.
    fn upload(&self, bytes: &[u8]) -> Result<Buffer> {
        Ok(Buffer { address: self.0.borrow_mut().allocate(Global, bytes, 256), size: bytes.len() })
    }

    fn download(&self, buffer: &Buffer) -> Result<Vec<u8>> {
        Ok(self.0.borrow_mut().bytes(Some(Global), buffer.address, buffer.size, 1)?.into())
    }

    fn launch(
        &self,
        texts: &[String],
        kernel: &str,
        grid: [u32; 2],
        threads: u32,
        arguments: &[Vec<u8>],
    ) -> Result<()> {
        ensure!(grid[1] == 1, "the model has one dimension");
        let modules = texts.iter().map(|text| ptx::parse(text)).collect::<Result<Vec<_>, _>>()?;
        Program::new(&modules, &mut self.0.borrow_mut())?.launch(&kernel.into(), grid[0], threads, arguments)
    }
}

struct Program<'a> {
    functions: HashMap<&'a Name, (&'a Function, Rc<Code<'a>>)>,
    globals: Frame,
    /// The addresses of the shared variables that functions declare, in the current block.
    shared: Frame,
    memory: &'a mut Memory,
}

/// One call of a function by one thread.
struct Thread<'a> {
    code: Rc<Code<'a>>,
    next: usize,
    frame: Frame,
    position: Position,
    /// The sources of the instruction before `next`, while that waits for other threads.
    waiting: Option<Vec<(u128, Type)>>,
}

#[derive(Clone, Copy)]
struct Position {
    thread: u32,
    threads: u32,
    block: u32,
    blocks: u32,
}

impl<'a> Program<'a> {
    fn new(modules: &'a [Module], memory: &'a mut Memory) -> Result<Self> {
        let mut program = Self { functions: HashMap::new(), globals: Frame::new(), shared: Frame::new(), memory };
        let mut globals = Frame::new();
        for item in modules.iter().flat_map(|module| &module.items) {
            match &item.kind {
                ItemKind::Declaration(declaration) => program.declare(declaration, &mut globals)?,
                ItemKind::Function(function) if function.body.is_some() => {
                    let all = statements(function.body.as_deref().unwrap_or_default());
                    let code = all.map(|statement| Ok((known(statement)?, statement.typed_operands())));
                    program.functions.insert(&function.name, (function, code.collect::<Result<Code>>()?.into()));
                }
                _ => {}
            }
        }
        Ok(Self { globals, ..program })
    }

    fn launch(&mut self, kernel: &Name, blocks: u32, threads: u32, arguments: &[Vec<u8>]) -> Result<()> {
        let parameters = &self.functions.get(kernel).context("there is no such kernel")?.0.signature.parameters;
        let mut addresses = Vec::new();
        for (parameter, bytes) in parameters.iter().zip(arguments) {
            let declared = VariableInfo::new(&parameter.kind.storage, &parameter.kind.dimensions, None);
            ensure!(declared.size == bytes.len() as u64, "`{}` has another size", parameter.kind.name);
            addresses.push(self.memory.allocate(Param, bytes, declared.align).into());
        }
        (0..blocks).try_for_each(|block| {
            self.shared.clear();
            let start = |thread| self.start(kernel, &addresses, Position { thread, threads, block, blocks });
            self.run_block((0..threads).map(start).collect::<Result<_>>()?)
        })
    }

    /// `addresses` are those of the results and then of the arguments.
    fn start(&self, name: &Name, addresses: &[u128], position: Position) -> Result<Thread<'a>> {
        let (function, code) = self.functions.get(name).with_context(|| format!("`{name}` is not defined"))?.clone();
        let formal = function.signature.results.iter().chain(&function.signature.parameters);
        ensure!(formal.clone().count() == addresses.len(), "`{name}` gets another number of arguments");
        let mut frame = self.globals.clone();
        frame.extend(formal.map(|parameter| parameter.kind.name.clone()).zip(addresses.iter().copied()));
        frame.insert("%laneid".into(), (position.thread % 32).into());
        Ok(Thread { code, next: 0, frame, position, waiting: None })
    }

    /// Runs a thread until it returns or waits.
    fn advance(&mut self, thread: &mut Thread<'a>) -> Result<()> {
        let code = thread.code.clone();
        while let Some((statement, operands)) = code.get(thread.next).filter(|_| thread.waiting.is_none()) {
            thread.next += 1;
            let is_skipped = |guard: &Guard| (register(&thread.frame, &guard.predicate) & 1 == 0) != guard.negated;
            match (&statement.kind, statement.instruction()) {
                _ if statement.guard().is_some_and(is_skipped) => {}
                (StatementKind::Declaration(declaration), _) => self.declare(declaration, &mut thread.frame)?,
                (_, Some(Instruction::Ret(_))) => thread.next = code.len(),
                (_, Some(Instruction::Bra(_))) => {
                    let label = StatementKind::Label(operands[0].operand.as_name().context("no label")?.clone());
                    thread.next = code.iter().position(|(other, _)| other.kind == label).context("no such label")?;
                }
                (_, Some(instruction)) => {
                    self.execute(instruction, operands, thread).with_context(|| format!("`{instruction}`"))?;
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
            let mut allocate = || self.memory.allocate(space, &bytes, declared.align).into();
            let address = if space == Shared {
                *self.shared.entry(variable.name.clone()).or_insert_with(allocate)
            } else {
                allocate()
            };
            frame.insert(variable.name.clone(), address);
        }
        Ok(())
    }

    fn execute(&mut self, instruction: &Instruction, operands: &[TypedOperand], thread: &mut Thread<'a>) -> Result<()> {
        if let Instruction::Call(call) = instruction {
            let names = call.results.iter().chain(&call.arguments).flat_map(Operand::children);
            let addresses: Vec<_> = names.filter_map(|it| Some(register(&thread.frame, it.as_name()?))).collect();
            let mut callee = self.start(call.callee.as_name().context("no callee")?, &addresses, thread.position)?;
            self.advance(&mut callee)?;
            ensure!(callee.waiting.is_none(), "the model lets only a kernel wait for other threads");
            return Ok(());
        }
        let sources = operands.iter().filter(|operand| operand.role == Role::In).flat_map(|operand| operand.elements());
        let sources = sources.map(|source| read(source, thread)).collect::<Result<Vec<_>>>()?;
        if block::is_collective(instruction) {
            thread.waiting = Some(sources);
            return Ok(());
        }

        // What is read from memory or moved, as the bytes of all elements in a row.
        let joined = |values: &[(u128, Type)]| -> Vec<u8> {
            values.iter().flat_map(|&(bits, ty)| bits.to_le_bytes().into_iter().take(bytes(ty).max(1))).collect()
        };
        let result = match instruction {
            Instruction::Trap(_) => bail!("the kernel traps"),
            Instruction::Fence(_) => Vec::new(),
            Instruction::Mov(_) => joined(&sources),
            Instruction::Ld(ld) => {
                self.access(ld.space, sources[0].0, bytes(ld.ty) * targets(operands).count())?.into()
            }
            Instruction::St(st) => {
                let data = joined(&sources[1..]);
                self.access(st.space, sources[0].0, data.len())?.copy_from_slice(&data);
                Vec::new()
            }
            Instruction::Atom(atom) => {
                let cell = self.access(atom.space, sources[0].0, bytes(atom.ty))?;
                let (old, name) = (cell.to_vec(), format!("atomic {}", &atom.op.to_string()[1..]));
                let name = if atom.op == ReduceOp::Cas { "compare_and_swap" } else { &name };
                let new =
                    compute::named(name, atom.ty, [from_bytes(&old), sources[1].0, sources.get(2).map_or(0, |c| c.0)])?;
                cell.copy_from_slice(&joined(&[(new, atom.ty)]));
                old
            }
            Instruction::Cvta(cvta) => {
                let (address, window) = (sources[0].0, u128::from(window(cvta.space)));
                if cvta.to { address.wrapping_sub(window) } else { address + window }.to_le_bytes().into()
            }
            _ => compute::result(instruction, &sources)?.to_le_bytes().into(),
        };
        write_results(operands, &result, &mut thread.frame)
    }

    fn access(&mut self, space: Option<StateSpace>, address: u128, size: usize) -> Result<&mut [u8]> {
        self.memory.bytes(space, address as u64, size, size as u64)
    }
}

fn bytes(ty: Type) -> usize {
    ty.bits() as usize / 8
}

fn targets<'a>(operands: &[TypedOperand<'a>]) -> impl Iterator<Item = TypedOperand<'a>> {
    operands.iter().filter(|it| it.role == Role::Out).flat_map(|it| it.elements())
}

/// Hands out the bytes of all results in a row.
fn write_results(operands: &[TypedOperand], mut result: &[u8], frame: &mut Frame) -> Result<()> {
    for target in targets(operands) {
        let ty = target.ty.context("a result has no type")?;
        let own = result.split_off(..bytes(ty).max(1)).context("the result is too short")?;
        // A wider register gets the value extended by the type's sign.
        frame.extend(target.operand.as_name().map(|name| (name.clone(), integer(ty, from_bytes(own)) as u128)));
    }
    Ok(())
}

/// The bits of a source, or the address that it stands for.
fn read(source: TypedOperand, Thread { frame, position, .. }: &Thread) -> Result<(u128, Type)> {
    let ty = source.ty.context("a source has no type")?;
    let bits = match source.operand {
        Operand::Name(name) => register(frame, name),
        Operand::Not(inner) => !register(frame, inner.as_name().context("no predicate")?),
        Operand::Select(select) => {
            let (along_x, elsewhere) = match select.name.as_str() {
                "%tid" => (position.thread, 0),
                "%ntid" => (position.threads, 1),
                "%ctaid" => (position.block, 0),
                "%nctaid" => (position.blocks, 1),
                other => bail!("the model lacks `{other}`"),
            };
            if select.selector == ".x" { along_x } else { elsewhere }.into()
        }
        Operand::Address(address) => {
            let offset = address.offset.as_ref().map(|offset| offset.evaluate()).transpose()?.map_or(0, bits_of);
            register(frame, address.base.as_ref().context("no base")?).wrapping_add(offset)
        }
        _ => bits_of(source.constant().context("the model lacks this operand")?),
    };
    Ok((cut(ty, bits), ty))
}

/// Refuses an instruction with a modifier that the model would overlook.
fn known(statement: &Statement) -> Result<&Statement> {
    use ptx::ast::Modifier;
    use ptx::modifiers::{CacheOp, Compare, L1Eviction, PrefetchSize, Scope, Semantics, ShflMode, VoteMode};
    let Some(instruction) = statement.instruction() else { return Ok(statement) };
    let heeded = [KNOWN_MODIFIERS, Type::SPELLINGS, StateSpace::SPELLINGS, Compare::SPELLINGS, ReduceOp::SPELLINGS];
    let modes = [ShflMode::SPELLINGS, VoteMode::SPELLINGS];
    // One thread runs at a time, and there is no cache.
    let idle =
        [Semantics::SPELLINGS, Scope::SPELLINGS, CacheOp::SPELLINGS, L1Eviction::SPELLINGS, PrefetchSize::SPELLINGS];
    let mnemonic = instruction.mnemonic();
    let is_known = |word| heeded.iter().chain(&modes).chain(&idle).any(|list| list.contains(&mnemonic.isa.text(word)));
    let is_cut = instruction.has(ptx::modifiers::Rounding::Rz)
        && !matches!(instruction, Instruction::Cvt(_) | Instruction::Add(_));
    ensure!(mnemonic.words().all(is_known) && !is_cut, "the model lacks `{mnemonic}`");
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
