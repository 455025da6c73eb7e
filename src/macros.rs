//! The macro `ptx!`.

/// Appends statements to a function of the [builder](crate::emit), written as the manual writes them.
///
/// The string is parsed at compile time, so a wrong opcode, modifier or number of operands is a compile error. `#name`
/// is a variable in scope: a register, value, pointer, label, condition or number, or an array or slice as a vector.
/// After a dot, it is a modifier. The names that the template declares are private to each use.
///
/// ```
/// use ptx::ast::StateSpace::Global;
/// use ptx::ast::Type::{F64, U32};
///
/// let module = ptx::emit::ModuleBuilder::new("sm_80");
/// let k = module.kernel("k");
/// let cell = k.pointer_param("p", Global, F64, 16);
/// let (x, [low, high], sums, ty) = (k.load(cell), k.regs(U32), k.regs::<2>(F64), U32);
/// ptx::ptx!(k, "mov.b64 {#low, #high}, #x;  ld.global.v2.f64 #sums, #cell;");
/// ptx::ptx!(k.when(k.eq(low, 0)), "add.#ty #high, #high, 1;");
/// assert!(ptx::print(&module.finish()?).contains("@%p0 add.u32"));
/// # Ok::<(), ptx::emit::BuildError>(())
/// ```
///
/// It protects as [`emit`](crate::emit::FunctionBuilder::emit) does. What depends on the variables, such as their PTX
/// types, is reported by [`finish`](crate::emit::ModuleBuilder::finish). Their Rust types are checked at once:
///
/// ```compile_fail,E0277
/// # let module = ptx::emit::ModuleBuilder::new("sm_80");
/// # let k = module.kernel("k");
/// let text = "%r1; trap";
/// ptx::ptx!(k, "mov.u32 #text, 0;");
/// ```
#[macro_export]
macro_rules! ptx {
    ($builder:expr, $template:expr $(,)?) => {
        $crate::__expand!($crate, ($builder), $template)
    };
}
