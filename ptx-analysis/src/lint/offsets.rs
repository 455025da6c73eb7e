//! Finds accesses that are misaligned, or outside their variable.

use ptx_ast::meaning::{Access, Size};
use ptx_ast::{Diagnostic, Name, Operand, StateSpace, codes};
use rustc_hash::FxHashMap;

use super::code::{Code, Named, Variable};
use super::findings::Findings;
use super::number::Number;
use super::paths::Paths;
use super::spaces::base_of;
use super::threads::{ThreadSet, Threads};
use super::value::{Kind, Value};
use super::values::Values;
use crate::versions::Version;

/// ptxas starts the shared memory that a launch adds at a multiple of this.
const DYNAMIC_SHARED_ALIGNMENT: u32 = 16;

pub(super) struct Offsets<'a> {
    values: &'a Values<'a>,
    /// The most demanding access so far through each register of which nothing else is known.
    earlier: FxHashMap<Version, Earlier>,
    /// The accesses at which only some threads can be at fault.
    suspects: Vec<Site<'a>>,
}

#[derive(Clone, Copy)]
struct Earlier {
    rank: usize,
    index: usize,
    align: u32,
    offset: i64,
}

#[derive(Clone, Copy)]
struct Site<'a> {
    rank: usize,
    index: usize,
    access: Access<'a>,
    variable: &'a Variable<'a>,
    /// Its position among the variables.
    number: usize,
}

/// A code with its message.
type Fault = (&'static str, String);

impl<'a> Offsets<'a> {
    pub fn new(values: &'a Values<'a>) -> Self {
        Self { values, earlier: FxHashMap::default(), suspects: Vec::new() }
    }

    pub fn check(&mut self, rank: usize, index: usize, access: &Access<'a>, address: Value, findings: &mut Findings) {
        let code = self.values.code;
        let Some(number) = address.variable() else {
            return self.check_without_variable(rank, index, access, address, findings);
        };
        let site =
            Site { rank, index, access: *access, variable: &code.variables[number as usize], number: number as usize };
        let has_known_remainder = address.number.remainder(site.align()).0 == site.align();
        if let Some(fault) = site.fault(address.number) {
            if fault.0 == codes::OUT_OF_BOUNDS && self.may_be_left_over(rank, address.number) {
                return;
            }
            findings.add_once((fault.0, number as usize), || site.report(code, fault));
        } else if has_known_remainder && site.align() > site.guaranteed_align() && site.variable.is_complete {
            findings.add_once((codes::UNDER_ALIGNED, number as usize), || site.under_aligned(code));
        } else if address.inputs.thread && !address.inputs.unknown && code.is_kernel {
            let is_outside = |offset| site.is_outside(Number::exactly(offset));
            if !has_known_remainder || is_outside(address.number.low) || is_outside(address.number.high) {
                self.suspects.push(site);
            }
        }
    }

    /// Unrolling leaves copies of an access that are outside, and never run: the count of their loop or the end
    /// of their tile keeps them from it, in a way that ranges cannot show.
    fn may_be_left_over(&self, rank: usize, offset: Number) -> bool {
        /// 16 copies of an access of 16 bytes, by each of 1,024 threads.
        const FARTHEST: u64 = 256 << 10;
        let distance = offset.low.max(offset.high.saturating_neg()).unsigned_abs();
        (offset.has_open_end() || self.values.is_behind_a_clamp(rank)) && distance <= FARTHEST
    }

    fn check_without_variable(
        &mut self,
        rank: usize,
        index: usize,
        access: &Access<'a>,
        address: Value,
        findings: &mut Findings,
    ) {
        let code = self.values.code;
        let (Some(align @ 2..), Some(name)) = (access.align, base_of(access.address)) else { return };
        let named @ Named::Register(base) = code.named(index, name) else { return };
        let report = |message: String, source: Option<usize>, label: &str| {
            let mut finding =
                Diagnostic::warning(codes::MISALIGNED, code.origin(index), message).with_focus(name.as_str());
            finding.related = source.map(|source| (code.origin(source), label.into()));
            finding
        };
        let cause = (codes::MISALIGNED, code.variables.len() + base.index());
        let (modulus, remainder) = address.number.remainder(align);
        if remainder != 0 && matches!(address.kind, Kind::Plain | Kind::Address(_)) {
            let message = || {
                format!("the address must be a multiple of {align}, but is {remainder} past a multiple of {modulus}")
            };
            return findings.add_once(cause, || report(message(), code.writer(named), "the address comes from here"));
        }

        // Two accesses through one register can contradict each other, whatever it holds.
        let Some(offset) = constant_offset(access.address).filter(|_| access.limit.is_none()) else { return };
        let new = Earlier { rank, index, align, offset };
        let old = self.earlier.get(&base).filter(|old| code.versions.tree.dominates(old.rank, rank)).copied();
        if let Some(old) = old.filter(|old| offset.wrapping_sub(old.offset) % i64::from(align.min(old.align)) != 0) {
            let message = || {
                format!(
                    "this access or an earlier one is misaligned: {} cannot both be multiples of {}",
                    both(name, old.offset, offset),
                    align.min(old.align)
                )
            };
            findings.add_once(cause, || report(message(), Some(old.index), "the earlier access"));
        } else if old.is_none_or(|old| old.align < align) && code.statement(index).guard().is_none() {
            self.earlier.insert(base, new);
        }
    }

    /// Works out the suspects' addresses thread by thread, for the threads that surely exist.
    pub fn finish(self, findings: &mut Findings) {
        let code = self.values.code;
        if self.suspects.is_empty() {
            return;
        }
        let mut threads = Threads::certain(self.values);
        let mut faulty = Vec::new();
        for site in self.suspects {
            let Some(offsets) = threads.offsets(site.rank, site.index, site.access.address) else { continue };
            // A kernel that reads its thread's index has a second thread, which may be the last with a right to an element.
            let counts = |thread, fault: &Fault| {
                thread == 0 || fault.0 == codes::MISALIGNED || code.bounds.required_threads.is_some()
            };
            let is_faulty =
                |thread| site.fault(Number::exactly(offsets.of(thread))).is_some_and(|fault| counts(thread, &fault));
            let set = ThreadSet::of(threads.count(), is_faulty);
            faulty.extend((!set.is_empty()).then_some((site, offsets, set)));
        }
        let ranks: Vec<_> = faulty.iter().map(|(site, ..)| site.rank).collect();
        let Some(paths) = Paths::new(&mut threads, &ranks) else { return };
        for (site, offsets, set) in faulty {
            let Some(thread) = paths.surely_running(&mut threads, site.rank, site.index).and(set).first() else {
                continue;
            };
            let Some((kind, message)) = site.fault(Number::exactly(offsets.of(thread))) else { continue };
            let cause = (kind, site.number);
            findings.add_once(cause, || site.report(code, (kind, format!("in thread {thread}, {message}"))));
        }
    }
}

impl Site<'_> {
    fn align(&self) -> u32 {
        self.access.align.unwrap_or(1).max(1)
    }

    fn guaranteed_align(&self) -> u32 {
        let info = self.variable.info;
        if info.space == StateSpace::Shared && info.size == 0 {
            info.true_align().max(DYNAMIC_SHARED_ALIGNMENT)
        } else {
            info.true_align()
        }
    }

    /// Whether every such offset is outside.
    fn is_outside(&self, offset: Number) -> bool {
        let info = self.variable.info;
        let size = i64::try_from(info.size).unwrap_or(i64::MAX);
        let length = if let Size::Bytes(bytes) = self.access.size { bytes as i64 } else { 1 };
        // A compiler may widen a load into the padding that follows.
        let padded = info.size.checked_next_multiple_of(info.true_align().into()).and_then(|it| it.try_into().ok());
        let end = padded.filter(|_| !self.access.kind.writes()).unwrap_or(size);
        let is_past_the_end = offset.low >= size || offset.low.saturating_add(length) > end;
        let may_be_empty = self.access.limit.is_some() || length == 0 || matches!(self.access.size, Size::Operand(_));
        !may_be_empty && (offset.high < 0 || self.variable.is_complete && is_past_the_end)
    }

    fn fault(&self, offset: Number) -> Option<Fault> {
        let (name, size, align) = (self.variable.name, self.variable.info.size, self.align());
        let (modulus, remainder) = offset.remainder(align.min(self.guaranteed_align()));
        if self.is_outside(offset) {
            let place = match offset.constant() {
                Some(offset) => format!("offset {offset}"),
                None if offset.high < 0 => format!("an offset of at most {}", offset.high),
                None => format!("an offset of at least {}", offset.low),
            };
            let length =
                if let Size::Bytes(bytes) = self.access.size { format!(" of {bytes} bytes") } else { String::new() };
            let extent = if size == 0 { String::new() } else { format!(", which has {size} bytes") };
            Some((codes::OUT_OF_BOUNDS, format!("the access{length} at {place} is outside `{name}`{extent}")))
        } else if remainder != 0 {
            let place = offset
                .constant()
                .map_or_else(|| format!("{remainder} past a multiple of {modulus}"), |it| it.to_string());
            Some((
                codes::MISALIGNED,
                format!("the address must be a multiple of {align}, but its offset in `{name}` is {place}"),
            ))
        } else {
            None
        }
    }

    fn report(&self, code: &Code<'_>, (kind, message): Fault) -> Diagnostic {
        let mut finding = Diagnostic::warning(kind, code.origin(self.index), message);
        finding.focus = base_of(self.access.address).map(Name::to_string);
        finding.with_related(self.variable.origin, format!("`{}` is declared here", self.variable.name))
    }

    fn under_aligned(&self, code: &Code<'_>) -> Diagnostic {
        let (name, align, guaranteed) = (self.variable.name, self.align(), self.guaranteed_align());
        let message =
            format!("the address must be a multiple of {align}, but `{name}` is only aligned to {guaranteed}");
        self.report(code, (codes::UNDER_ALIGNED, message)).with_help(format!("declare `{name}` with `.align {align}`"))
    }
}

fn constant_offset(address: &Operand) -> Option<i64> {
    address.as_address()?.offset.as_ref().map_or(Some(0), |offset| offset.evaluate().ok()?.as_integer())
}

fn both(name: &Name, first: i64, second: i64) -> String {
    format!("`{name}{first:+}` and `{name}{second:+}`")
}
