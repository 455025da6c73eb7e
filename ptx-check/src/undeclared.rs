//! Reports names that resolve to nothing, and guesses why.

use ptx_ast::names::{Scopes, Symbol, SymbolKind, split_member};
use ptx_ast::tables::nearest;
use ptx_ast::{Diagnostic, Invalid, Name, Origin};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codes;
use crate::faults::error_about;

/// How many undeclared names get a guess, and how many symbols each is compared with. They keep the time linear.
const GUESSES: usize = 64;
const CANDIDATES: usize = 2000;

#[derive(Default)]
pub(crate) struct Undeclared {
    /// What text that failed to parse may have declared.
    excused: FxHashSet<Name>,
    has_invalid_text: bool,
    /// The first few: the position among the diagnostics, the name, and the number of symbols at the time.
    pending: Vec<(usize, Name, usize)>,
}

impl Undeclared {
    pub fn excuse(&mut self, invalid: &Invalid) {
        self.excused.extend(invalid.names.iter().cloned());
        self.has_invalid_text = true;
    }

    /// Whether any text failed to parse.
    pub fn has_excuses(&self) -> bool {
        self.has_invalid_text
    }

    /// Whether text that failed to parse mentions the name, or a range with it.
    fn is_excused(&self, name: &Name) -> bool {
        !self.excused.is_empty()
            && (self.excused.contains(name)
                || split_member(name).is_some_and(|(prefix, _)| self.excused.contains(&prefix.into())))
    }

    #[cold]
    pub fn report(&mut self, name: &Name, origin: Origin, scopes: &Scopes, diagnostics: &mut Vec<Diagnostic>) {
        if self.is_excused(name) {
            return;
        }
        if let Some(range) = split_member(name).and_then(|(prefix, _)| scopes.range_with_prefix(prefix)) {
            let range = &scopes[range];
            let (prefix, count) = (&range.name, range.range.unwrap_or(0));
            let last = count.checked_sub(1).map_or("is empty".into(), |last| format!("ends at `{prefix}{last}`"));
            let message = format!("`{name}` is not declared: `{prefix}<{count}>` {last}");
            return diagnostics.push(error_about(origin, None, codes::UNDECLARED, name, range, message));
        }
        if self.pending.len() < GUESSES {
            let symbols = scopes.symbols().next_back().map_or(0, |(id, _)| id.index() + 1);
            self.pending.push((diagnostics.len(), name.clone(), symbols));
        }
        diagnostics.push(
            Diagnostic::error(codes::UNDECLARED, origin, format!("`{name}` is not declared")).with_focus(name.as_str()),
        );
    }

    /// Adds the guesses. This waits for the end of the module, when later declarations are known too.
    pub fn explain(&self, scopes: &Scopes, diagnostics: &mut [Diagnostic]) {
        if self.pending.is_empty() {
            return;
        }
        let symbols: Vec<_> = scopes.symbols().map(|(_, symbol)| symbol).collect();
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (index, symbol) in symbols.iter().enumerate() {
            by_name.entry((symbol.name.as_str(), symbol.range.is_some())).or_default().push(index);
        }
        for (position, name, known) in &self.pending {
            let diagnostic = &mut diagnostics[*position];
            let ranges = split_member(name).and_then(|(prefix, _)| by_name.get(&(prefix, true)));
            let namesakes = by_name.get(&(name.as_str(), false)).or(ranges).into_iter().flatten();
            if let Some(&index) = namesakes.min_by_key(|index| index.abs_diff(*known)) {
                let is_late = index >= *known && !matches!(symbols[index].kind, SymbolKind::Label);
                let label = if is_late { "declared here, after its use" } else { "declared here, in another block" };
                diagnostic.related = Some((symbols[index].origin, label.into()));
                continue;
            }
            if name.as_str().starts_with("_optix_") {
                diagnostic.help =
                    Some("OptiX provides this function; it compiles such modules, and ptxas does not".into());
                continue;
            }
            let number = split_member(name).map_or(0, |(_, number)| number);
            let spell = |symbol: &&Symbol| match symbol.range {
                Some(count) => (number < count).then(|| format!("{}{number}", symbol.name)),
                None => (symbol.name != Name::RESERVED_REGISTER).then(|| symbol.name.to_string()),
            };
            let candidates: Vec<_> = symbols[..*known].iter().rev().take(CANDIDATES).filter_map(spell).collect();
            let guess = nearest(name.as_str(), candidates.iter().map(String::as_str));
            diagnostic.help = guess.map(|other| format!("did you mean `{other}`?"));
        }
    }
}
