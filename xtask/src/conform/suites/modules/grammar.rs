//! Writes pieces of PTX from the rules in `xtask/modules/grammar.txt`.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::draft::is_name;

pub struct Grammar {
    rules: BTreeMap<&'static str, Vec<&'static str>>,
}

impl Grammar {
    pub fn new() -> Self {
        let (mut rules, mut name) = (BTreeMap::<_, Vec<_>>::new(), "");
        let lines = include_str!("../../../../modules/grammar.txt").lines();
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let alternatives;
            (name, alternatives) = match line.strip_prefix("    | ") {
                Some(more) => (name, more),
                None => line.split_once(" = ").expect("a rule has a name"),
            };
            rules.entry(name).or_default().extend(alternatives.split(" | "));
        }
        rules.insert("NEWLINE", vec!["\n"]);
        Self { rules }
    }

    /// Expands the rules in `pattern`. `USED` becomes one of `names`.
    pub fn expand(&self, pattern: &str, names: &[&str], rng: &mut Rng) -> String {
        let (mut text, mut rest) = (String::new(), pattern);
        while let Some(start) = rest.find(|c: char| c.is_ascii_uppercase()) {
            text += &rest[..start];
            rest = &rest[start..];
            let word;
            (word, rest) =
                rest.split_at(rest.find(|c: char| !c.is_ascii_uppercase() && c != '_').unwrap_or(rest.len()));
            let Some(alternatives) = self.rules.get(word) else {
                text += if word == "USED" { rng.choice(names).unwrap_or(&"x") } else { word };
                continue;
            };
            let count;
            (count, rest) = match rest.split_at_checked(1) {
                Some(("?", after)) => (usize::from(rng.u8(..3) == 0), after),
                Some(("*", after)) => (rng.usize(1..=3), after),
                _ => (1, rest),
            };
            let one = |_| self.expand(alternatives[rng.usize(..alternatives.len())], names, rng);
            text += &(0..count).map(one).collect::<Vec<_>>().join(", ");
        }
        text + rest
    }

    /// The rules that can give a token like this one.
    pub fn kinds_of(&self, token: &str) -> Vec<&'static str> {
        let by_shape = match token.as_bytes() {
            [b'0'..=b'9', ..] if token.contains('.') => &["VERSION", "FLOAT"][..],
            [b'0'..=b'9', ..] => &["NUMBER"],
            [b'"', ..] => &["ADVICE"],
            _ if is_name(token) => &["NAME"],
            _ => &[],
        };
        let listing = self.rules.iter().filter(|(_, alternatives)| alternatives.contains(&token));
        listing.map(|(&name, _)| name).chain(by_shape.iter().copied()).collect()
    }

    pub fn has(&self, rule: &str) -> bool {
        self.rules.contains_key(rule)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_expands_to_text_without_rules() {
        let (grammar, mut rng) = (Grammar::new(), Rng::with_seed(1));
        let capitals = regex_lite::Regex::new("[A-Z_]{4,}").unwrap();
        for pattern in grammar.rules.values().flatten() {
            let text = grammar.expand(pattern, &["a"], &mut rng);
            let stray = capitals.find_iter(&text).find(|word| !["WARP_SZ", "DWARF", "CUDA"].contains(&word.as_str()));
            assert_eq!(stray, None, "{pattern}");
        }
    }
}
