//! Finds what ptxas assembles faithfully, and what then goes wrong.
//!
//! [`values`] works out what holds for each register in all threads, and [`threads`] what holds in each one. The other
//! modules each look for one kind of fault. All that they know of instructions comes from the spec, through [`plan`].

mod asynchronous;
mod code;
mod divergence;
mod findings;
mod number;
mod offsets;
mod paths;
mod plan;
mod spaces;
mod threads;
mod unwritten;
mod value;
mod values;

use ptx_ast::meaning::AccessKind;
use ptx_ast::{Diagnostic, Inspect, ItemKind, Module, Origin, codes};

use self::code::{Code, Surroundings};
use self::findings::Findings;
use self::offsets::Offsets;
use self::plan::Plans;
use self::value::Kind;
use self::values::Values;

/// Finds code that assembles and then crashes, hangs or computes garbage: addresses in the wrong state space,
/// misaligned accesses and those outside their variable, registers that nothing writes, barriers that only a part of a
/// warp gets to, and asynchronous instructions without their fence or wait.
///
/// It reports only what is surely wrong if it runs, in source order. A function that it cannot look at gets an error.
///
/// ```
/// let module = ptx_parser::parse(".shared .u32 slot; .entry k() { .reg .b64 a; mov.u64 a, slot; st.u32 [a], 1; }")?;
/// let findings = ptx_analysis::lint(&module);
/// assert_eq!(findings[0].message, "`st` takes a generic address, but gets the `.shared` address of `slot`");
/// # Ok::<(), ptx_parser::ParseError>(())
/// ```
pub fn lint(module: &Module) -> Vec<Diagnostic> {
    let mut around = Surroundings::new();
    let (mut plans, mut all) = (Plans::new(), Vec::new());
    for item in &module.items {
        around.declare(item);
        if let ItemKind::Function(function) = &item.kind
            && function.body.is_some()
        {
            match Code::new(function, &around, &mut plans) {
                Ok(code) if code.does_nothing() => {}
                Ok(code) => all.extend(lint_function(&code, item.origin())),
                Err(error) => all.push(error.into()),
            }
        }
    }
    all
}

fn lint_function(code: &Code<'_>, origin: Origin) -> Vec<Diagnostic> {
    let (values, mut findings) = (Values::new(code), Findings::default());
    let (mut offsets, mut meetings, mut holders) = (Offsets::new(&values), Vec::new(), Vec::new());
    for (rank, index) in values.reached() {
        let plan = code.plan(index);
        let mut reads_unwritten = false;
        for version in code.versions.reads(index).filter_map(|read| code.versions.seen_by(read)) {
            match values.of(version).kind {
                Kind::Unwritten { .. } => reads_unwritten = true,
                Kind::Misconverted(at) if plan.results.is_empty() => {
                    spaces::report_conversion(&values, at as usize, &mut findings)
                }
                _ => {}
            }
        }
        if reads_unwritten {
            unwritten::check(&values, index, &mut findings);
        }
        let accesses = if plan.has_accesses { code.statement(index).accesses() } else { Vec::new() };
        for access in accesses.iter().filter(|access| access.kind != AccessKind::Hint) {
            let address = values.operand(index, access.address);
            if let Kind::Address(address) = address.kind {
                spaces::check_access(code, index, access, address, &mut findings);
            }
            offsets.check(rank, index, access, address, &mut findings);
        }
        meetings.extend(plan.meeting.map(|_| (rank, index)));
        holders.extend(plan.queue_step.filter(asynchronous::is_unprotected).map(|_| (rank, index)));
    }
    offsets.finish(&mut findings);
    divergence::check(&values, &meetings, &mut findings);
    if asynchronous::check(&values, &holders, &mut findings).is_none() {
        let message = "the function has too many asynchronous instructions in flight at once to follow them all";
        findings.list.push(Diagnostic::error(codes::LIMIT, origin, message));
    }
    findings.list.sort_by_key(|finding| finding.origin.span().map(|span| span.range().start));
    findings.list
}
