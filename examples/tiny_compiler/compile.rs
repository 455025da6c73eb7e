//! Checks types and emits PTX in one walk. The registers carry the types, so no operation is chosen by hand.

use std::collections::HashMap;

use ptx::ast::Type;
use ptx::emit::{FunctionBuilder, ModuleBuilder, Reg, SourceFile};

use super::syntax::{Expr, Function, Kind, Result, TYPES, type_named};

type Functions<'a> = HashMap<&'a str, (&'a Function<'a>, FunctionBuilder<'a>)>;

pub fn compile(path: &str, program: &[Function]) -> Result<ModuleBuilder> {
    let module = ModuleBuilder::new("sm_75");
    let file = module.file(path);

    // All signatures come first, so that a call may precede its function.
    let (mut functions, mut bodies) = (Functions::new(), Vec::new());
    for function in program {
        let f = module.function(&format!("tiny_{}", function.name)).returns(&[function.result]);
        let parameters = function.parameters.iter().enumerate();
        let variables = parameters.map(|(index, &(name, ty))| (name, f.param(&format!("arg{index}"), ty)));
        bodies.push((function, f, variables.collect()));
        if functions.insert(function.name, (function, f)).is_some() {
            return Err((function.body.line, format!("`{}` is defined twice", function.name)));
        }
    }
    for (function, f, variables) in bodies {
        let mut compiler = Compiler { f, file, functions: &functions, variables };
        f.ret([compiler.typed(function.result, &function.body)?]);
    }

    let Some(&(Function { parameters, result, body, .. }, main)) = functions.get("main") else {
        return Err((1, "there is no function `main`".into()));
    };
    if !matches!(parameters[..], [(_, Type::S32)]) {
        return Err((body.line, "`main` must take one `int`".into()));
    }
    let k = module.kernel("tiny");
    let (n, out) = (k.param("n", Type::U32), k.global_param("out", *result));
    let i = k.mad(k.special("%ctaid.x"), k.special("%ntid.x"), k.special("%tid.x"));
    k.if_then(k.lt(i, n), || k.store(k.index(out, i), k.call(main, [k.convert(Type::S32, i)])[0]));
    Ok(module)
}

struct Compiler<'a> {
    f: FunctionBuilder<'a>,
    file: SourceFile,
    functions: &'a Functions<'a>,
    /// The variables in scope, the innermost last.
    variables: Vec<(&'a str, Reg)>,
}

impl<'a> Compiler<'a> {
    /// Emits an expression, and gives its value if it has one.
    fn expression(&mut self, expr: &Expr<'a>) -> Result<Option<Reg>> {
        let f = self.f;
        Ok(Some(match &*expr.kind {
            Kind::Int(value) => f.var(Type::S32, value),
            Kind::Float(value) => f.var(Type::F32, value),
            Kind::Bool(value) => f.var(Type::Pred, value),
            // A copy, since the rest of the expression may assign to the variable.
            Kind::Variable(name) => self.variable(name, expr.line).map(|variable| f.var(variable.ty(), variable))?,
            Kind::Negate(operand) => match self.value(operand)? {
                value if value.ty() == Type::Pred => return Err((expr.line, "`-` does not take `bool`".into())),
                value => f.neg(value),
            },
            Kind::Chain(first, rest) => rest.iter().try_fold(self.value(first)?, |a, (operator, right)| {
                self.typed(a.ty(), right).and_then(|b| self.binary(operator, a, b, right.line))
            })?,
            Kind::Call(name, arguments) => self.call(name, arguments, expr.line)?,
            Kind::If(condition, first, second) => return self.conditional(condition, first, second),
            Kind::Block(expressions) => return self.block(expressions),
            Kind::Let(name, value) => {
                let variable = self.value(value)?;
                self.variables.push((name, variable));
                return Ok(None);
            }
            Kind::Assign(name, value) => {
                let variable = self.variable(name, expr.line)?;
                f.assign(variable, self.typed(variable.ty(), value)?);
                return Ok(None);
            }
            Kind::While(condition, body) => {
                return f.repeat(|this| {
                    f.when(!self.typed(Type::Pred, condition)?).branch(this.exit);
                    self.expression(body).map(|_| None)
                });
            }
        }))
    }

    fn value(&mut self, expr: &Expr<'a>) -> Result<Reg> {
        self.expression(expr)?.ok_or((expr.line, "this expression has no value".into()))
    }

    fn typed(&mut self, ty: Type, expr: &Expr<'a>) -> Result<Reg> {
        match self.value(expr)? {
            value if value.ty() == ty => Ok(value),
            value => Err((expr.line, format!("expected `{}`, found `{}`", name_of(ty), name_of(value.ty())))),
        }
    }

    fn variable(&self, name: &str, line: u32) -> Result<Reg> {
        let found = self.variables.iter().rfind(|variable| variable.0 == name);
        found.map(|variable| variable.1).ok_or_else(|| (line, format!("there is no variable `{name}`")))
    }

    fn block(&mut self, expressions: &[Expr<'a>]) -> Result<Option<Reg>> {
        let outer = self.variables.len();
        let value = expressions.iter().try_fold(None, |_, expr| {
            self.f.loc(self.file, expr.line, 0);
            self.expression(expr)
        });
        self.variables.truncate(outer);
        value
    }

    /// The first arm's value is in a register of its own, which the second arm overwrites.
    fn conditional(&mut self, condition: &Expr<'a>, first: &Expr<'a>, second: &Expr<'a>) -> Result<Option<Reg>> {
        let f = self.f;
        let branch = f.if_then(self.typed(Type::Pred, condition)?, || self.expression(first));
        let result = branch.value.clone()?;
        let (_, second) = branch.otherwise(|| match result {
            Some(result) => self.typed(result.ty(), second).map(|value| f.assign(result, value)),
            None => self.expression(second).map(drop),
        });
        second.map(|()| result)
    }

    fn binary(&self, operator: &str, a: Reg, b: Reg, line: u32) -> Result<Reg> {
        let (f, is_number) = (self.f, a.ty() != Type::Pred);
        Ok(match operator {
            "==" => f.eq(a, b),
            "!=" => f.ne(a, b),
            "<" if is_number => f.lt(a, b),
            "<=" if is_number => f.le(a, b),
            ">" if is_number => f.gt(a, b),
            ">=" if is_number => f.ge(a, b),
            "+" if is_number => f.add(a, b),
            "-" if is_number => f.sub(a, b),
            "*" if is_number => f.mul(a, b),
            "/" if is_number => f.div(a, b),
            "%" if a.ty() == Type::S32 => f.rem(a, b),
            "&" if a.ty() != Type::F32 => f.and(a, b),
            "|" if a.ty() != Type::F32 => f.or(a, b),
            _ => return Err((line, format!("`{operator}` does not take `{}`", name_of(a.ty())))),
        })
    }

    fn call(&mut self, name: &str, arguments: &[Expr<'a>], line: u32) -> Result<Reg> {
        if let (Some(ty), [argument]) = (type_named(name), arguments) {
            return Ok(self.f.convert(ty, self.value(argument)?));
        }
        let found = self.functions.get(name).filter(|(function, _)| function.parameters.len() == arguments.len());
        let missing = || (line, format!("no function `{name}` takes {} arguments", arguments.len()));
        let &(function, callee) = found.ok_or_else(missing)?;
        let values = function.parameters.iter().zip(arguments).map(|(&(_, ty), argument)| self.typed(ty, argument));
        let values = values.collect::<Result<Vec<_>>>()?;
        Ok(self.f.call(callee, values)[0])
    }
}

fn name_of(ty: Type) -> &'static str {
    TYPES.iter().find(|known| known.1 == ty).map_or("?", |known| known.0)
}
