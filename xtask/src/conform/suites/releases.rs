//! `check --cuda --arch` and `retarget --cuda` against the ptxas of each pinned release.

use std::iter;

use anyhow::{Context as _, Result};
use ptx::ast::ISA;
use ptx::ast::tables::{Release, TargetInfo};
use ptx::{Checker, Diagnostic, Retarget};
use ptx_oracle::Ptxas;

use crate::conform::assembly::{Assembly, NO_DEBUG_INFO, assemble};
use crate::conform::files::{self, File};
use crate::conform::{Context, Outcome, progress};

/// Larger files go only through the front end of ptxas, unless there is `--full` or that leaves a disagreement.
const COMPILED_BYTES: usize = 8 << 10;
/// Each file is also tried with one of these in turn, or with all under `--full`.
const OTHER_ARCHITECTURES: [&str; 7] = ["sm_37", "sm_52", "sm_75", "sm_86", "sm_90", "sm_90a", "sm_120"];

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let mut files = files::find(context, outcome)?;
    if !context.options.full && context.options.dirs.is_empty() && context.shared.is_some() {
        files.retain(|file| file.path.components().any(|part| part.as_os_str() == "corpus"));
    }
    for ptxas in iter::once(&context.ptxas).chain(context.older_ptxas()?) {
        let number = ptxas.release().rsplit_once('.').and_then(|(number, _)| number.parse().ok());
        let release = number.and_then(|number| ISA.release(number));
        let release = release.with_context(|| format!("the spec lacks the release of ptxas {}", ptxas.release()))?;
        let judge = Judge { context, ptxas, release };
        judge.table(outcome)?;
        // The suite `verdicts` has the newest.
        if Some(release) != ISA.releases.last() {
            judge.files(outcome, &files)?;
        }
    }
    Ok(())
}

struct Judge<'a> {
    context: &'a Context,
    ptxas: &'a Ptxas,
    release: &'static Release,
}

/// How a text fares with one architecture.
struct Answer {
    is_taken: bool,
    disagreement: Option<String>,
}

impl Judge<'_> {
    /// Tries each fact of the release on a module made for it.
    fn table(&self, outcome: &mut Outcome) -> Result<()> {
        let Release { cuda, isa, architectures, .. } = *self.release;
        let own: Vec<_> = ISA.targets_in(architectures).collect();
        let mut cases = Vec::new();
        let mut add = |architecture, version, target: &TargetInfo, rest: &str| {
            cases.push((architecture, format!(".version {version}\n.target {}\n{rest}", target.name)));
        };
        const KERNEL: &str = ".entry k() { ret; }\n";
        for target in ISA.targets {
            add(target, isa, &ISA.targets[0], KERNEL);
            // 11.8 skips any letter after the number, and so reads `sm_90a` as `sm_90`. We refuse that on purpose.
            if cuda.major == 11 && target.suffix.is_some() {
                continue;
            }
            let is_near = |other: &&&TargetInfo| other.number.abs_diff(target.number) <= 10;
            own.iter().filter(is_near).for_each(|architecture| add(architecture, isa, target, ".func f() { ret; }\n"));
        }
        for &version in ISA.versions.iter().skip_while(|&&version| version < isa) {
            add(own[0], version, own[0], KERNEL);
        }
        for &architecture in &own {
            let limit = self.release.shared_limit(architecture);
            for bytes in [limit, limit + 1] {
                add(architecture, isa, architecture, &format!(".entry k() {{ .shared .b8 tile[{bytes}]; }}\n"));
            }
            add(architecture, isa, architecture, &format!(".address_size 32\n{KERNEL}"));
        }
        let narrow = ".entry k() { .reg .b32 a; cvta.to.global.u32 a, a; st.global.u32 [a], a; }\n";
        let unified = ".address_size 64\n.entry k() { .reg .b64 a; ld.u64 a, [a].unified; }\n";
        if let Some(hopper) = ISA.target("sm_90").filter(|target| architectures.contains(target)) {
            add(hopper, isa, hopper, unified);
        }
        for rest in [narrow, ".global .u32 g0, g<4>;\n", "// \u{2014}\n", ".file 1 \"\u{e9}\"\n", "\0"] {
            add(own[0], isa, own[0], rest);
        }

        let answers = progress::map("headers", &cases, |(architecture, text)| {
            let answer = self.compare(text.as_bytes(), architecture, text.contains(".entry"))?;
            Ok(answer.disagreement.map(|fault| format!("{text:?}: {fault}")))
        })?;
        let faults: Vec<_> = answers.into_iter().flatten().collect();
        outcome.require_all(cases.len(), &format!("headers and limits get the verdict of {cuda}"), &faults)
    }

    fn files(&self, outcome: &mut Outcome, files: &[File]) -> Result<()> {
        let numbered: Vec<_> = files.iter().enumerate().collect();
        let results = progress::map("files", &numbered, |&(index, file)| self.file(index, file))?;
        let (as_written, lowered): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        let cuda = self.release.cuda;
        for (answers, what) in [(as_written, "runs on files"), (lowered, "files that `retarget --cuda` lowers")] {
            let answers: Vec<Answer> = answers.into_iter().flatten().collect();
            let taken = answers.iter().filter(|answer| answer.is_taken).count();
            let faults: Vec<_> = answers.iter().filter_map(|answer| answer.disagreement.clone()).collect();
            outcome.require_all(
                answers.len(),
                &format!("{what} get the verdict of {cuda}, which takes {taken}"),
                &faults,
            )?;
        }
        Ok(())
    }

    /// The answers for a file with several architectures, and for what `retarget` makes of it if it is too new.
    fn file(&self, index: usize, file: &File) -> Result<(Vec<Answer>, Vec<Answer>)> {
        let full = self.context.options.full;
        let compare = |text: &[u8], architecture| -> Result<Answer> {
            let answer = self.compare(text, architecture, full || text.len() <= COMPILED_BYTES)?;
            Ok(Answer { disagreement: answer.disagreement.map(|fault| file.fault(fault)), ..answer })
        };
        let mut module = ptx::parse_recovering(&file.text()).module;
        let fitting = module.target().and_then(|target| self.ptxas.architecture(target));
        let fitting =
            ISA.target(&format!("sm_{}", fitting.unwrap_or("80"))).context("the spec lacks an architecture")?;
        let others = OTHER_ARCHITECTURES.iter().enumerate();
        let others = others.filter(|(turn, _)| full || *turn == index % OTHER_ARCHITECTURES.len());
        let architectures = iter::once(fitting).chain(others.filter_map(|(_, name)| ISA.target(name)));
        let as_written = architectures.map(|architecture| compare(&file.bytes, architecture)).collect::<Result<_>>()?;

        let mut change = Retarget::default();
        change.cuda = Some(self.release);
        let is_lowered = module.version() > Some(self.release.isa)
            && ptx::parse(&file.text()).is_ok()
            && change.apply(&mut module).is_ok_and(|faults| faults.is_empty());
        let lowered = is_lowered.then(|| compare(ptx::print(&module).as_bytes(), fitting)).transpose()?;
        Ok((as_written, lowered.into_iter().collect()))
    }

    fn compare(&self, text: &[u8], architecture: &'static TargetInfo, compiles: bool) -> Result<Answer> {
        let mut checker = Checker::default();
        (checker.cuda, checker.architecture) = (Some(self.release), Some(architecture));
        let ours = checker.check_text(&String::from_utf8_lossy(text)).1.into_iter().find(Diagnostic::is_error);
        let mut theirs = self.assemble(text, architecture, compiles)?;
        let is_done = |assembly: &Assembly| matches!(assembly, Assembly::Done { .. });
        if !compiles && is_done(&theirs) == ours.is_some() {
            theirs = self.assemble(text, architecture, true)?;
        }
        let disagreement = (is_done(&theirs) == ours.is_some()).then(|| {
            let ours = ours.map_or("take it".into(), |error| format!("say: {}", error.message));
            format!("for {}, {theirs}; we {ours}", architecture.name)
        });
        Ok(Answer { is_taken: is_done(&theirs), disagreement })
    }

    /// Assembles the text as a whole program or, if it lacks a definition, as a part of one.
    fn assemble(&self, text: &[u8], architecture: &TargetInfo, compiles: bool) -> Result<Assembly> {
        let arch = format!("-arch={}", architecture.name.replace("sm_", if compiles { "sm_" } else { "compute_" }));
        let run = |extra: &[&str]| {
            assemble(self.context, self.ptxas, text, &[&[&arch, "-O0", NO_DEBUG_INFO], extra].concat())
        };
        let needs_linking = |message: &str| {
            ["Unresolved extern", "Cannot take address of function", "requires command line option"]
                .iter()
                .any(|words| message.contains(words))
        };
        match run(&[])? {
            Assembly::Refused { message, .. } if needs_linking(&message) => run(&["-c"]),
            assembly => Ok(assembly),
        }
    }
}
