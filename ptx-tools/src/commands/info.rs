//! `ptx-tools info`.

use std::fmt::{self, Write};

use ptx::Module;
use ptx::analysis::{Kernel, LaunchBounds, ParameterLayout, instructions, kernels};
use ptx::ast::ISA;
use ptx::ast::tables::{TargetInfo, nearest};
use serde_json::{Value, json};

use super::one_module::OneModule;
use crate::input::Input;
use crate::output::{Outcome, Status};

/// A short mangled name can stand for a huge one. Beyond this many bytes, it is shown as it is.
const LONGEST_DEMANGLED: usize = 1 << 16;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    module: OneModule,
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
    /// One JSON object.
    Json,
}

fn architecture(name: &str) -> Result<&'static TargetInfo, String> {
    ISA.target(name).ok_or_else(|| match nearest(name, ISA.targets.iter().map(|target| target.name)) {
        Some(near) => format!("there is no such architecture; the nearest is `{near}`"),
        None => "there is no such architecture; they have names such as `sm_90`".into(),
    })
}

pub fn run(args: &Args) -> Status {
    args.module.print(|input, module| describe(input, module, args))
}

fn describe(input: &Input, module: &Module, args: &Args) -> Result<String, Outcome> {
    let fault = |message: &str| Outcome::error(Status::Faults, format!("{}: {message}", input.name));
    let header = module.version().zip(module.target_name());
    let (version, target) = header.ok_or_else(|| fault("the module does not start with `.version` and `.target`"))?;
    let unknown = || fault(&format!("`{target}` is not a known architecture; name one with `--arch`"));
    let architecture = args.arch.or(module.target()).ok_or_else(unknown)?;
    let kernels = kernels(module, architecture);

    Ok(match args.format {
        Format::Table => {
            let plural = if kernels.len() == 1 { "" } else { "s" };
            let mut text = format!("PTX {version} for {target}: {} kernel{plural}", kernels.len());
            text += &format!(", laid out for {}\n", architecture.name);
            kernels.iter().fold(text, |text, kernel| text + &table(kernel))
        }
        Format::Json => {
            let kernels: Vec<_> = kernels.iter().map(kernel_json).collect();
            let (version, target) = (version.to_string(), target.as_str());
            format!(
                "{:#}\n",
                json!({"version": version, "target": target, "arch": architecture.name, "kernels": kernels})
            )
        }
    })
}

fn kernel_json(kernel: &Kernel) -> Value {
    let parameter = |it: &ParameterLayout| json!({"name": it.name.as_str(), "type": type_text(it), "offset": it.offset, "size": it.size, "align": it.align});
    let shared = kernel.shared.iter().map(|it| json!({"name": it.name.as_str(), "size": it.size, "align": it.align}));
    let bounds = directives(&kernel.bounds).map(|(name, numbers)| {
        let value = match numbers[..] {
            [] => json!(true),
            [number] => json!(number),
            _ => json!(numbers),
        };
        (name.to_owned(), value)
    });
    json!({
        "name": kernel.function.name.as_str(),
        "demangled": demangle(kernel.function.name.as_str()),
        "params": kernel.parameters.iter().map(parameter).collect::<Value>(),
        "param_bytes": kernel.parameter_bytes(),
        "launch_bounds": Value::Object(bounds.collect()),
        "shared": shared.collect::<Value>(),
        "shared_bytes": kernel.shared_bytes(),
        "dynamic_shared": kernel.has_dynamic_shared(),
        "instructions": instructions(kernel.function).count(),
    })
}

fn table(kernel: &Kernel) -> String {
    let name = kernel.function.name.as_str();
    let bounds = directives(&kernel.bounds).map(|(name, numbers)| {
        let numbers: Vec<_> = numbers.iter().map(u32::to_string).collect();
        format!(".{name} {}", numbers.join(", ")).trim_end().to_owned()
    });
    let bounds = bounds.reduce(|all, next| all + "; " + &next);
    let dynamic = if kernel.has_dynamic_shared() { ", and dynamic" } else { "" };
    let facts = [
        ("demangled", demangle(name)),
        ("instructions", Some(instructions(kernel.function).count().to_string())),
        ("launch bounds", bounds),
        ("shared memory", Some(format!("{} bytes{dynamic}", kernel.shared_bytes()))),
        ("parameters", Some(format!("{} bytes", kernel.parameter_bytes()))),
    ];

    let mut lines = vec![format!("\n{name}")];
    lines.extend(facts.into_iter().filter_map(|(title, value)| Some(format!("  {title:<15}{}", value?))));
    if !kernel.parameters.is_empty() {
        let types: Vec<_> = kernel.parameters.iter().map(type_text).collect();
        let width = types.iter().map(String::len).fold("type".len(), usize::max);
        lines.push(format!("    {:>6}  {:>6}  {:>5}  {:<width$}  name", "offset", "size", "align", "type"));
        lines.extend(kernel.parameters.iter().zip(types).map(|(it, ty)| {
            format!("    {:>6}  {:>6}  {:>5}  {ty:<width$}  {}", it.offset, it.size, it.align, it.name)
        }));
    }
    lines.join("\n") + "\n"
}

fn type_text(parameter: &ParameterLayout) -> String {
    let lengths = parameter.dimensions.iter().map(|length| format!("[{}]", length.unwrap_or(0)));
    lengths.fold(parameter.storage.ty.to_string(), |text, length| text + &length)
}

/// The bounds that a kernel has, by the names of their directives.
fn directives(bounds: &LaunchBounds) -> impl Iterator<Item = (&'static str, Vec<u32>)> {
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

/// The Rust or C++ name that `name` is the mangled form of.
fn demangle(name: &str) -> Option<String> {
    let mut text = Bounded(String::new());
    match rustc_demangle::try_demangle(name) {
        Ok(rust) if name.starts_with('_') => write!(text, "{rust:#}").ok()?,
        // Without the prefix, a name such as `f` would be read as the type `float`.
        _ if name.starts_with("_Z") => {
            cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut text, &Default::default()).ok()?;
        }
        _ => return None,
    }
    Some(text.0)
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LONGEST_DEMANGLED { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}
