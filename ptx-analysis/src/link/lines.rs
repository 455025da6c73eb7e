//! Gives the source files of all modules one numbering, and their strings names of their own.

use ptx_ast::{File, ItemKind, Module, Name, Node, SectionEntry, SourcePosition, StatementKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::clashes::FreshNames;
use crate::prune::for_each_block;

#[derive(Default)]
pub(super) struct LineInfo {
    /// The new number of each file, which here has the number 0. ptxas needs numbers without gaps.
    files: FxHashMap<File, u32>,
    labels: FreshNames,
    sections: FxHashSet<Name>,
}

impl LineInfo {
    /// Is called for each module in turn.
    pub fn renumber(&mut self, module: &mut Module) {
        let (files, labels) = (self.number_files(module), self.name_strings(module));
        // A number without a `.file` must not come to mean another module's file.
        let renumber = |number: &mut u32| *number = files.get(number).copied().unwrap_or(0);
        let move_to_file = |position: &mut SourcePosition| renumber(&mut position.file);
        for item in &mut module.items {
            match &mut item.kind {
                ItemKind::IntermediateSource(blocks) => blocks.iter_mut().for_each(|block| renumber(&mut block.file)),
                ItemKind::Function(function) => function.body.iter_mut().for_each(|body| {
                    for_each_block(body, &mut |block| {
                        for statement in block {
                            match &mut statement.kind {
                                StatementKind::LocIntermediate(position) => move_to_file(position),
                                StatementKind::Loc(loc) => {
                                    move_to_file(&mut loc.position);
                                    if let Some(inlined) = &mut loc.inlined {
                                        move_to_file(&mut inlined.at);
                                        labels
                                            .get(&inlined.function_name)
                                            .inspect(|&new| inlined.function_name = new.clone());
                                    }
                                }
                                _ => {}
                            }
                        }
                    });
                }),
                _ => {}
            }
        }
    }

    /// Removes the files that an earlier module has, and gives the new number for each old one.
    fn number_files(&mut self, module: &mut Module) -> FxHashMap<u32, u32> {
        let mut numbers = FxHashMap::default();
        module.items.retain_mut(|item| {
            let ItemKind::File(file) = &mut item.kind else { return true };
            let next = self.files.len() as u32 + 1;
            let number = *self.files.entry(File { index: 0, ..file.clone() }).or_insert(next);
            numbers.insert(std::mem::replace(&mut file.index, number), number);
            number == next
        });
        numbers
    }

    /// The new label for each label that an earlier module has, and for each section that starts in an earlier one.
    fn name_strings(&mut self, module: &mut Module) -> FxHashMap<Name, Name> {
        let (mut renamed, mut own_sections) = (FxHashMap::default(), FxHashSet::default());
        for item in &mut module.items {
            let ItemKind::Section(section) = &mut item.kind else { continue };
            for entry in &mut section.entries {
                if let SectionEntry::Label(label) = &mut entry.kind
                    && !self.labels.take(label)
                {
                    let new = self.labels.like(&(label.clone(), false));
                    renamed.insert(std::mem::replace(label, new.clone()), new);
                }
            }
            if own_sections.insert(section.name.clone()) && self.sections.contains(&section.name) {
                let start = self.labels.like(&("$L__strings".into(), false));
                section.entries.insert(0, Node::new(SectionEntry::Label(start.clone())));
                renamed.insert(section.name.clone(), start);
            }
        }
        self.sections.extend(own_sections);
        renamed
    }
}
