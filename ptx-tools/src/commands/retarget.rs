//! `ptx-tools retarget`.

use std::path::PathBuf;

use ptx::analysis::print_preserving;
use ptx::ast::ISA;
use ptx::ast::tables::{Release, TargetInfo};
use ptx::{Module, NewVersion, Retarget, Version, codes};

use crate::output::{Outcome, Status, for_one_module};

#[derive(clap::Args)]
pub struct Args {
    /// The module.
    #[arg(value_name = "FILE", default_value = "-")]
    file: PathBuf,
    /// The new `.version`; `min` is the lowest that ptxas takes. By default it changes only if the target needs that.
    #[arg(long, value_name = "min|X.Y", value_parser = version)]
    version: Option<NewVersion>,
    /// The new architecture, such as `sm_80`.
    #[arg(long, value_name = "NAME", value_parser = target)]
    target: Option<String>,
    /// The CUDA release that must take the result, such as `12.4`. A version that is too new for it is lowered.
    #[arg(long, value_name = "X.Y", value_parser = release)]
    cuda: Option<&'static Release>,
    /// Remove the option `debug` from `.target`.
    #[arg(long)]
    drop_debug: bool,
    /// Go on although some instruction may then compute something else.
    #[arg(long)]
    allow_changed_results: bool,
}

/// Reads `min`, or a version that the ISA has.
pub fn version(text: &str) -> Result<NewVersion, String> {
    match text.parse::<Version>() {
        _ if text == "min" => Ok(NewVersion::Lowest),
        Ok(version) if ISA.has_version(version) => Ok(NewVersion::Exactly(version)),
        Ok(version) => Err(format!("there is no PTX ISA {version}")),
        Err(error) => Err(format!("{error}, or `min`")),
    }
}

/// Checks the name of a target.
pub fn target(name: &str) -> Result<String, String> {
    architecture(name).map(|_| name.into())
}

/// Reads the name of a target.
pub fn architecture(name: &str) -> Result<&'static TargetInfo, String> {
    let known = || ISA.targets.iter().map(|target| target.name).collect::<Vec<_>>().join(", ");
    ISA.target(name).ok_or_else(|| format!("the targets are {}", known()))
}

/// Reads the number of a CUDA release. That of a build, such as `12.4.131`, stands for its release.
pub fn release(text: &str) -> Result<&'static Release, String> {
    let build = text.rsplit_once('.').filter(|(release, build)| release.contains('.') && build.parse::<u32>().is_ok());
    let number = build.map_or(text, |(release, _)| release).parse().ok();
    let known = || ISA.releases.iter().map(|release| release.cuda.to_string()).collect::<Vec<_>>().join(", ");
    number.and_then(|number| ISA.release(number)).ok_or_else(|| format!("the releases are {}", known()))
}

pub fn run(args: &Args) -> Status {
    let mut change = Retarget::default();
    (change.version, change.target) = (args.version.unwrap_or_default(), args.target.as_deref());
    change.cuda = args.cuda;
    (change.drop_debug, change.allow_changed_results) = (args.drop_debug, args.allow_changed_results);

    for_one_module(&args.file, |input| {
        let mut module = input.parse()?;
        match change.apply(&mut module) {
            Ok(faults) => {
                let text = input.with_own_bytes(with_header_of(&module, &input.text));
                Ok(Outcome { messages: input.note_faults(&module, &faults), ..Outcome::text(text) })
            }
            Err(obstacles) => {
                let mut outcome = input.faults(&module, &obstacles);
                if obstacles.iter().all(|obstacle| obstacle.code == codes::CHANGES_RESULTS) {
                    outcome.messages += "note: `--allow-changed-results` makes the move all the same\n";
                }
                Err(outcome)
            }
        }
    })
}

/// The text with the module's header. Preserving the whole module would parse all of it again.
fn with_header_of(module: &Module, text: &str) -> String {
    let header = module.header_alone();
    let cut = module
        .items
        .get(header.items.len())
        .and_then(|item| item.origin().span())
        .map_or(text.len(), |span| span.range().start);
    print_preserving(&header, &text[..cut]) + &text[cut..]
}
