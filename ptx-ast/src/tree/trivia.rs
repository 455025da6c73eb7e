//! Comments and line markers.

use crate::StringLiteral;
use crate::glue::unix_lines;
use crate::text::Text;

/// Text that may stand between any two tokens. The tree keeps it after the statement that it interrupted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Trivia {
    /// A comment.
    Comment(Comment),
    /// A `#line` or `# N` line.
    LineMarker(LineMarker),
}

impl From<Comment> for Trivia {
    fn from(comment: Comment) -> Self {
        Self::Comment(comment)
    }
}

/// A `//` or `/* */` comment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comment {
    pub(crate) text: Text<{ Comment::INLINE }>,
    pub(crate) block: bool,
}

impl Comment {
    /// The longest text that needs no allocation.
    pub(crate) const INLINE: usize = 30;

    /// A comment with this text directly after `//`. Text of several lines gives a block comment.
    pub fn line(text: &str) -> Self {
        match memchr::memchr2(b'\n', 0, text.as_bytes()) {
            None => Self { text: Text::new(text.trim_end_matches('\r')), block: false },
            Some(_) => Self::block(text),
        }
    }

    /// A comment with this text between `/*` and `*/`. A `*/` in the text gains a space, and NUL becomes one.
    pub fn block(text: &str) -> Self {
        let text = unix_lines(text).replace('\0', " ").replace("*/", "* /");
        Self { text: Text::new(&text), block: true }
    }

    /// The text without its delimiters.
    pub fn text(&self) -> &str {
        self.text.as_str()
    }

    /// The text as bytes, which is faster than [`Comment::text`].
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }

    /// Whether it is written `/* */`.
    #[inline]
    pub fn is_block(&self) -> bool {
        self.block
    }
}

/// A preprocessor's note of where the following lines came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LineMarker {
    /// The number of the next line.
    pub line: u32,
    /// The file.
    pub file: StringLiteral,
    /// The flags of `# N "file" flags`, or `None` for `#line N "file"`.
    pub flags: Option<crate::ThinVec<u32>>,
}
