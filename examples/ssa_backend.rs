//! Lowers a program of basic blocks with phis, one function on each of two threads, and links the two modules.
//!
//! It prints the kernel `ssa(n, x)`, which sets `x[i] = gcd(x[i], i)` for each `i < n`, where all are `u32`. Launch it
//! with any number of blocks and threads.

use std::collections::HashMap;
use std::error::Error;

use ptx::ast::Linkage::Visible;
use ptx::ast::StateSpace::Global;
use ptx::ast::Type::{U32, U64};
use ptx::emit::{Argument, Axis, FunctionBuilder, Label, ModuleBuilder, Prototype, Ptr, Value};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;
/// The name of a value, a block or a function. Digits are a constant.
type Id = &'static str;

#[derive(Clone, Copy)]
enum Kind {
    Number,
    Pointer,
}

struct Function {
    name: Id,
    /// Any other function returns a number.
    is_kernel: bool,
    parameters: &'static [(Id, Kind)],
    /// Each value is defined in an earlier block than those that use it, other than in phis.
    blocks: &'static [Block],
}

struct Block {
    name: Id,
    phis: &'static [Phi],
    code: &'static [Op],
    end: End,
}

/// A name, and its value for each block that leads here.
type Phi = (Id, Kind, &'static [(Id, Id)]);

/// The result comes first.
enum Op {
    Thread(Id),
    Threads(Id),
    Add(Id, Id, Id),
    Rem(Id, Id, Id),
    Less(Id, Id, Id),
    Index(Id, Id, Id),
    Load(Id, Id),
    Store(Id, Id),
    Call(Id, Id, &'static [Id]),
}

enum End {
    Jump(Id),
    Branch(Id, Id, Id),
    Return(&'static [Id]),
}

use {End::*, Kind::*, Op::*};

const PROGRAM: [Function; 2] = [
    Function {
        name: "ssa",
        is_kernel: true,
        parameters: &[("n", Number), ("x", Pointer)],
        blocks: &[
            Block {
                name: "entry",
                phis: &[],
                code: &[Thread("i0"), Threads("step"), Index("p0", "x", "i0")],
                end: Jump("test"),
            },
            Block {
                name: "test",
                phis: &[
                    ("i", Number, &[("entry", "i0"), ("body", "i1")]),
                    ("p", Pointer, &[("entry", "p0"), ("body", "p1")]),
                ],
                code: &[Less("more", "i", "n")],
                end: Branch("more", "body", "exit"),
            },
            Block {
                name: "body",
                phis: &[],
                code: &[
                    Load("old", "p"),
                    Call("new", "gcd", &["old", "i"]),
                    Store("p", "new"),
                    Add("i1", "i", "step"),
                    Index("p1", "p", "step"),
                ],
                end: Jump("test"),
            },
            Block { name: "exit", phis: &[], code: &[], end: Return(&[]) },
        ],
    },
    Function {
        name: "gcd",
        is_kernel: false,
        parameters: &[("a0", Number), ("b0", Number)],
        blocks: &[
            Block { name: "entry", phis: &[], code: &[Less("any", "0", "b0")], end: Branch("any", "step", "exit") },
            Block {
                name: "step",
                // `a` gets the old `b`, although `b` comes first.
                phis: &[
                    ("b", Number, &[("entry", "b0"), ("step", "rest")]),
                    ("a", Number, &[("entry", "a0"), ("step", "b")]),
                ],
                code: &[Rem("rest", "a", "b"), Less("more", "0", "rest")],
                end: Branch("more", "step", "exit"),
            },
            Block {
                name: "exit",
                phis: &[("result", Number, &[("entry", "a0"), ("step", "b")])],
                code: &[],
                end: Return(&["result"]),
            },
        ],
    },
];

fn main() -> Result<()> {
    build().map(|module| print!("{}", ptx::print(&module)))
}

/// The module of the whole program.
pub fn build() -> Result<ptx::Module> {
    let modules = std::thread::scope(|scope| {
        let threads = PROGRAM.each_ref().map(|function| scope.spawn(|| lower(function)));
        threads.into_iter().map(|thread| thread.join().map_err(|_| "a thread panicked")?).collect::<Result<Vec<_>>>()
    })?;
    Ok(ptx::link(modules)?)
}

/// A module with one function. It is `.visible`, and what it calls is `.extern`, so that `link` joins the two.
fn lower(function: &Function) -> Result<ptx::Module> {
    let module = ModuleBuilder::new("sm_80");
    let k = match function.is_kernel {
        true => module.kernel(function.name),
        false => module.function(function.name).linkage(Visible).returns(&[U32]),
    };
    let labels = function.blocks.iter().map(|block| (block.name, (block, k.label()))).collect();
    let mut lowering = Lowering { k, labels, values: HashMap::new() };
    for &(name, kind) in function.parameters {
        let value = if let Number = kind { k.param(name, U32).into() } else { k.global_param(name, U32).into() };
        lowering.values.insert(name, value);
    }
    // A phi is a variable that each edge into its block assigns.
    for &(name, kind, _) in function.blocks.iter().flat_map(|block| block.phis) {
        let value = if let Number = kind { k.reg(U32).into() } else { Ptr::new(Global, U32, k.reg(U64)).into() };
        lowering.values.insert(name, value);
    }
    function.blocks.iter().try_for_each(|block| lowering.block(block))?;
    Ok(module.finish()?)
}

struct Lowering<'m> {
    k: FunctionBuilder<'m>,
    labels: HashMap<Id, (&'static Block, Label)>,
    values: HashMap<Id, Argument>,
}

impl Lowering<'_> {
    fn block(&mut self, block: &Block) -> Result<()> {
        let k = self.k;
        k.place(self.labels[block.name].1);
        block.code.iter().try_for_each(|op| self.op(op))?;
        match block.end {
            Jump(to) => self.edge(block.name, to),
            // The phis of one edge must not be assigned on the other.
            Branch(condition, yes, no) => {
                k.if_then(self.number(condition)?, || self.edge(block.name, yes)).value?;
                self.edge(block.name, no)
            }
            Return(results) => self.all(results).map(|results| k.ret(results)),
        }
    }

    fn op(&mut self, op: &Op) -> Result<()> {
        let k = self.k;
        let (name, value) = match *op {
            Thread(d) => (d, k.global_index(U32, Axis::X).into()),
            Threads(d) => (d, k.mul(k.grid_size(Axis::X), k.block_size(Axis::X)).into()),
            Add(d, a, b) => (d, k.add(self.number(a)?, self.number(b)?).into()),
            Rem(d, a, b) => (d, k.rem(self.number(a)?, self.number(b)?).into()),
            Less(d, a, b) => (d, k.lt(self.number(a)?, self.number(b)?).into()),
            Index(d, pointer, index) => (d, k.index(self.pointer(pointer)?, self.number(index)?).into()),
            Load(d, pointer) => (d, k.load(self.pointer(pointer)?).into()),
            Store(pointer, value) => {
                k.store(self.pointer(pointer)?, self.number(value)?);
                return Ok(());
            }
            Call(d, name, arguments) => {
                let module = k.module();
                let prototype = Prototype::new(&vec![U32; arguments.len()]).returns(&[U32]);
                let callee = module.find_function(name).unwrap_or_else(|| module.extern_function(name, &prototype));
                (d, k.call(callee, self.all(arguments)?)[0].into())
            }
        };
        self.values.insert(name, value);
        Ok(())
    }

    /// Goes to a block. Its phis all change at once, so each source is copied before any is assigned.
    fn edge(&self, from: Id, to: Id) -> Result<()> {
        let (k, &(block, label)) = (self.k, self.labels.get(to).ok_or_else(|| format!("there is no block `{to}`"))?);
        let (mut numbers, mut pointers) = (Vec::new(), Vec::new());
        for &(phi, kind, sources) in block.phis {
            let source = sources.iter().find(|it| it.0 == from).ok_or_else(|| format!("`{phi}` lacks `{from}`"))?.1;
            match kind {
                Number => numbers.push((k.to_reg(self.number(phi)?), k.var(U32, self.number(source)?))),
                Pointer => pointers.push((self.pointer(phi)?, k.pointer_var(self.pointer(source)?))),
            }
        }
        numbers.into_iter().for_each(|(phi, value)| k.assign(phi, value));
        pointers.into_iter().for_each(|(phi, value)| k.assign(phi, value));
        k.branch(label);
        Ok(())
    }

    fn value(&self, name: Id) -> Result<Argument> {
        let constant = name.parse::<u32>().ok().map(|number| Value::typed(U32, number).into());
        Ok(constant.or(self.values.get(name).copied()).ok_or_else(|| format!("`{name}` is not defined"))?)
    }

    fn all(&self, names: &[Id]) -> Result<Vec<Argument>> {
        names.iter().map(|name| self.value(name)).collect()
    }

    fn number(&self, name: Id) -> Result<Value> {
        let Argument::Value(value) = self.value(name)? else { return Err(format!("`{name}` is a pointer").into()) };
        Ok(value)
    }

    fn pointer(&self, name: Id) -> Result<Ptr> {
        let Argument::Pointer(pointer) = self.value(name)? else { return Err(format!("`{name}` is a number").into()) };
        Ok(pointer)
    }
}
