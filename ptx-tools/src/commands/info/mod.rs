//! `ptx-tools info`.

mod demangle;
mod json;
mod outline;
mod table;

use std::path::PathBuf;

use ptx::Version;
use ptx::analysis::{Kernel, LaunchBounds, UndefinedName, device_functions, kernels, undefined_names};
use ptx::ast::tables::{TargetInfo, nearest};
use ptx::ast::{Function, ISA, Pointer, Storage};

pub use self::demangle::demangle;
use self::outline::Outline;
use crate::input::Input;
use crate::output::{Outcome, Status, for_each_module};
use crate::parsing::Parsing;
use crate::parts;

#[derive(clap::Args)]
pub struct Args {
    /// The modules, folders of `.ptx` files, or anything that `unpack` takes.
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    parsing: Parsing,
    /// The architecture to lay parameters out for, such as `sm_90` [default: the module's target].
    #[arg(long, value_name = "NAME", value_parser = architecture)]
    arch: Option<&'static TargetInfo>,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people.
    #[value(alias = "text")]
    Table,
    /// One JSON object for each module: indented for a single PTX file, and otherwise one per line.
    Json,
}

/// The architecture with this name, or what is wrong with the name.
pub fn architecture(name: &str) -> Result<&'static TargetInfo, String> {
    ISA.target(name).ok_or_else(|| match nearest(name, ISA.targets.iter().map(|target| target.name)) {
        Some(near) => format!("there is no such architecture; the nearest is `{near}`"),
        None => "there is no such architecture; they have names such as `sm_90`".into(),
    })
}

pub fn run(args: &Args) -> Status {
    for_each_module(&args.files, |input, is_alone| {
        let input = input?;
        let (options, empty) = (args.parsing.options(), Outline::default());
        let outline = match parts::fold(&input.text, options, Outline::of_part, empty, Outline::append) {
            Some(outline) => outline,
            None => Outline::of_whole(args.parsing.parse(&input)?),
        };
        let summary = Summary::new(&input, &outline, args.arch)?;
        Ok(Outcome::text(match (args.format, is_alone) {
            (Format::Table, true) => table::of(&summary),
            (Format::Table, false) => format!("==> {} <==\n{}\n", input.name, table::of(&summary)),
            (Format::Json, true) => format!("{:#}\n", json::of(&summary)),
            (Format::Json, false) => format!("{}\n", json::of(&summary)),
        }))
    })
}

/// What both formats show.
struct Summary<'a> {
    file: &'a str,
    outline: &'a Outline,
    version: Version,
    target: &'a str,
    architecture: &'a TargetInfo,
    kernels: Vec<Kernel<'a>>,
    functions: Vec<&'a Function>,
    undefined: Vec<UndefinedName<'a>>,
    opcodes: Vec<(&'a str, usize)>,
}

impl<'a> Summary<'a> {
    fn new(input: &'a Input, outline: &'a Outline, architecture: Option<&'a TargetInfo>) -> Result<Self, Outcome> {
        let module = &outline.module;
        let fault = |message: &str| Outcome::error(Status::Faults, format!("{}: {message}", input.name));
        let header = module.version().zip(module.target_name());
        let (version, target) =
            header.ok_or_else(|| fault("the module does not start with `.version` and `.target`"))?;
        let unknown = || fault(&format!("`{target}` is not a known architecture; name one with `--arch`"));
        let architecture = architecture.or(module.target()).ok_or_else(unknown)?;
        Ok(Self {
            file: &input.name,
            outline,
            version,
            target: target.as_str(),
            architecture,
            kernels: kernels(module, architecture),
            functions: device_functions(module).collect(),
            undefined: undefined_names(module),
            opcodes: outline.opcodes(),
        })
    }
}

/// A type with its vector length and dimensions, such as `.b8[16]`.
pub fn type_text(storage: &Storage, dimensions: &[Option<u64>]) -> String {
    let vector = storage.vector.map_or(String::new(), |vector| format!("{vector} "));
    let lengths = dimensions.iter().map(|length| format!("[{}]", length.unwrap_or(0)));
    lengths.fold(format!("{vector}{}", storage.ty), |text, length| text + &length)
}

/// The state space that a pointer leads into, or the kind of object. A generic pointer has none.
pub fn pointee(pointer: &Pointer) -> Option<String> {
    let bank = pointer.bank.map_or(String::new(), |bank| format!("[{bank}]"));
    pointer.space.map(|space| format!("{space}{bank}")).or(pointer.opaque.map(|ty| ty.to_string()))
}

/// The bounds that a kernel has, by the names of their directives.
pub fn directives(bounds: &LaunchBounds) -> impl Iterator<Item = (&'static str, Vec<u32>)> {
    let all = [
        ("maxntid", bounds.max_threads.map(Vec::from)),
        ("reqntid", bounds.required_threads.map(Vec::from)),
        ("minnctapersm", bounds.min_blocks_per_sm.map(|count| vec![count])),
        ("maxnreg", bounds.max_registers.map(|count| vec![count])),
        ("reqnctapercluster", bounds.required_cluster.map(Vec::from)),
        ("maxclusterrank", bounds.max_cluster_rank.map(|count| vec![count])),
        ("explicitcluster", bounds.explicit_cluster.then(Vec::new)),
        ("blocksareclusters", bounds.blocks_are_clusters.then(Vec::new)),
    ];
    all.into_iter().filter_map(|(name, numbers)| Some((name, numbers?)))
}
