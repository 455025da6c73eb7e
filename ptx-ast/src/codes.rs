//! The stable codes of all diagnostics.

use ptx_tables::Mismatch;

/// A kind of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Code {
    /// What [`Diagnostic::code`](crate::Diagnostic::code) holds.
    pub name: &'static str,
    /// What it means.
    pub explanation: &'static str,
}

impl Code {
    /// Whether it is that of a finding of `lint`.
    pub fn is_lint(&self) -> bool {
        self.explanation.starts_with("From `lint`")
    }
}

/// The code with this name.
pub fn find(name: &str) -> Option<&'static Code> {
    ALL.iter().find(|code| code.name == name)
}

macro_rules! codes {
    ($($constant:ident = $name:expr, $explanation:literal;)*) => {
        $(#[doc = $explanation] pub const $constant: &str = $name;)*

        /// Every code.
        pub const ALL: &[Code] = &[$(Code { name: $constant, explanation: $explanation }),*];
    };
}

codes! {
    SYNTAX = "syntax", "The text, or what a built tree would print, breaks the grammar of PTX.";
    LIMIT = "limit", "The text is too large or nests too deeply.";
    UNSUPPORTED = "unsupported", "The text uses a part of old PTX that ptxas no longer reads.";
    UNKNOWN_OPCODE = Mismatch::UNKNOWN_OPCODE, "No instruction has this name.";
    UNKNOWN_MODIFIER = Mismatch::UNKNOWN_MODIFIER, "The instruction never has this modifier.";
    BAD_MODIFIERS = Mismatch::COMBINATION, "No form of the instruction has these modifiers together, or one is missing.";
    OPERAND_COUNT = Mismatch::OPERAND_COUNT, "The instruction has too few or too many operands for its modifiers.";
    OPERAND_KIND = "operand-kind", "The operand is the wrong kind of thing, such as a constant where a register is needed.";
    OPERAND_TYPE = "operand-type", "The register or constant has a type that the operand does not take.";
    OPERAND_VALUE = "operand-value", "The constant is outside the range that the operand takes.";
    BAD_OPERANDS = "bad-operands", "The operands break a rule of the instruction, which the message gives.";
    MISCOMPILED = "miscompiled", "ptxas takes this, and then makes wrong code of it or crashes.";
    VECTOR_LENGTH = "vector-length", "The vector has the wrong number of elements, or stands where a scalar is needed.";
    STATE_SPACE = "state-space", "The address is not in the state space that the instruction accesses.";
    ADDRESS_SIZE = "address-size", "Global and generic addresses have 64 bits; ptxas no longer compiles 32-bit code.";
    CONSTANT = "constant", "The constant expression has no value, or mixes integers and floats.";
    FLOAT_BITS = "float-bits", "A warning: a `0f` literal used as `.f64` is padded with zeros, not converted.";
    DUBIOUS_OPERAND = "dubious-operand", "A warning: the operand makes no sense here, but ptxas assembles it without a check.";
    QUIRK = "quirk", "A warning: the ISA has no such instruction, and ptxas takes it only by accident.";
    UNDECLARED = "undeclared", "Nothing with this name is declared before this point, in this block or around it.";
    DUPLICATE = "duplicate", "The name or index is already defined in this scope.";
    REDECLARATION = "redeclaration", "Two declarations of one function or variable disagree.";
    UNDEFINED = "undefined", "A prototype without `.extern` has no definition in the module.";
    BAD_NAME = "bad-name", "A built tree declares a name that is no PTX identifier.";
    DECLARATION = "declaration", "The state space, type, alignment, dimensions and linkage do not go together.";
    INITIALIZER = "initializer", "The initial value does not fit the variable, or the variable cannot have one.";
    PARAMETER = "parameter", "The parameter is declared or accessed in a way that the calling convention forbids.";
    CALL = "call", "The call does not match the signature of what it calls.";
    DIRECTIVE = "directive", "The directive is misplaced, has a bad value, or conflicts with another.";
    PRAGMA = "pragma", "The pragma is misplaced or has a bad argument.";
    DEBUG_INFO = "debug-info", "A `.loc` or a section refers to something that is missing, or holds a value that does not fit.";
    TOO_LARGE = "too-large", "A kernel's parameters or static shared memory, or the module's constants, exceed their space.";
    HEADER = "header", "`.version`, `.target` or `.address_size` is missing, misplaced or unknown.";
    VERSION = "version", "The module's `.version` is too old for this.";
    TARGET = "target", "The module's `.target` does not have this.";
    REMOVED = "removed", "This no longer exists in the module's `.version`.";
    RELEASE = "release", "The chosen CUDA release lacks the module's `.version` or `.target`, a spelling in it, or the chosen architecture.";
    ARCHITECTURE = "architecture", "The module's `.target` cannot be assembled for the chosen architecture.";
    NON_ASCII = "non-ascii", "A comment has a character outside ASCII, which some CUDA releases refuse.";
    UNRESOLVED = "unresolved", "A warning: a complete module uses an `.extern` name that neither it nor the driver defines.";
    LINK = "link", "From `link`: two modules disagree on a symbol, or something of one of them is lost.";
    CHANGES_RESULTS = "changes-results", "From `retarget`: the instruction would compute something else under the new header.";
    WRONG_SPACE = "wrong-space", "From `lint`: the address points into another state space than the access goes to, or is generic where it must not be, or the reverse.";
    WRONG_CONVERSION = "wrong-conversion", "From `lint`: an address is converted twice, the wrong way, or for another state space.";
    MISALIGNED = "misaligned", "From `lint`: the address is not a multiple of what the access needs, which stops the kernel.";
    UNDER_ALIGNED = "under-aligned", "From `lint`: the access needs more alignment than its variable has, so it works only if the variable happens to lie well.";
    OUT_OF_BOUNDS = "out-of-bounds", "From `lint`: the access is before the start of its variable, or past its end.";
    NEVER_WRITTEN = "never-written", "From `lint`: a register that no path has written decides an address, a branch or a guard, or is stored.";
    DIVERGENT = "divergent", "From `lint`: threads of a warp must execute the instruction together, and some take another path without exiting.";
    IN_FLIGHT = "in-flight", "From `lint`: a register is read or written before the wait for an asynchronous instruction that uses it.";
    MISSING_FENCE = "missing-fence", "From `lint`: an asynchronous instruction lacks the fence that must come after the writes of its registers.";
    MISSING_WAIT = "missing-wait", "From `lint`: the kernel ends without a commit and a wait for an asynchronous instruction that holds registers.";
}
