//! What a build of `ptx` makes of one instruction. The rehearsal compiles this file with the drafts too.

/// The instruction as it prints, a tab, and then its faults, or else each target that takes it with its lowest version.
pub fn verdict(line: &str) -> String {
    let types = ["pred", "b8", "b16", "b32", "b64", "b128"].into_iter().filter(|ty| line.contains(&format!("%{ty}_")));
    let registers: String = types.map(|ty| format!(".reg .{ty} %{ty}_<300>;\n")).collect();
    let text = format!(".version 9.0\n.target sm_90\n.address_size 64\n.entry kernel()\n{{\n{registers}{line}\n}}\n");
    let (module, instruction) = match (ptx::parse(&text), ptx::parse_instruction(line)) {
        (Ok(module), Ok(instruction)) => (module, instruction),
        (Err(error), _) | (_, Err(error)) => return format!("\t{}", error.diagnostic.message),
    };
    let requirements = ptx::requires(&module);
    // A probe learns what ptxas takes, not whether the code that it makes is right.
    let is_refusal = |fault: &&ptx::Diagnostic| fault.is_error() && fault.code != ptx::codes::MISCOMPILED;
    let faults = requirements.diagnostics().iter().filter(is_refusal).map(|fault| fault.message.to_string());
    // The cut spec has a stand-in target, at version 99.9.
    let lowest = |target| Some((target, requirements.lowest_version(target).filter(|version| version.major != 99)?));
    let mut headers: Vec<_> =
        ptx::ast::ISA.targets.iter().filter_map(lowest).map(|(it, version)| format!("{} {version}", it.name)).collect();
    headers.sort();
    let printed = ptx::to_text(&instruction).split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{};\t{}", printed.trim_end_matches(';'), faults.chain(headers).collect::<Vec<_>>().join(", "))
}
