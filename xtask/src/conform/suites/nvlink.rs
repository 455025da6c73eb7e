//! Links each pair of ways to declare one symbol, and compares what `link` and nvlink refuse.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use ptx_oracle::Exit;

use crate::conform::assembly::{Assembly, assemble};
use crate::conform::tools::NVLINK;
use crate::conform::{Context, Outcome, progress};

const HEADER: &str = ".version 8.0\n.target sm_90\n.address_size 64\n";
const ARCHITECTURE: &str = "-arch=sm_90";

/// Modules that declare `x`, in which `USER` stands for the name of a kernel that uses it.
fn modules() -> Vec<String> {
    let mut modules = Vec::new();
    let variables = [
        "global .u32 x",
        "global .align 4 .b8 x[8]",
        "global .attribute(.managed) .u32 x",
        "const .u32 x",
        "shared .u32 x",
    ];
    for (linkage, variable) in
        [".extern", ".visible", ".weak", ".common", ""].iter().flat_map(|it| variables.map(|variable| (*it, variable)))
    {
        let space = variable.split(' ').next().unwrap_or_default();
        if linkage != ".common" || space == "global" {
            modules.push(format!("{linkage} .{variable}; .visible .entry USER() {{ .reg .b32 r; ld.{space}.u32 r, [x]; nanosleep.u32 r; }}"));
        }
    }
    modules.push(".visible .global .u64 x = 1;".into());
    for parameter in
        ["", ".param .b32 a", ".param .s32 a", ".param .f32 a", ".param .b64 a", ".param .align 4 .b8 a[4]"]
    {
        let call = if parameter.is_empty() { "call x;".into() } else { format!("{parameter}; call x, (a);") };
        modules.push(format!(".extern .func x({parameter}); .visible .entry USER() {{ {call} }}"));
        modules.extend([".visible", ".weak"].map(|linkage| format!("{linkage} .func x({parameter}) {{ ret; }}")));
    }
    modules.extend(
        [".extern .func x(.param .b64 a, .param .b64 b);", ".func x() {}", ".visible .func (.param .b32 r) x() {}"]
            .map(String::from),
    );
    modules.extend([".visible", ".weak", ""].map(|linkage| format!("{linkage} .entry x() {{ ret; }}")));
    modules
}

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let (nvlink, folder, modules) = (context.tools.program(&NVLINK)?, tempfile::tempdir()?, modules());
    let text =
        |index: usize, side: usize| format!("{HEADER}{}\n", modules[index].replace("USER", &format!("user{side}")));
    let object = |index: usize, side: usize| folder.path().join(format!("{index}-{side}.cubin"));
    for (index, side) in (0..modules.len()).flat_map(|index| [(index, 0), (index, 1)]) {
        let run = context.ptxas.run(text(index, side).as_bytes(), &["-c", ARCHITECTURE], Duration::from_secs(60))?;
        ensure!(run.exit == Exit::Accepted, "ptxas refuses `{}`: {}", modules[index], run.output);
        fs::write(object(index, side), run.cubin)?;
    }

    let pairs: Vec<_> =
        (0..modules.len()).flat_map(|first| (0..modules.len()).map(move |second| (first, second))).collect();
    let verdicts = progress::map("pairs", &pairs, |&(first, second)| {
        let mut command = Command::new(&nvlink);
        command.args([ARCHITECTURE, "-o"]).arg(folder.path().join(format!("{first}+{second}.cubin")));
        let theirs = command.arg(object(first, 0)).arg(object(second, 1)).output()?;
        // What nothing defines stays `.extern` with us, for a later link.
        let messages = String::from_utf8_lossy(&theirs.stderr);
        let refusal = messages.lines().find(|line| line.contains("error") && !line.contains("Undefined reference"));
        // nvlink takes a private name for that of another module's kernel or function, where we rename it.
        let has_private =
            [first, second].iter().any(|&it| modules[it].starts_with(' ') || modules[it].starts_with(".func"));
        let is_confused = has_private && messages.contains("not declared __global__");
        if theirs.status.code().is_none() || is_confused {
            return Ok(None);
        }
        let fault = match (ptx::link([ptx::parse(&text(first, 0))?, ptx::parse(&text(second, 1))?]), refusal) {
            (Err(_), Some(_)) => None,
            (Err(ours), None) => Some(ours.to_string()),
            (Ok(_), Some(theirs)) => Some(theirs.into()),
            (Ok(linked), None) => {
                match assemble(context, &context.ptxas, ptx::print(&linked).as_bytes(), &["-c", "-arch=compute_90"])? {
                    Assembly::Done { .. } => None,
                    failure => Some(failure.to_string()),
                }
            }
        };
        Ok(Some((refusal.is_some(), fault.map(|fault| format!("{} | {}: {fault}", modules[first], modules[second])))))
    })?;
    let judged: Vec<_> = verdicts.into_iter().flatten().collect();
    let refused = judged.iter().filter(|verdict| verdict.0).count();
    outcome.note(format!(
        "nvlink refuses {refused} pairs, and crashes on {} or takes a private name for a public one",
        pairs.len() - judged.len()
    ));
    let faults: Vec<_> = judged.iter().filter_map(|verdict| verdict.1.clone()).collect();
    outcome.require_all(judged.len(), "pairs are refused by both, or linked to a module that ptxas reads", &faults)
}
