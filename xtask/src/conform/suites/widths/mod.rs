//! Compares the size of each load, store and atomic operation with the machine code, for every vector, type and space.

mod kernel;
mod machine_code;

use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use ptx::ast::tables::{Amount, Expr, FieldKind, Form, InstructionInfo, Shape};
use ptx::ast::{Instruction, Mnemonic};
use ptx::meaning::{AccessKind, Size, Space};
use ptx::{Inspect, codes};
use ptx_oracle::Exit;

use crate::conform::tools::NVDISASM;
use crate::conform::{Context, Outcome, progress};

/// The modifiers that can decide what the machine code does. Of the others, each case takes as few as it can.
const DECIDING_ENUMS: [&str; 4] = ["StateSpace", "Vector", "Type", "ReduceOp"];
const KERNELS_PER_MODULE: usize = 100;

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let (mut accepted, mut miscompiled) = (Vec::new(), Vec::new());
    for info in context.instructions() {
        for instruction in cases(context, info)? {
            let errors = ptx::check_text(&module(std::slice::from_ref(&instruction))).1;
            match errors.iter().find(|it| it.is_error()).map(|error| error.code) {
                None => accepted.push(instruction),
                Some(codes::MISCOMPILED) => miscompiled.push(instruction),
                // ptxas refuses it too, with this header or these operands.
                Some(codes::TARGET | codes::REMOVED | codes::STATE_SPACE | codes::BAD_OPERANDS) => {}
                Some(code) => bail!("`{instruction}` gets the error `{code}`"),
            }
        }
    }

    let modules: Vec<_> = accepted.chunks(KERNELS_PER_MODULE).collect();
    let faults = progress::map("modules", &modules, |instructions| faults_of(context, instructions))?.concat();
    outcome.require_all(accepted.len(), "accesses have the size of their machine code", &faults)?;

    let wronged = progress::map("instructions", &miscompiled, |instruction| {
        let faults = faults_of(context, std::slice::from_ref(instruction))?;
        Ok(faults.is_empty().then(|| instruction.to_string()))
    })?;
    let wronged: Vec<_> = wronged.into_iter().flatten().collect();
    outcome.require_all(miscompiled.len(), "accesses that we call miscompiled are so", &wronged)
}

/// Whether a form accesses a state space, with a size that varies with the modifiers. An mbarrier may follow.
fn is_measurable(form: &Form) -> bool {
    let [access, ..] = form.accesses else { return false };
    matches!(access.size, Amount::Bytes(bytes) if !matches!(bytes, Expr::Const(_)))
        && access.space.is_none()
        && form.operands.iter().all(|operand| matches!(operand.shape, Shape::Address | Shape::Value))
}

fn cases(context: &Context, info: &'static InstructionInfo) -> Result<Vec<Instruction>> {
    let deciding = |mnemonic: &Mnemonic| -> Vec<u8> {
        let decides = |kind| matches!(kind, FieldKind::Enum(choice) if DECIDING_ENUMS.contains(&choice.name));
        info.fields.iter().zip(mnemonic.modifiers.0).filter(|(field, _)| decides(field.kind)).map(|it| it.1).collect()
    };
    let mut cases = Vec::new();
    for form in info.proper_forms().filter(|form| is_measurable(form)) {
        let mut mnemonics = context.generator(("widths", info.name)).mnemonics(info, form, usize::MAX);
        mnemonics.sort_by_cached_key(|it| (deciding(it), it.words().count(), it.modifiers.0));
        mnemonics.dedup_by_key(|it| deciding(it));
        for mnemonic in mnemonics {
            for presence in mnemonic.layouts(form.operands) {
                cases.push(kernel::instruction(&mnemonic, form, presence)?);
            }
        }
    }
    // What a kernel stores in `.param` stays in registers.
    cases.retain(|it| it.accesses().iter().all(|access| !(access.space == Space::Param && access.kind.writes())));
    Ok(cases)
}

fn module(instructions: &[Instruction]) -> String {
    let kernels = instructions.iter().enumerate().map(|(index, it)| kernel::kernel(&format!("k{index}"), it));
    std::iter::once(kernel::HEADER.to_owned()).chain(kernels).collect()
}

/// The instructions whose machine code has another size than we say, or that have none.
fn faults_of(context: &Context, instructions: &[Instruction]) -> Result<Vec<String>> {
    let listing = match (disassemble(context, &module(instructions))?, instructions) {
        (Ok(listing), _) => listing,
        (Err(failure), [instruction]) => return Ok(vec![format!("{instruction}: {failure}")]),
        (Err(_), _) => {
            let (first, second) = instructions.split_at(instructions.len() / 2);
            return Ok([faults_of(context, first)?, faults_of(context, second)?].concat());
        }
    };
    let kernels: HashMap<_, _> = machine_code::kernels(&listing).collect();
    let faults = instructions.iter().enumerate().filter_map(|(index, instruction)| {
        let found = machine_code::accesses(kernels.get(format!("k{index}").as_str()).unwrap_or(&""));
        let (ours, theirs) = (instruction.accesses()[0], machine_code::bytes_touched(&found));
        let mnemonics: Vec<_> = found.iter().map(|access| access.mnemonic).collect();
        // The hardware updates nothing smaller than a word.
        let is_widened = ours.kind == AccessKind::Update && ours.size == Size::Bytes(2) && theirs == 4;
        (ours.size != Size::Bytes(theirs) && !is_widened)
            .then(|| format!("{instruction}: {:?}, but {mnemonics:?} touch {theirs}", ours.size))
    });
    Ok(faults.collect())
}

/// The machine code of a module, or why there is none.
fn disassemble(context: &Context, text: &str) -> Result<Result<String, String>> {
    let run = context.ptxas.run(text.as_bytes(), &[kernel::ARCHITECTURE], Duration::from_secs(300))?;
    if run.exit != Exit::Accepted {
        return Ok(Err(format!("{:?} {}", run.exit, run.output.lines().next().unwrap_or_default())));
    }
    let cubin = tempfile::NamedTempFile::new()?;
    std::fs::write(&cubin, &run.cubin)?;
    let output = Command::new(context.tools.program(&NVDISASM)?).args(["-c", "-ndf"]).arg(cubin.path()).output()?;
    Ok(match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().into()),
    })
}
