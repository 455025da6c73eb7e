//! Finds one header for several modules.

use std::cell::OnceCell;
use std::cmp::Reverse;

use ptx_ast::meaning::Space;
use ptx_ast::tables::TargetInfo;
use ptx_ast::{
    Diagnostic, ISA, Inspect, Item, ItemKind, Module, Origin, StatementKind, Target, TargetEntry, Type, Version,
    features,
};

use super::changes::{Sensitive, all_statements, has};
use super::{NewVersion, Retarget, errors, header_of};
use crate::support::Header;
use crate::{Requirements, codes, requires};

/// What stands in the way, each with the position of its module.
type Obstacles = Vec<(usize, Diagnostic)>;

/// Gives the first module a header under which each of the modules is valid and computes what it did.
///
/// The target has the highest number that any declares. The version is the highest declared, or else the nearest that
/// will do.
///
/// # Errors
/// If there is no such header: what each module has against the nearest one, with its position in the list.
pub fn unify_headers(modules: &mut [Module]) -> Result<(), Obstacles> {
    let inputs = modules.iter().enumerate().map(|(index, module)| Input::new(module).ok_or((index, module)));
    let inputs: Vec<_> =
        inputs.collect::<Result<_, _>>().map_err(|(index, module)| vec![(index, header_error(module))])?;
    let Some(declared) = inputs.iter().filter_map(|it| it.module.version()).max().filter(|_| inputs.len() > 1) else {
        return Ok(());
    };
    let address_size = address_size(&inputs)?;
    let candidates = candidates(&inputs, address_size.is_some());
    let Some(&header) = candidates.iter().find(|&&header| inputs.iter().all(|input| input.takes(header))) else {
        return Err(obstacles(&inputs, candidates[0]));
    };
    targets_in_bodies(&inputs, header)?;

    let maps = inputs.iter().any(|input| input.has(TargetEntry::MapF64ToF32)) && has(features::MAP_F64_TO_F32, header);
    let options = texture_mode(&inputs)?.into_iter().chain(maps.then_some(TargetEntry::MapF64ToF32));
    let entries = [TargetEntry::new(header.target.name)].into_iter().chain(options).collect();
    let version = if known(declared) == header.version { declared } else { header.version };
    set_header(&mut modules[0], version, Target { entries }, address_size);
    Ok(())
}

fn known(version: Version) -> Version {
    ISA.versions.last().map_or(version, |&newest| version.min(newest))
}

fn header_error(module: &Module) -> Diagnostic {
    let first = errors(module, None).find(|error| error.code == codes::HEADER);
    first.unwrap_or_else(|| Diagnostic::error(codes::HEADER, Origin::Unknown, "the module has no valid header"))
}

struct Input<'a> {
    module: &'a Module,
    header: Header,
    /// Most links have one header, and never ask.
    needs: OnceCell<(Requirements, Sensitive)>,
}

impl<'a> Input<'a> {
    fn new(module: &'a Module) -> Option<Self> {
        let header = header_of(module)?;
        Some(Self { module, header: Header { version: known(header.version), ..header }, needs: OnceCell::new() })
    }

    fn needs(&self) -> &(Requirements, Sensitive) {
        self.needs.get_or_init(|| (requires(self.module), Sensitive::find(self.module)))
    }

    fn has(&self, entry: TargetEntry) -> bool {
        self.module.target_entries().any(|own| *own == entry)
    }

    fn takes(&self, header: Header) -> bool {
        if (header.version, header.target) == (self.header.version, self.header.target) {
            return true;
        }
        let (requirements, sensitive) = self.needs();
        // Of an instruction that we do not know, we can only assume that later versions keep it.
        let is_known =
            requirements.is_complete() || header.target == self.header.target && header.version > self.header.version;
        is_known && requirements.allows_besides_options(header) && !sensitive.any_changes(self.header, header)
    }

    fn origin_of(&self, is_wanted: impl Fn(&ItemKind) -> bool) -> Origin {
        self.module.items.iter().find(|item| is_wanted(&item.kind)).map_or(Origin::Unknown, Item::origin)
    }
}

/// The headers to try, best first. A lower target would take from some module what it was written for.
fn candidates(inputs: &[Input], has_address_size: bool) -> Vec<Header> {
    let number = inputs.iter().map(|input| input.header.target.number).max();
    let is_declared = |target: &TargetInfo| inputs.iter().any(|input| input.header.target == target);
    let mut targets: Vec<_> = ISA.targets.iter().filter(|target| Some(target.number) == number).collect();
    let narrowness =
        |target: &TargetInfo| [None, Some('f'), Some('a')].iter().position(|&suffix| suffix == target.suffix);
    targets.sort_by_key(|&it| (Reverse(is_declared(it).then(|| narrowness(it))), narrowness(it)));

    let highest = inputs.iter().map(|input| input.header.version).max().unwrap_or_default();
    let (lower, higher) = ISA.versions.split_at(ISA.versions.partition_point(|&version| version < highest));
    let headers = targets
        .into_iter()
        .flat_map(|target| higher.iter().chain(lower.iter().rev()).map(move |&version| Header { version, target }));
    let is_possible = |header: &Header| {
        header.version >= header.target.since && (!has_address_size || has(features::ADDRESS_SIZE, *header))
    };
    headers.filter(is_possible).collect()
}

fn obstacles(inputs: &[Input], header: Header) -> Obstacles {
    let change = Retarget {
        version: NewVersion::Exactly(header.version),
        target: Some(header.target.name),
        drop_debug: true,
        ..Retarget::default()
    };
    let help = format!("the modules together need `.version` {} and {}", header.version, header.target.name);
    let refusing = inputs.iter().enumerate().filter(|(_, input)| !input.takes(header));
    let found = refusing.flat_map(|(index, input)| {
        let errors = change.apply(&mut input.module.clone()).err().unwrap_or_else(|| vec![header_error(input.module)]);
        errors.into_iter().map(move |error| (index, error))
    });
    found.map(|(index, error)| (index, error.with_help(&help))).collect()
}

/// Without the directive, a module has 64-bit addresses unless its code shows otherwise.
fn address_size(inputs: &[Input]) -> Result<Option<u32>, Obstacles> {
    let Some(bits) = inputs.iter().filter_map(|input| input.module.address_size()).max() else { return Ok(None) };
    let is_narrow = |input: &Input| input.needs().0.diagnostics().iter().any(|it| it.code == codes::ADDRESS_SIZE);
    let own = |input: &Input| input.module.address_size().unwrap_or_else(|| if is_narrow(input) { 32 } else { 64 });
    let Some((index, input)) = inputs.iter().enumerate().find(|(_, input)| own(input) != bits) else {
        return Ok(Some(bits));
    };
    let origin = input.origin_of(|kind| matches!(kind, ItemKind::Target(_)));
    let message = format!("this module has {}-bit addresses, and another has {bits}-bit ones", own(input));
    Err(vec![(index, Diagnostic::error(codes::ADDRESS_SIZE, origin, message))])
}

/// A `.target` in a body would go on to hold for the modules after it.
fn targets_in_bodies(inputs: &[Input], header: Header) -> Result<(), Obstacles> {
    let is_other = |target: &Target| {
        target.entries.iter().filter_map(TargetEntry::architecture).any(|name| name != header.target.name)
    };
    let found = inputs.iter().enumerate().flat_map(|(index, input)| {
        let directives = all_statements(input.module)
            .filter(|it| matches!(&it.kind, StatementKind::Target(target) if is_other(target)));
        directives.map(move |it| {
            (
                index,
                Diagnostic::error(
                    codes::CHANGES_RESULTS,
                    it.origin(),
                    "this `.target` would override that of the link",
                ),
            )
        })
    });
    Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty()).map_or(Ok(()), Err)
}

/// The option for independent samplers, if some module that has textures was written for it.
fn texture_mode(inputs: &[Input]) -> Result<Option<TargetEntry>, Obstacles> {
    let is_independent = |input: &Input| input.has(TargetEntry::TexmodeIndependent);
    if !inputs.iter().any(is_independent) {
        return Ok(None);
    }
    let has_textures = |input: &Input| {
        all_statements(input.module)
            .any(|statement| statement.accesses().iter().any(|access| access.space == Space::Texture))
    };
    let has_samplers = |input: &Input| {
        let mut items = input.module.items.iter();
        items.any(|item| matches!(&item.kind, ItemKind::Declaration(it) if it.storage.ty == Type::Samplerref))
    };
    let Some((index, unified)) =
        inputs.iter().enumerate().find(|(_, input)| !is_independent(input) && has_textures(input))
    else {
        return Ok(Some(TargetEntry::TexmodeIndependent));
    };
    if !inputs.iter().any(|input| is_independent(input) && (has_textures(input) || has_samplers(input))) {
        return Ok(None);
    }
    let origin = unified.origin_of(|kind| matches!(kind, ItemKind::Target(_)));
    let message = "this module's textures carry their samplers, and another module is `texmode_independent`";
    Err(vec![(index, Diagnostic::error(codes::HEADER, origin, message))])
}

fn set_header(module: &mut Module, version: Version, target: Target, address_size: Option<u32>) {
    let is_comment = |item: &Item| matches!(item.kind, ItemKind::Trivia(_));
    let (start, end) = (module.items.iter().take_while(|item| is_comment(item)).count(), module.header().count());
    let comments: Vec<_> = module.items[start..end].iter().filter(|item| is_comment(item)).cloned().collect();
    let version = Item::placed(version.into(), Origin::Unknown, module.items[start].spacing());
    let directives =
        [version, target.into()].into_iter().chain(address_size.map(|bits| Item::new(ItemKind::AddressSize(bits))));
    module.items.splice(start..end, directives.chain(comments));
}
