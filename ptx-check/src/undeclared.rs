//! Reports names that resolve to nothing, and guesses why.

use ptx_ast::tables::nearest;
use ptx_ast::{Invalid, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checker::Checker;
use crate::codes;
use crate::scopes::{Binding, Symbol, SymbolKind, split_text};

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
                || split_text(name).is_some_and(|(prefix, _)| self.excused.contains(&prefix.into())))
    }
}

impl Checker<'_> {
    /// What a name means. If it means nothing that can be judged, this has been reported.
    pub fn resolve(&mut self, name: &Name) -> Option<Binding> {
        match self.scopes.lookup(name) {
            Some((_, Symbol { kind: SymbolKind::Invalid, .. })) => None,
            Some((binding, _)) => Some(binding),
            None => {
                self.report_undeclared(name);
                None
            }
        }
    }

    #[cold]
    fn report_undeclared(&mut self, name: &Name) {
        if self.undeclared.is_excused(name) {
            return;
        }
        if let Some(range) = split_text(name).and_then(|(prefix, _)| self.scopes.range_with_prefix(prefix)) {
            let range = &self.scopes[range];
            let (prefix, count) = (&range.name, range.range.unwrap_or(0));
            let last = count.checked_sub(1).map_or("is empty".into(), |last| format!("ends at `{prefix}{last}`"));
            let message = format!("`{name}` is not declared: `{prefix}<{count}>` {last}");
            return self.diagnostics.push(self.error_about(codes::UNDECLARED, name, range, message));
        }
        if self.undeclared.pending.len() < GUESSES {
            let symbols = self.scopes.symbols().next_back().map_or(0, |(id, _)| id.index() + 1);
            self.undeclared.pending.push((self.diagnostics.len(), name.clone(), symbols));
        }
        self.error_at(codes::UNDECLARED, name, format!("`{name}` is not declared"));
    }

    /// Adds the guesses. This waits for the end of the module, when later declarations are known too.
    pub fn explain_undeclared(&mut self) {
        if self.undeclared.pending.is_empty() {
            return;
        }
        let symbols: Vec<_> = self.scopes.symbols().map(|(_, symbol)| symbol).collect();
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (index, symbol) in symbols.iter().enumerate() {
            by_name.entry((symbol.name.as_str(), symbol.range.is_some())).or_default().push(index);
        }
        for (position, name, known) in &self.undeclared.pending {
            let diagnostic = &mut self.diagnostics[*position];
            let ranges = split_text(name).and_then(|(prefix, _)| by_name.get(&(prefix, true)));
            let namesakes = by_name.get(&(name.as_str(), false)).or(ranges).into_iter().flatten();
            if let Some(&index) = namesakes.min_by_key(|index| index.abs_diff(*known)) {
                let is_late = index >= *known && !matches!(symbols[index].kind, SymbolKind::Label);
                let label = if is_late { "declared here, after its use" } else { "declared here, in another block" };
                diagnostic.related = Some((symbols[index].origin, label.into()));
                continue;
            }
            let number = split_text(name).map_or(0, |(_, number)| number);
            let spell = |symbol: &&Symbol| match symbol.range {
                Some(count) => (number < count).then(|| format!("{}{number}", symbol.name)),
                None => Some(symbol.name.to_string()),
            };
            let candidates: Vec<_> = symbols[..*known].iter().rev().take(CANDIDATES).filter_map(spell).collect();
            let guess = nearest(name.as_str(), candidates.iter().map(String::as_str));
            diagnostic.help = guess.map(|other| format!("did you mean `{other}`?"));
        }
    }
}
