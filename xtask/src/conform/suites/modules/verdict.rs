//! What ptxas says of a whole module.

use std::time::Duration;

use anyhow::Result;
use ptx::ast::ISA;
use ptx_oracle::Exit;

use crate::conform::Context;
use crate::conform::cache::digest;
use crate::conform::compare::Theirs;

/// A small module takes some milliseconds, unless it declares billions of names or bytes.
const TIMEOUT: Duration = Duration::from_secs(3);

/// The messages in which ptxas asks for `-c`, or refuses what only `-c` cannot do.
const ABOUT_LINKING: [&str; 7] = [
    "Unresolved extern",
    "Cannot take address of function",
    "requires command line option",
    "'Compile only(-c)' requires",
    "In ABI compilation",
    "requires ABI",
    "not allowed for per-function",
];

/// A module is valid if ptxas assembles it with `-c` or without. A crash is a refusal.
///
/// Without `-c` ptxas drops unused functions, and their faults with them. So a module that the checker `refuses`
/// is undecided if only one of the two runs finds a fault.
pub fn ask(context: &Context, text: &str, refuses: bool) -> Result<Theirs> {
    let architecture = format!("-arch=sm_{}", architecture(context, text));
    let separate = run(context, text, &[&architecture, "-c"])?;
    let is_settled = match &separate {
        Theirs::Valid => !refuses,
        // No option changes the grammar.
        Theirs::Invalid(message) => message.starts_with("Parsing error"),
        Theirs::Undecided(_) => true,
    };
    if is_settled {
        return Ok(separate);
    }
    let is_about_linking = |message: &str| ABOUT_LINKING.iter().any(|words| message.contains(words));
    Ok(match (run(context, text, &[&architecture])?, separate) {
        (Theirs::Invalid(whole), Theirs::Invalid(separate)) if whole != separate => {
            Theirs::Invalid(format!("{whole}; with -c: {separate}"))
        }
        (Theirs::Valid, Theirs::Invalid(message)) | (Theirs::Invalid(message), Theirs::Valid) => {
            match refuses && !is_about_linking(&message) {
                true => Theirs::Undecided("we refuse it, and ptxas fails with -c or without, but not both".into()),
                false => Theirs::Valid,
            }
        }
        (whole, _) => whole,
    })
}

/// The highest that the text names, since `-arch` must not be below any `.target`.
fn architecture<'a>(context: &'a Context, text: &str) -> &'a str {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let named = words.filter_map(|word| context.ptxas.architecture(ISA.target(word)?));
    let all = context.ptxas.architectures();
    named.max_by_key(|name| all.iter().position(|other| other == name)).unwrap_or(&all[0])
}

fn run(context: &Context, text: &str, options: &[&str]) -> Result<Theirs> {
    let question = digest(("module", context.ptxas.release(), options, text));
    if let Some(answer) = context.cache.get(question) {
        return Ok(answer);
    }
    let run = context.ptxas.run(text.as_bytes(), options, TIMEOUT)?;
    let answer = match (run.exit, run.errors.into_iter().next()) {
        (Exit::Accepted, _) => Theirs::Valid,
        (_, Some(error)) if error.text != "Memory allocation failure" => Theirs::Invalid(error.text),
        // The machine may be the cause of the rest, so they are not remembered.
        (_, Some(_)) | (Exit::TimedOut, _) => return Ok(Theirs::Undecided("ptxas runs out of time or memory".into())),
        (_, None) => return Ok(Theirs::Invalid("ptxas crashes".into())),
    };
    context.cache.put(question, &answer)?;
    Ok(answer)
}
