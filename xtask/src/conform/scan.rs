//! Tells comments from code without the lexer under test.

/// A text taken apart.
pub struct Scan {
    /// The comments, with their delimiters and without carriage returns or trailing space.
    pub comments: Vec<String>,
    /// All else but `#` lines, on one line. Strings and `.source_begin` blocks keep their line ends.
    pub flat: String,
}

pub fn scan(text: &str) -> Scan {
    let mut scan = Scan { comments: Vec::new(), flat: String::new() };
    let mut rest = text;
    while let Some(start) = rest.bytes().position(|byte| matches!(byte, b'/' | b'"' | b'#' | b'.' | b'\n')) {
        scan.flat += &rest[..start];
        rest = &rest[start..];
        let through = |skip: usize, end: &str| rest[skip..].find(end).map_or(rest.len(), |at| skip + at + end.len());
        let (length, is_code) = match rest.as_bytes() {
            [b'/', b'/', ..] | [b'#' | b'\n', ..] => (through(0, "\n"), false),
            [b'/', b'*', ..] => (through(2, "*/"), false),
            [b'"', ..] => (through(1, "\""), true),
            _ if rest.starts_with(".source_begin") => (through(through(0, ".source_end"), "\n"), true),
            _ => (1, true),
        };
        let (piece, after) = rest.split_at(length);
        scan.flat += if is_code { piece } else { " " };
        if !is_code && piece.starts_with('/') {
            scan.comments.push(piece.trim_end().replace('\r', ""));
        }
        rest = after;
    }
    scan.flat += rest;
    scan
}

impl Scan {
    /// The last architecture that the first `.target` names.
    pub fn target(&self) -> Option<&str> {
        let entries = self.flat.split_once(".target")?.1.split('.').next()?;
        let mut words = entries.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.rfind(|word| word.starts_with("sm_") || word.starts_with("compute_"))
    }
}

#[cfg(test)]
mod tests {
    use super::scan;

    #[test]
    fn delimiters_count_only_in_code() {
        let scanned = scan(".target sm_80, sm_90 // \"a\r\n#line 1 \"/*\"\n.file 1 \"//\n\" /*/ b // */ 4/2");
        assert_eq!(scanned.comments, ["// \"a", "/*/ b // */"]);
        assert_eq!(scanned.flat, ".target sm_80, sm_90   .file 1 \"//\n\"   4/2");
        assert_eq!(scanned.target(), Some("sm_90"));
    }
}
