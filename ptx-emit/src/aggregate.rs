//! The layout of a structure, as nvcc has it.

use ptx_ast::Type;

use crate::types;

/// A C structure that is passed or returned by value. The builder takes and gives one value for each of its scalars.
///
/// ```
/// use ptx_ast::Type::{F32, U8};
/// use ptx_emit::Aggregate;
///
/// let float4 = Aggregate::new(&[F32; 4]).align(16);
/// let tagged = Aggregate::new(&[U8]).member(&float4);
/// assert_eq!((tagged.size(), tagged.alignment()), (32, 16));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Aggregate {
    /// Each scalar with its offset.
    pub(crate) fields: Vec<(Type, u64)>,
    /// The offset after the last member.
    end: u64,
    align: u32,
    is_packed: bool,
    pub(crate) by_reference: bool,
}

impl Aggregate {
    /// A structure with these members, each aligned to its size.
    pub fn new(fields: &[Type]) -> Self {
        Self::with_fields(fields, false)
    }

    /// A structure without padding, as `__attribute__((packed))` makes it.
    pub fn packed(fields: &[Type]) -> Self {
        Self::with_fields(fields, true)
    }

    fn with_fields(fields: &[Type], is_packed: bool) -> Self {
        let empty = Self { fields: Vec::new(), end: 0, align: 1, is_packed, by_reference: false };
        fields.iter().copied().fold(empty, Self::field)
    }

    /// Adds a scalar member.
    pub fn field(self, ty: Type) -> Self {
        // `__half2` and `__nv_bfloat162` have copy constructors.
        let by_reference = matches!(ty, Type::F16x2 | Type::Bf16x2);
        self.append(&[(ty, 0)], types::size(ty).into(), types::size(ty), by_reference)
    }

    /// Adds a member that is a structure itself.
    pub fn member(self, inner: &Aggregate) -> Self {
        self.append(&inner.fields, inner.size(), inner.align, inner.by_reference)
    }

    fn append(mut self, fields: &[(Type, u64)], size: u64, align: u32, by_reference: bool) -> Self {
        let align = if self.is_packed { 1 } else { align };
        let start = self.end.next_multiple_of(align.max(1).into());
        self.fields.extend(fields.iter().map(|&(ty, offset)| (ty, start + offset)));
        self.end = start + size;
        self.by_reference |= by_reference;
        self.align(align)
    }

    /// Raises the alignment to this many bytes, as `alignas` does: `float2` has 8, and `float4` has 16.
    pub fn align(mut self, bytes: u32) -> Self {
        // One that is no power of two stays, for the checker to refuse.
        if self.align.is_power_of_two() && (bytes > self.align || !bytes.is_power_of_two()) {
            self.align = bytes;
        }
        self
    }

    /// Makes it a C++ class with a copy constructor or a destructor, which a device function gets as an address.
    ///
    /// A structure with an `F16x2` or `Bf16x2` is one already.
    pub fn by_reference(self) -> Self {
        Self { by_reference: true, ..self }
    }

    /// Its `sizeof`.
    pub fn size(&self) -> u64 {
        self.end.max(1).next_multiple_of(self.align.max(1).into())
    }

    /// Its `alignof`.
    pub fn alignment(&self) -> u32 {
        self.align
    }

    pub(crate) fn types(&self) -> Vec<Type> {
        self.fields.iter().map(|field| field.0).collect()
    }
}
