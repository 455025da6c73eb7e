//! C where PTX should stand.

use ptx_ast::tables::quoted;
use ptx_ast::{ISA, Invalid, Name};

use super::{Word, unguarded, words};
use crate::cursor::Parser;

const LOOP: &str = "write a loop as a label, a `setp` and a guarded branch: `@p bra top;`";
const CHOICE: &str = "compare with `setp`, then guard an instruction or a branch: `@p bra other;`";
const JUMP: &str = "branch to a label: `bra done;`";
const RETURN: &str = "write `ret;`, after storing any result in the function's result parameter";
const DECLARE: &str = "declare with a state space and a type, as in `.reg .s32 x;` or `.global .f32 a[4];`";
const DEFINE: &str = "a kernel starts `.entry name(.param .u32 n)`, and a device function starts `.func`";
const INLINE: &str = "write only the instructions between the quotes, with registers in place of `%0` and `%1`";
const ASSIGN: &str = "write an instruction with the destination first, as in `mov.u32 x, 1;` or `add.u32 x, x, 1;`";
const CALL: &str = "write an instruction such as `bar.sync 0;`, or call a `.func` with `call (result), f, (a, b);`";

/// How many words of a statement are searched for what makes it C.
const MOST_WORDS: usize = 64;

/// A part of C.
pub(super) struct Construct<'a> {
    /// The word that gives it away.
    pub(super) word: Word<'a>,
    pub(super) what: String,
    pub(super) remedy: &'static str,
}

fn keyword_remedy(word: &str) -> Option<&'static str> {
    Some(match word {
        "for" | "while" | "do" => LOOP,
        "if" | "else" | "switch" | "case" => CHOICE,
        "goto" | "break" | "continue" => JUMP,
        "return" => RETURN,
        "asm" | "__asm" | "__asm__" => INLINE,
        "void" | "inline" | "template" | "__global__" | "__device__" | "__host__" | "__forceinline__" => DEFINE,
        "auto" | "const" | "constexpr" | "static" | "extern" | "volatile" | "register" | "signed" | "unsigned"
        | "struct" | "union" | "enum" | "typedef" | "__shared__" | "__constant__" => DECLARE,
        _ if is_type(word) => DECLARE,
        _ => return None,
    })
}

/// Takes `int`, and also `float4`, `uint32_t` and `__half2`.
fn is_type(word: &str) -> bool {
    let scalar = word.trim_start_matches('_').trim_end_matches(['1', '2', '3', '4']);
    let scalar = scalar.trim_prefix('u');
    matches!(scalar, "bool" | "char" | "short" | "int" | "long" | "half" | "float" | "double" | "dim")
        || word.ends_with("_t") && !word.contains('.')
}

/// What makes the failed statement or item at `start` C, if anything does.
#[cold]
pub(super) fn construct(text: &str, start: usize) -> Option<Construct<'_>> {
    let mut words = unguarded(text, start).take(MOST_WORDS);
    let first = words.next().filter(|first| first.is_name() || matches!(first.text, "*" | "(" | "+" | "-"))?;
    // `extern .shared` lacks only a dot, and `add.u32 a = b` is an instruction.
    let is_opcode = ISA.longest_name(first.text).is_some();
    if words.clone().next()?.text.starts_with('.') || is_opcode && first.text.contains('.') {
        return None;
    }
    let found = |word, what: &str, remedy| Some(Construct { word, what: what.into(), remedy });
    if let Some(remedy) = keyword_remedy(first.text) {
        return found(first, &quoted(first.text), remedy);
    }
    let line_end =
        text[first.start..words.clone().last()?.end()].find('\n').map_or(text.len(), |end| first.start + end);
    let rest = words.take_while(|word| !matches!(word.text, ";" | "{") && word.start < line_end);
    let words: Vec<_> = [first].into_iter().chain(rest).collect();
    if let Some(&sign) = words.iter().find(|word| word.text == "=") {
        return found(sign, "assignment", ASSIGN);
    }
    match words[..] {
        [a, b, ..] | [.., a, b] if a.text == b.text && matches!(a.text, "+" | "-") => found(a, "`++` or `--`", ASSIGN),
        // `call (a), f, (b)` and `bra (label)` are PTX, if faulty.
        [name, open, .., close] if open.text == "(" && close.text == ")" && name.is_name() => {
            let is_instruction = is_opcode && (name.text == "call" || name.end() < open.start);
            if is_instruction { None } else { found(name, "calls of the form `f(...)`", CALL) }
        }
        _ => None,
    }
}

impl Parser<'_> {
    /// Skips the C statement at the cursor with all that it governs, up to its `;` or the `}` of its last block.
    #[cold]
    pub(crate) fn skip_c_statement(&mut self) -> Invalid {
        let (mut names, mut braces, mut parentheses, mut open_dos) = (Vec::<Name>::new(), 0usize, 0usize, 0usize);
        loop {
            let byte = self.byte;
            match byte {
                b'(' => parentheses += 1,
                b')' => parentheses = parentheses.saturating_sub(1),
                b'{' => (braces, parentheses) = (braces + 1, 0),
                b'}' => (braces, parentheses) = (braces.saturating_sub(1), 0),
                _ => open_dos += usize::from(braces == 0 && self.peek().1 == "do"),
            }
            self.skip_token(Some(&mut names));
            if self.at_end() || braces == 0 && self.byte == b'}' {
                return Invalid { names };
            } else if braces == 0 && parentheses == 0 && matches!(byte, b';' | b'}') {
                match words(self.text, self.at).next().unwrap_or_default().text {
                    "else" | ";" | "," => {}
                    "while" if open_dos > 0 => open_dos -= 1,
                    _ => return Invalid { names },
                }
            }
        }
    }
}
