//! Rehearses `docs/upgrading.md`: from the spec as of 9.0 and the 9.3 manual, the tools must arrive at the real spec.

mod cut;
mod layouts;
mod verdict;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use ptx::Version;
use ptx::ast::tables::Isa;
use ptx_codegen::{Source, load, load_extended};
use ptx_oracle::{Generator, Style};
use rayon::prelude::*;
use regex_lite::Regex;
use walkdir::WalkDir;

use crate::conform::{Context, Outcome};

const LAST_VERSION: Version = Version::new(9, 0);
const MANUAL_VERSION: Version = Version::new(9, 3);
const SECTIONS: usize = 208;
/// How many spellings of each draft are built and compared.
const SPELLINGS: usize = 64;

/// One spelling for each piece of instruction syntax that the release notes of 9.1, 9.2 and 9.3 list.
const NEW_SYNTAX: &[&str] = &[
    "ld.volatile.local.u32",
    "st.volatile.local.u32",
    "cvt.rn.satfinite.e2m1x2.f16x2",
    "cvt.rn.satfinite.e3m2x2.bf16x2",
    "cvt.rn.satfinite.s2f6x2.f32",
    "cvt.rn.bf16x2.s2f6x2",
    "mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue8m0",
    "mma.sp::ordered_metadata.sync.aligned.m16n8k128.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue8m0",
    "multimem.cp.async.bulk.global.shared::cta.bulk_group",
    "multimem.cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32",
    "add.u8x4",
    "sub.s8x4",
    "min.u8x4",
    "max.relu.s8x4",
    "neg.s8x4",
    "add.sat.u16x2",
    "add.sat.u32",
    "st.async.shared::cluster.mbarrier::complete_tx::bytes.b128",
    "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.ignore_oob",
    "cvt.rn.bf16x2.e4m3x2",
    "cvt.rn.bf16x2.e2m1x2",
    "clmad.lo.u64",
    "mbarrier.test_wait.phase_type::primary.b64",
    "mbarrier.try_wait.parity.phase_type::conditional.b64",
    "mbarrier.init.layout::v1.b64",
    "mbarrier.pending_count.layout::v0.b64",
    "mbarrier.check_layout.layout::v0.b64",
    "multimem.st.async.release.gpu.u32",
    "multimem.red.async.release.sys.add.u32",
    "cp.async.bulk.relaxed.gpu.global.shared::cta.bulk_group.b128",
    "cp.reduce.async.bulk.relaxed.gpu.global.shared::cta.bulk_group.add.u32",
    "multimem.cp.async.bulk.relaxed.gpu.global.shared::cta.bulk_group.b128",
    "multimem.cp.reduce.async.bulk.relaxed.gpu.global.shared::cta.bulk_group.add.u32",
    "fabric.try_get.async.shared::cta.mbarrier::complete_tx::bytes.mbarrier::report::fabric.relaxed.sys.b128",
    "fabric.try_put.async.shared::cta.mbarrier::complete_tx::16B.mbarrier::report::fabric.relaxed.sys.b128",
    "fabric.try_red.async.shared::cta.mbarrier::complete_tx::16B.mbarrier::report::fabric.relaxed.sys.add.u32",
    "fabric.try_pullred.async.multimem.shared::cta.mbarrier::complete_tx::bytes.mbarrier::report::fabric.relaxed.sys.add.u32.sync",
    "fabric.wait.sync_restrict::reads",
    "fabric.submit",
    "fence.proxy.generic::fabric.alias.acquire.sys",
];

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let manual = context.shared.as_ref().map(|shared| shared.join("reference/ptx-isa")).filter(|it| it.is_dir());
    let Some(manual) = manual else {
        outcome.gap("the rehearsal needs the 9.3 manual in ../shared/reference/ptx-isa");
        return Ok(());
    };
    let tool = context.build_program("ptx-codegen")?;
    let (status, report) = run_tool(Command::new(&tool).arg("import").arg(&manual))?;
    let summary = report.lines().last().unwrap_or_default();
    outcome
        .require(status == 0 && summary.starts_with(&format!("{SECTIONS} ")), format!("against the spec, {summary}"));
    outcome.list(
        "unlisted",
        &Vec::from_iter(report.lines().filter(|it| it.contains(": new ") || it.contains(": typo")).map(Into::into)),
    )?;

    let folder = crate::root().join("target/rehearsal");
    let (spec, drafts) = (copy_library(&folder)?, folder.join("copy/drafts"));
    compare_layouts(&tool, &manual, &folder.join("copy/layouts"), outcome)?;
    run_tool(Command::new(&tool).arg("import").arg(&manual).arg("--spec").arg(&spec).arg("--drafts").arg(&drafts))?;
    let old = load(Source::read(&spec)?)?;
    let with_drafts = || anyhow::Ok(load_extended(Source::read(&spec)?, Source::read(&drafts)?)?);
    let drafted = with_drafts()?;
    let is_reported = |spelling: &str| old.mnemonic(spelling, &[]).is_err() && drafted.mnemonic(spelling, &[]).is_ok();
    let missed: Vec<_> = NEW_SYNTAX.iter().filter(|it| !is_reported(it)).map(|&it| it.into()).collect();
    outcome.require_all(NEW_SYNTAX.len(), "samples of what is new in 9.1 to 9.3 are reported and drafted", &missed)?;

    if context.ptxas.newest_version() < MANUAL_VERSION {
        outcome.gap(format!("probing the drafts needs a ptxas for {MANUAL_VERSION}"));
        return Ok(());
    }
    let mut probe = Command::new(&tool);
    probe.arg("probe").arg(&drafts).arg("--spec").arg(&spec).arg("--ptxas").arg(context.ptxas.path()).arg("--write");
    outcome.require(run_tool(&mut probe)?.0 == 0, "ptxas takes each form of the drafts");
    compare(&instances(old, with_drafts()?, context), &folder, &drafts, outcome)
}

/// Requires the report of the Markdown from the same manual on pages and as HTML.
fn compare_layouts(tool: &Path, manual: &Path, folder: &Path, outcome: &mut Outcome) -> Result<()> {
    // Against a spec without instructions, the report lists every form of the manual.
    let no_instructions = crate::root().join("spec/language");
    let place = Regex::new(r"(?m)^.*?:\d+: ")?;
    let reports = |manual: &Path| {
        let (_, known) = run_tool(Command::new(tool).arg("import").arg(manual).arg("--show-known"))?;
        let (_, forms) = run_tool(Command::new(tool).arg("import").arg(manual).arg("--spec").arg(&no_instructions))?;
        anyhow::Ok(place.replace_all(&(known + &forms), "").into_owned())
    };
    let expected = reports(manual)?;
    let files = Source::read_with_extensions(manual, &["md"])?;
    let layouts = layouts::all(&files.iter().map(|file| file.text).collect::<Vec<_>>().join("\n"));
    fs::create_dir_all(folder)?;
    let difference = |(name, text): &(String, String)| {
        fs::write(folder.join(name), text)?;
        let found = reports(&folder.join(name))?;
        let first = found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
        Ok((found != expected).then(|| format!("{name}: {first:?}")))
    };
    let different = layouts.par_iter().filter_map(|it| difference(it).transpose()).collect::<Result<Vec<_>>>()?;
    outcome.require_all(layouts.len(), "layouts of the manual give the report of its Markdown", &different)
}

/// The exit status, which is 1 if there are findings, and the output.
fn run_tool(command: &mut Command) -> Result<(i32, String)> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(matches!(output.status.code(), Some(0 | 1)) && !errors.contains("error"), "{command:?} failed:\n{errors}");
    Ok((output.status.code().unwrap_or_default(), String::from_utf8(output.stdout)?))
}

/// Copies the library's crates to `folder`, with the spec cut back, and gives the path of that spec.
fn copy_library(folder: &Path) -> Result<PathBuf> {
    let copy = folder.join("copy");
    if copy.exists() {
        fs::remove_dir_all(&copy)?;
    }
    let is_needed = |name: &str| {
        name.starts_with("ptx-")
            || ["spec", "src", "docs", "examples", "tests", "Cargo.toml", "README.md"].contains(&name)
    };
    for entry in WalkDir::new(crate::root())
        .into_iter()
        .filter_entry(|it| it.depth() != 1 || is_needed(&it.file_name().to_string_lossy()))
    {
        let entry = entry?;
        let to = copy.join("ptx").join(entry.path().strip_prefix(crate::root())?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(to)?;
        } else {
            fs::copy(entry.path(), to)?;
        }
    }
    let spec = copy.join("ptx/spec");
    for source in Source::read(&spec)? {
        fs::write(source.name, cut::cut_back(source, LAST_VERSION)?)?;
    }
    fs::write(spec.join("language/stand-ins.ptxspec"), cut::STAND_INS)?;
    Ok(spec)
}

/// Instances of each form that `probed` adds to `old`.
fn instances(old: &Isa, probed: &'static Isa, context: &Context) -> Vec<String> {
    let mut generator = Generator::new(probed, context.ptxas.newest_version(), context.options.seed);
    let mut lines = BTreeSet::new();
    for &info in probed.instructions {
        for form in &info.forms[old.instruction(info.name).map_or(0, |old| old.forms.len())..] {
            for mnemonic in generator.mnemonics(info, form, SPELLINGS) {
                let instance = generator.instance(mnemonic, form, Style::Plain);
                lines.insert(instance.map_or_else(|| format!("{mnemonic} has no instance"), |it| it.to_string()));
            }
        }
    }
    lines.into_iter().collect()
}

/// Builds the copy with the drafts, and compares its verdicts on `lines` with those of the real library.
fn compare(lines: &[String], folder: &Path, drafts: &Path, outcome: &mut Outcome) -> Result<()> {
    const MANIFEST: &str = "[package]\nname = 'rehearsal'\nedition = '2024'\n[dependencies]\nptx.path = '../ptx'\n\
        [workspace]\n[profile.dev]\ndebug = false\n";
    const MAIN: &str = "mod verdict;\nfn main() {\n    \
        include_str!(\"lines.txt\").lines().for_each(|line| println!(\"{}\", verdict::verdict(line)));\n}\n";
    let project = folder.join("copy/program");
    fs::create_dir_all(project.join("src"))?;
    fs::copy(crate::root().join("Cargo.lock"), project.join("Cargo.lock"))?;
    let files = [("Cargo.toml", MANIFEST), ("src/main.rs", MAIN), ("src/verdict.rs", include_str!("verdict.rs"))];
    for (name, text) in files.into_iter().chain([("src/lines.txt", &*lines.join("\n"))]) {
        fs::write(project.join(name), text)?;
    }
    let mut cargo = crate::cargo(&project);
    cargo.args(["run", "--offline", "--target-dir"]).arg(folder.join("target")).env("PTX_EXTRA_SPEC", drafts);
    let output = crate::output_of(&mut cargo)?;
    ensure!(output.lines().count() == lines.len() && !lines.is_empty(), "the build with the drafts skipped lines");

    let (mut changed, mut different) = (Vec::new(), Vec::new());
    for (line, verdict) in lines.iter().zip(output.lines()) {
        let (printed, headers) = verdict.split_once('\t').unwrap_or_default();
        changed.extend((printed != line).then(|| format!("{line} gives {verdict}")));
        let real = verdict::verdict(line);
        let real = real.split_once('\t').unwrap_or_default().1;
        if headers != real || !real.starts_with("sm_") {
            different.push(format!("{line}\n    probed: {headers}\n    real:   {real}"));
        }
    }
    outcome.require_all(lines.len(), "instances of the drafts parse and print unchanged", &changed)?;
    outcome.require_all(lines.len(), "have the targets and lowest versions of the real spec", &different)
}
