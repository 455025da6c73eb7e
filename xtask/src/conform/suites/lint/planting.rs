//! The faults to plant. They are edits of text in the standard layout, and know nothing of how `lint` works.

use std::ops::Range;

use ptx::codes;
use regex_lite::Regex;

use self::Edit::{DeleteAll, DeleteWrites, Replace};

pub struct Fault {
    pub name: &'static str,
    /// A finding with one of these codes counts.
    pub codes: &'static [&'static str],
    /// The lines at which it can be planted.
    pattern: &'static str,
    /// What the file must not have, since the edit could then be harmless.
    unless: Option<&'static str>,
    edit: Edit,
}

enum Edit {
    /// Replaces the match.
    Replace(&'static str),
    /// Deletes each line of the function that writes the register in the first group.
    DeleteWrites,
    /// Deletes each line of the function that matches.
    DeleteAll,
}

const fn fault(name: &'static str, codes: &'static [&'static str], pattern: &'static str, edit: Edit) -> Fault {
    Fault { name, codes, pattern, unless: None, edit }
}

const SPACE: &[&str] = &[codes::WRONG_SPACE];
const CONVERSION: &[&str] = &[codes::WRONG_CONVERSION];
const UNWRITTEN: &[&str] = &[codes::NEVER_WRITTEN];
const UNFINISHED: &[&str] = &[codes::IN_FLIGHT, codes::MISSING_WAIT];
const ONLY_SOME_THREADS: &str = "{ .reg .b32 planted_index; .reg .pred planted; mov.u32 planted_index, %tid.x;
    setp.gt.u32 planted, planted_index, 6; @planted bra planted_end; $0 planted_end: }";

#[rustfmt::skip]
pub const FAULTS: &[Fault] = &[
    fault("a state space left out", SPACE,
        r"^(\s*(?:ld|st|atom|red)[.\w]*)\.(?:shared|local)(\..*\[%)", Replace("$1$2")),
    fault("shared memory accessed as local", SPACE, r"^(\s*(?:ld|st))\.shared(\..*\[%)", Replace("$1.local$2")),
    fault("local memory accessed as global", SPACE, r"^(\s*(?:ld|st))\.local(\..*\[%)", Replace("$1.global$2")),
    fault("global memory accessed as shared", SPACE, r"^(\s*(?:ld|st))\.global(\..*\[%)", Replace("$1.shared$2")),
    fault("an address converted twice", CONVERSION,
        r"^\s*(cvta(?:\.to)?\.(?:shared|local)\.u\d+)\s+(\S+), .*;", Replace("$0 $1 $2, $2;")),
    fault("an address converted the wrong way", CONVERSION,
        r"^\s*cvta(\.(?:shared|local)\.u\d+\s+\S+, %.*;)", Replace("cvta.to$1")),
    fault("an odd offset in a variable", &[codes::MISALIGNED, codes::OUT_OF_BOUNDS],
        r"^(\s*(?:ld|st|atom)[.\w]*\.(?:shared|local|const)[.\w]*(?:16|32|64)\s.*\[[^\]]+)\]", Replace("$1+1]")),
    fault("a variable without its alignment", &[codes::UNDER_ALIGNED],
        r"^(\s*\.(?:shared|local)) \.align (?:4|8|16) (\.b8)", Replace("$1 .align 1 $2")),
    Fault { unless: Some(".extern .shared"), ..fault("an offset past the variable", &[codes::OUT_OF_BOUNDS],
        r"^(\s*(?:ld|st|atom)[.\w]*\.(?:shared|local|const)\..*\[[^\]]+)\]", Replace("$1+1048576]")) },
    fault("an address that nothing writes", UNWRITTEN, r"^\s*(?:ld|st|atom)\..*\[(%\w+)", DeleteWrites),
    fault("a guard that nothing writes", UNWRITTEN, r"^\s*@!?(%\w+) ", DeleteWrites),
    fault("a stored value that nothing writes", UNWRITTEN, r"^\s*st\.(?:global|shared)\..*\], (%\w+);", DeleteWrites),
    fault("a barrier for some threads", &[codes::DIVERGENT], r"^\s*bar\.sync\s.*;", Replace(ONLY_SOME_THREADS)),
    fault("a warp operation for some threads", &[codes::DIVERGENT],
        r"^\s*(?:(?:shfl|vote)\.sync\..*, (?:-1|0xffffffff)|(?:mma|ldmatrix)\.sync\.aligned.*);", Replace(ONLY_SOME_THREADS)),
    fault("an accumulator touched too early", UNFINISHED,
        r"^\s*wgmma\.mma_async\S*\.f32\S*\s+\{(%\w+),.*;", Replace("$0 neg.f32 $1, $1;")),
    fault("no wgmma.fence", &[codes::MISSING_FENCE], r"^\s*wgmma\.fence", DeleteAll),
    fault("no wgmma.commit_group", UNFINISHED, r"^\s*wgmma\.commit_group", DeleteAll),
    fault("no wgmma.wait_group", UNFINISHED, r"^\s*wgmma\.wait_group", DeleteAll),
];

impl Fault {
    /// The indices of the lines at which it can be planted.
    pub fn places(&self, lines: &[&str]) -> Vec<usize> {
        if self.unless.is_some_and(|words| lines.iter().any(|line| line.contains(words))) {
            return Vec::new();
        }
        let pattern = regex(self.pattern);
        (0..lines.len()).filter(|&index| pattern.is_match(lines[index])).collect()
    }

    /// The text with the fault, unless the edit changes nothing.
    pub fn plant(&self, lines: &[&str], place: usize) -> Option<String> {
        let pattern = regex(self.pattern);
        let doomed = match self.edit {
            Replace(new) => {
                let line = pattern.replace(lines[place], new);
                return Some([&lines[..place], &[&*line], &lines[place + 1..]].concat().join("\n"));
            }
            DeleteAll => pattern,
            DeleteWrites => {
                let register = &pattern.captures(lines[place])?[1];
                // A result comes first: alone, in a vector or in a pair.
                regex(&format!(r"^\s*(@\S+ )?[a-z]\S*\s+(\{{[^}}]*|\S+\|)?{register}\b[^;]*,.*;"))
            }
        };
        let function = function_around(lines, place);
        let stays = |index: &usize| !(function.contains(index) && doomed.is_match(lines[*index]));
        let kept: Vec<_> = (0..lines.len()).filter(stays).map(|index| lines[index]).collect();
        (kept.len() < lines.len()).then(|| kept.join("\n"))
    }
}

/// The braces of a function are the only ones that are not indented.
fn function_around(lines: &[&str], place: usize) -> Range<usize> {
    let start = lines[..place].iter().rposition(|line| line.starts_with('{')).unwrap_or(0);
    let length = lines[place..].iter().position(|line| line.starts_with('}'));
    start..length.map_or(lines.len(), |length| place + length)
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are valid")
}
