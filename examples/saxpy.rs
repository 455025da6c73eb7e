//! Prints the kernel `saxpy(n, a, x, y)`, which sets `y[i] = a * x[i] + y[i]` for each `i < n`.
//!
//! Launch it with at least `n` threads.

use ptx::ast::Type::{F32, U32};
use ptx::emit::{BuildError, ModuleBuilder};

fn main() -> Result<(), BuildError> {
    print!("{}", ptx::print(&build()?));
    Ok(())
}

/// The module of the kernel.
pub fn build() -> Result<ptx::Module, BuildError> {
    let module = ModuleBuilder::new("sm_75");
    let k = module.kernel("saxpy");
    let (n, a) = (k.param("n", U32), k.param("a", F32));
    let (x, y) = (k.global_param("x", F32), k.global_param("y", F32));

    let i = k.mad(k.special("%ctaid.x"), k.special("%ntid.x"), k.special("%tid.x"));
    k.if_then(k.lt(i, n), || {
        let (x, y) = (k.index(x, i), k.index(y, i));
        k.store(y, k.mad(a, k.load(x), k.load(y)));
    });

    module.finish()
}
