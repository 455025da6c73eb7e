//! What is known of an integer: some of its bits, and its range.

use ptx_ast::tables::Operation;

/// A 64-bit integer of which a part is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Number {
    /// Which bits are known.
    known: u64,
    /// Their values, with 0 for the others.
    bits: u64,
    pub low: i64,
    pub high: i64,
}

/// Stands for an end of an offset's range that a loop moves.
const FARTHEST: i64 = 1 << 48;

/// Cuts a number to its low `width` bits, and extends those again.
#[inline]
pub(super) fn cut(value: i64, width: u32, is_signed: bool) -> i64 {
    let unused = 64u32.saturating_sub(width);
    if is_signed { value << unused >> unused } else { ((value as u64) << unused >> unused) as i64 }
}

/// The result of an operation on two integers, if it has one.
#[inline]
pub(super) fn calculate(operation: Operation, a: i64, b: i64, is_signed: bool) -> Option<i64> {
    let (unsigned_a, unsigned_b) = (a as u64, b as u64);
    let distance = u32::try_from(unsigned_b).unwrap_or(u32::MAX);
    Some(match operation {
        Operation::Add => a.wrapping_add(b),
        Operation::Subtract => a.wrapping_sub(b),
        Operation::Multiply => a.wrapping_mul(b),
        Operation::Divide if is_signed => a.checked_div(b)?,
        Operation::Divide => unsigned_a.checked_div(unsigned_b)? as i64,
        Operation::Remainder if is_signed => a.checked_rem(b)?,
        Operation::Remainder => unsigned_a.checked_rem(unsigned_b)? as i64,
        Operation::Minimum if is_signed => a.min(b),
        Operation::Minimum => unsigned_a.min(unsigned_b) as i64,
        Operation::Maximum if is_signed => a.max(b),
        Operation::Maximum => unsigned_a.max(unsigned_b) as i64,
        Operation::And => a & b,
        Operation::Or => a | b,
        Operation::Xor => a ^ b,
        Operation::ShiftLeft => a.unbounded_shl(distance),
        Operation::ShiftRight if is_signed => a.unbounded_shr(distance),
        Operation::ShiftRight => unsigned_a.unbounded_shr(distance) as i64,
        Operation::Equal => (a == b).into(),
        Operation::NotEqual => (a != b).into(),
        Operation::Less => if is_signed { a < b } else { unsigned_a < unsigned_b }.into(),
        Operation::LessOrEqual => if is_signed { a <= b } else { unsigned_a <= unsigned_b }.into(),
        _ => return None,
    })
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

impl Number {
    pub const ANY: Self = Self { known: 0, bits: 0, low: i64::MIN, high: i64::MAX };

    pub const fn exactly(value: i64) -> Self {
        Self { known: u64::MAX, bits: value as u64, low: value, high: value }
    }

    pub fn between(low: i64, high: i64) -> Self {
        Self::new(0, 0, Some((low, high)))
    }

    pub fn multiple_of(align: u32) -> Self {
        Self::new(low_bits(align.max(1).trailing_zeros()), 0, None)
    }

    /// Lets the bits and the range tell each other what they know.
    #[inline]
    fn new(mut known: u64, bits: u64, range: Option<(i64, i64)>) -> Self {
        let (mut low, mut high) = range.unwrap_or((i64::MIN, i64::MAX));
        let bits = bits & known;
        if low >= 0 {
            known |= !u64::MAX.unbounded_shr(high.leading_zeros());
        }
        let has_known_sign = (known as i64) < 0;
        if has_known_sign {
            (low, high) = (low.max(bits as i64), high.min((bits | !known) as i64));
        }
        if low == high { Self::exactly(low) } else { Self { known, bits, low, high } }
    }

    #[inline]
    pub fn constant(self) -> Option<i64> {
        (self.known == u64::MAX).then_some(self.low)
    }

    /// The largest power of two, up to `most`, by which the remainder is known, and that remainder.
    pub fn remainder(self, most: u32) -> (u32, u32) {
        let modulus = 1 << self.known.trailing_ones().min(most.max(1).trailing_zeros());
        (modulus, self.bits as u32 % modulus)
    }

    /// Whether no bit can be set in both.
    pub fn is_disjoint(self, other: Self) -> bool {
        self.zeros() | other.zeros() == u64::MAX
    }

    fn zeros(self) -> u64 {
        self.known & !self.bits
    }

    /// Only what is known of the remainder by `align`.
    pub fn modulo(self, align: u32) -> Self {
        Self::new(self.known & low_bits(align.max(1).trailing_zeros()), self.bits, None)
    }

    /// What holds for both.
    pub fn join(self, other: Self) -> Self {
        let known = self.known & other.known & !(self.bits ^ other.bits);
        Self::new(known, self.bits, Some((self.low.min(other.low), self.high.max(other.high))))
    }

    /// For what changes in a loop: only its low bits can stay known, or it would take a pass for each value.
    pub fn widened(self) -> Self {
        Self::new(low_bits(self.known.trailing_ones()), self.bits, None)
    }

    /// [`Number::widened`] for an offset in a variable. It never wraps around, so an end that has not moved stays.
    pub fn widened_offset(self, old: Self) -> Self {
        let low = if self.low < old.low { -FARTHEST } else { self.low };
        let high = if self.high > old.high { FARTHEST } else { self.high };
        Self { low, high, ..self.widened() }
    }

    /// Whether it comes from an offset that a loop moves.
    pub fn has_open_end(self) -> bool {
        self.high.abs_diff(self.low) > FARTHEST as u64 / 2
    }

    /// See [`cut`].
    #[inline]
    pub fn cut(self, width: u32, is_signed: bool) -> Self {
        let cut = |value| cut(value, width, is_signed);
        let whole = if is_signed { (cut(1 << (width - 1)), cut(low_bits(width - 1) as i64)) } else { (0, cut(-1)) };
        if width >= 64 || whole.0 <= self.low && self.high <= whole.1 {
            return self;
        }
        let known = if is_signed { cut(self.known as i64) as u64 } else { self.known | !low_bits(width) };
        let (low, high) = (cut(self.low), cut(self.high));
        let wraps_as_a_whole = self.high.checked_sub(self.low) == high.checked_sub(low);
        Self::new(known, cut(self.bits as i64) as u64, Some(if wraps_as_a_whole { (low, high) } else { whole }))
    }

    #[inline]
    pub fn apply(operation: Operation, a: Self, b: Self, is_signed: bool) -> Self {
        if let Some((a, b)) = a.constant().zip(b.constant()) {
            return calculate(operation, a, b, is_signed).map_or(Self::ANY, Self::exactly);
        }
        let both = a.known & b.known;
        let before_carries = low_bits(both.trailing_ones());
        let is_ordered = |number: Self| is_signed || number.low >= 0;
        match (operation, b.constant()) {
            (Operation::Add, _) => {
                let range = a.low.checked_add(b.low).zip(a.high.checked_add(b.high));
                Self::new(before_carries, a.bits.wrapping_add(b.bits), range)
            }
            (Operation::Subtract, _) => {
                let range = a.low.checked_sub(b.high).zip(a.high.checked_sub(b.low));
                Self::new(before_carries, a.bits.wrapping_sub(b.bits), range)
            }
            (Operation::Multiply, _) => a.times(b),
            (Operation::ShiftLeft, Some(distance @ 0..64)) => a.times(Self::exactly(1 << distance)),
            (Operation::ShiftRight, Some(distance @ 0..64)) if is_ordered(a) => {
                let shift = |bits: u64| (bits as i64 >> distance) as u64;
                Self::new(shift(a.known), shift(a.bits), Some((a.low >> distance, a.high >> distance)))
            }
            (Operation::Divide, Some(by @ 1..)) if is_ordered(a) => Self::between(a.low / by, a.high / by),
            (Operation::Remainder, Some(by @ 1..)) if !is_signed || a.low >= 0 => Self::between(0, by - 1),
            (Operation::Minimum, _) if is_ordered(a) && is_ordered(b) => {
                Self { low: a.low.min(b.low), high: a.high.min(b.high), ..a.join(b) }
            }
            (Operation::Maximum, _) if is_ordered(a) && is_ordered(b) => {
                Self { low: a.low.max(b.low), high: a.high.max(b.high), ..a.join(b) }
            }
            (Operation::And, _) => Self::new(both | a.zeros() | b.zeros(), a.bits & b.bits, None),
            (Operation::Or, _) => Self::new(both | a.bits | b.bits, a.bits | b.bits, None),
            (Operation::Xor, _) => Self::new(both, a.bits ^ b.bits, None),
            (Operation::Equal | Operation::NotEqual, _) if (a.bits ^ b.bits) & both != 0 => {
                Self::exactly((operation == Operation::NotEqual).into())
            }
            (Operation::Less | Operation::LessOrEqual, _) if is_ordered(a) && is_ordered(b) => {
                let holds = |a, b| calculate(operation, a, b, true).unwrap_or(0);
                Self::between(holds(a.high, b.low), holds(a.low, b.high))
            }
            (Operation::Equal | Operation::NotEqual | Operation::Less | Operation::LessOrEqual, _) => {
                Self::between(0, 1)
            }
            _ => Self::ANY,
        }
    }

    fn times(self, other: Self) -> Self {
        // Each factor's low zeros move the other's first unknown bit up.
        let reach = |a: Self, b: Self| a.known.trailing_ones() + b.zeros().trailing_ones();
        let known = low_bits(reach(self, other).min(reach(other, self)));
        let range = || {
            let by = |factor: i64| factor.checked_mul(other.low).zip(factor.checked_mul(other.high));
            let ((a, b), (c, d)) = (by(self.low)?, by(self.high)?);
            Some((a.min(b).min(c).min(d), a.max(b).max(c).max(d)))
        };
        Self::new(known, self.bits.wrapping_mul(other.bits), range())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contains(number: Number, value: i64) -> bool {
        (number.low..=number.high).contains(&value) && value as u64 & number.known == number.bits
    }

    /// Each sample is what is known of two values, which the result must cover.
    #[test]
    fn what_is_known_holds_for_every_value() {
        let values =
            [0, 1, 4, 12, 31, 64, 1023, 0x7fff_ffff, 0x8000_0000, 0xffff_fff0, -1, -4, -64, i64::MAX, i64::MIN];
        let pairs = values.iter().enumerate().flat_map(|(index, &a)| values[index..].iter().map(move |&b| [a, b]));
        let samples: Vec<_> = pairs.map(|[a, b]| (Number::exactly(a).join(Number::exactly(b)), [a, b])).collect();
        for (&(a, of_a), is_signed) in samples.iter().flat_map(|sample| [(sample, false), (sample, true)]) {
            for (value, width) in of_a.into_iter().flat_map(|value| [1, 8, 32, 64].map(|width| (value, width))) {
                assert!(contains(a.cut(width, is_signed), cut(value, width, is_signed)), "{a:?} cut to {width}");
                assert!(contains(a.widened(), value) && contains(a.modulo(16), value), "{a:?}");
            }
            for (&(b, of_b), &(operation, ..)) in
                samples.iter().flat_map(|b| Operation::ALL.iter().map(move |it| (b, it)))
            {
                let result = Number::apply(operation, a, b, is_signed);
                let exact = of_a.iter().flat_map(|&a| of_b.map(|b| calculate(operation, a, b, is_signed))).flatten();
                exact.for_each(|value| assert!(contains(result, value), "{operation:?} {is_signed} {of_a:?} {of_b:?}"));
            }
        }
    }
}
