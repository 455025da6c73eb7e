//! Remembers costly answers of ptxas between runs, by the content of the question.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh64::Xxh64;

/// A hash that stays the same from run to run.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = Xxh64::new(0);
    value.hash(&mut hasher);
    hasher.finish()
}

/// A file that only grows, by one `digest<TAB>json` line at a time, so that several runs can share it.
pub struct Cache {
    file: File,
    answers: Mutex<HashMap<u64, String>>,
}

impl Cache {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            let mut text = String::new();
            file.read_to_string(&mut text).map(|_| (file, text))
        };
        let (file, text) = open().with_context(|| format!("cannot use `{}`", path.display()))?;
        let entry = |line: &str| line.split_once('\t').and_then(|(key, json)| Some((key.parse().ok()?, json.into())));
        Ok(Self { file, answers: Mutex::new(text.lines().filter_map(entry).collect()) })
    }

    /// The answer to a question, which must hold everything that the answer depends on.
    pub fn get<T: DeserializeOwned>(&self, question: impl Hash) -> Option<T> {
        let key = digest(question);
        serde_json::from_str(self.answers.lock().unwrap().get(&key)?).ok()
    }

    pub fn put(&self, question: impl Hash, answer: &impl Serialize) -> Result<()> {
        let (key, json) = (digest(question), serde_json::to_string(answer)?);
        (&self.file).write_all(format!("{key}\t{json}\n").as_bytes())?;
        self.answers.lock().unwrap().insert(key, json);
        Ok(())
    }
}
