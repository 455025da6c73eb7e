//! `lint` is silent on real code, and finds the faults that are planted in it.

mod planting;

use anyhow::Result;
use ptx::Diagnostic;

use self::planting::{FAULTS, Fault};
use crate::conform::files::{self, Expected, File};
use crate::conform::{Context, Outcome, progress};

/// Each row has a file, a code, and why its findings with that code are true.
const TRUE_FINDINGS: &str = include_str!("../../../../lint-findings.tsv");
const LEAST_SHARE_FOUND: f64 = 0.9;
/// Larger files take long, and mostly repeat themselves.
const LARGEST_HOST: usize = 400_000;

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let mut files = files::find(context, outcome)?;
    // The cases of the parser and the checker are not programs that anyone runs.
    files.retain(|file| !matches!(file.expected, Expected::Invalid(_)) && !is_in(file, "accept"));
    let results = progress::map("files", &files, |file| Ok(examine(context, file)))?;

    let with_findings = results.iter().filter(|result| result.has_findings).count();
    let unexplained: Vec<_> = results.iter().filter_map(|result| result.unexplained.clone()).collect();
    outcome.require_all(files.len(), "files have no finding but those in xtask/lint-findings.tsv", &unexplained)?;
    outcome.note(format!("{with_findings} files have a finding: {}", percent(with_findings, files.len())));

    let plants: Vec<_> = results.iter().flat_map(|result| &result.plants).collect();
    let count = |plants: &[&Plant]| (plants.iter().filter(|plant| plant.miss.is_none()).count(), plants.len());
    for fault in FAULTS {
        let of_kind: Vec<_> = plants.iter().copied().filter(|plant| plant.fault == fault.name).collect();
        match count(&of_kind) {
            (_, 0) => outcome.gap(format!("no file has a place for this fault: {}", fault.name)),
            (found, total) => outcome.note(format!("{found:4} of {total:4}  {}", fault.name)),
        }
    }
    let (found, total) = count(&plants);
    let holds = found as f64 >= LEAST_SHARE_FOUND * total as f64;
    outcome
        .require(holds, format!("{found} of {total} planted faults are found: {}, limit 90%", percent(found, total)));
    outcome.save("lint", &plants.iter().filter_map(|plant| plant.miss.clone()).collect::<Vec<_>>().join("\n"))
}

#[derive(Default)]
struct Examined {
    has_findings: bool,
    unexplained: Option<String>,
    plants: Vec<Plant>,
}

struct Plant {
    fault: &'static str,
    miss: Option<String>,
}

fn examine(context: &Context, file: &File) -> Examined {
    let module = match ptx::parse(&file.text()) {
        Ok(module) => module,
        Err(error) => return Examined { unexplained: Some(file.fault(error)), ..Examined::default() },
    };
    let findings = ptx::lint(&module);
    let unexplained = findings.iter().find(|finding| !is_explained(file, finding));
    let mut plants = Vec::new();
    if findings.is_empty() && file.bytes.len() <= LARGEST_HOST {
        let text = ptx::print(&module);
        plants.extend(FAULTS.iter().flat_map(|fault| plant(context, file, &text, fault)));
    }
    Examined { has_findings: !findings.is_empty(), unexplained: unexplained.map(|it| file.fault(&it.message)), plants }
}

/// Plants a fault at a few random places, one at a time. What `check` refuses is not for `lint` to find.
fn plant(context: &Context, file: &File, text: &str, fault: &Fault) -> Vec<Plant> {
    let lines: Vec<_> = text.lines().collect();
    let mut places = fault.places(&lines);
    fastrand::Rng::with_seed(context.options.seed ^ lines.len() as u64).shuffle(&mut places);
    let attempt = |&place: &usize| {
        let (module, diagnostics) = ptx::check_text(&fault.plant(&lines, place)?);
        let is_found = || ptx::lint(&module).iter().any(|finding| fault.codes.contains(&finding.code));
        let miss = || file.fault(format!("{}, line {} of `fmt`: {}", fault.name, place + 1, lines[place].trim()));
        (!diagnostics.iter().any(Diagnostic::is_error))
            .then(|| Plant { fault: fault.name, miss: (!is_found()).then(miss) })
    };
    places.iter().take(context.amount(2, 20)).filter_map(attempt).collect()
}

fn is_explained(file: &File, finding: &Diagnostic) -> bool {
    let mut rows = TRUE_FINDINGS.lines().map(|row| row.split('\t').collect::<Vec<_>>());
    rows.any(|row| matches!(row[..], [path, code, _] if file.path.ends_with(path) && code == finding.code))
}

fn is_in(file: &File, folder: &str) -> bool {
    file.path.parent().is_some_and(|parent| parent.ends_with(folder))
}

fn percent(part: usize, whole: usize) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole as f64)
}
