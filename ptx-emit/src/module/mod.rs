//! The builder of a module.

mod finish;
mod inherited;
mod shared;

use std::cell::RefCell;
use std::panic::Location;

use ptx_ast::{
    Comment, File, Function, FunctionKind, Item, ItemKind, Linkage, Module, Name, Origin, Signature, Spacing,
    Statement, StringLiteral, ThinVec, Version, VisitMut, visit_mut,
};
use rustc_hash::FxHashMap;

use crate::error::Caller;
use crate::function::Draft;
use crate::mark::{Claim, Mark};
use crate::{BuildError, Callee, Data, FunctionBuilder, Global, Prototype};
pub(crate) use shared::Shared;

/// Builds a module. Its functions may be built in any order, and several at a time.
///
/// The builder moves declarations ahead of the functions, and writes the prototypes that calls need.
#[derive(Debug)]
pub struct ModuleBuilder {
    pub(crate) state: RefCell<State>,
}

#[derive(Debug)]
pub(crate) struct State {
    pub shared: Shared,
    pub drafts: Vec<Draft>,
    /// The module without its items.
    frame: Module,
    entries: Vec<Entry>,
    /// The entry of each function: its definition if it has one.
    functions: FxHashMap<Name, usize>,
    /// The names in the initial values of new variables.
    references: Vec<Name>,
    files: FxHashMap<StringLiteral, u32>,
    /// An index above that of every `.file`.
    next_file: u32,
}

#[derive(Debug)]
enum Entry {
    /// An item that stays where it is.
    Kept(Item),
    /// A declaration that moves ahead of the functions.
    Declared(Item),
    /// An index into [`State::drafts`].
    Draft(usize),
}

/// A `.file`, for [`FunctionBuilder::loc`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceFile(pub(crate) u32);

impl ModuleBuilder {
    /// An empty module with 64-bit addresses, for a target such as `sm_80` or `sm_90a, debug`.
    ///
    /// It gets the lowest documented `.version` that the target and its code allow.
    #[track_caller]
    pub fn new(target: &str) -> Self {
        let mut module = Module::new(shared::newest_version(), target, []);
        for item in &mut module.items {
            item.set_origin(Origin::Rust(Location::caller()));
        }
        Self::starting_from(module, Version::default())
    }

    /// Continues a module. Its `.version` is raised if the new code needs that, and never lowered.
    pub fn resume(module: Module) -> Self {
        let version = module.version().unwrap_or_default();
        Self::starting_from(module, version)
    }

    fn starting_from(mut frame: Module, lowest_version: Version) -> Self {
        let mut shared = Shared::new(&frame, lowest_version);
        frame.items.iter().for_each(|item| shared.inherited.note_item(item));
        let items = std::mem::take(&mut frame.items);
        let (drafts, entries, functions, references, files) = Default::default();
        let mut state = State { shared, drafts, frame, entries, functions, references, files, next_file: 1 };
        items.into_iter().for_each(|item| state.add(Entry::Kept, item, Location::caller()));
        Self { state: RefCell::new(state) }
    }

    /// Fixes the `.version`. Code that needs another is then an error.
    #[must_use]
    #[track_caller]
    pub fn with_version(mut self, version: Version) -> Self {
        self.state.get_mut().shared.fixed_version = Some((version, Location::caller()));
        self
    }

    /// Starts a `.visible` kernel.
    #[track_caller]
    pub fn kernel(&self, name: &str) -> FunctionBuilder<'_> {
        self.resume_function(Function::kernel(self.identifier(name), Signature::default(), []))
    }

    /// Starts a device function without linkage.
    #[track_caller]
    pub fn function(&self, name: &str) -> FunctionBuilder<'_> {
        self.resume_function(Function::func(self.identifier(name), Signature::default(), []))
    }

    /// Adds a function, parsed or written as data, and continues it as [`ModuleBuilder::edit`] does.
    #[track_caller]
    pub fn resume_function(&self, mut function: Function) -> FunctionBuilder<'_> {
        let mut state = self.state.borrow_mut();
        function.body.get_or_insert_default();
        let item = placed(function, Spacing::BlankLine);
        state.shared.inherited.note_item(&item);
        state.add(Entry::Kept, item, Location::caller());
        let entry = state.entries.len() - 1;
        FunctionBuilder::new(self, state.draft(entry).expect("the entry is a function with a body"))
    }

    /// Continues the kernel or function with this name, if the module defines one.
    ///
    /// New code goes before its final `ret` or `exit`. [`FunctionBuilder::take_statements`] lets it go anywhere.
    pub fn edit(&self, name: &str) -> Option<FunctionBuilder<'_>> {
        let mut state = self.state.borrow_mut();
        let entry = *state.functions.get(&Name::new(name))?;
        Some(FunctionBuilder::new(self, state.draft(entry)?))
    }

    /// Declares a device function that another module defines.
    #[track_caller]
    pub fn extern_function(&self, name: &str, prototype: &Prototype) -> Callee {
        let name = self.identifier(name);
        let mut count = 0..;
        let address = self.state.borrow().shared.address_type;
        let signature =
            prototype.signature(address, || format!("{name}_param_{}", count.next().unwrap_or_default()).into());
        let (linkage, kind, attributes) = (Some(Linkage::Extern), FunctionKind::Func, ThinVec::new());
        let function = Function { linkage, kind, attributes, name: name.clone(), signature, body: None };
        self.state.borrow_mut().add(Entry::Declared, placed(function, Spacing::NewLine), Location::caller());
        Callee { name: self.state.borrow().handle(&name), prototype: prototype.clone() }
    }

    /// The function with this name, to call it.
    ///
    /// Its types are those of its declaration. An array of bytes counts as words of its alignment.
    pub fn find_function(&self, name: &str) -> Option<Callee> {
        let (state, name) = (self.state.borrow(), Name::new(name));
        let entry = &state.entries[*state.functions.get(&name)?];
        let prototype = match entry {
            Entry::Draft(index) => state.drafts[*index].prototype.clone(),
            _ => Prototype::of(&state.function(entry)?.signature)?,
        };
        Some(Callee { name: state.handle(&name), prototype })
    }

    /// Declares a variable at module scope.
    #[track_caller]
    pub fn declare(&self, data: Data) -> Global {
        let name = self.identifier(&data.name);
        let mut state = self.state.borrow_mut();
        let global = Global { name: state.handle(&name), space: data.space, ty: data.ty };
        state.references.extend_from_slice(data.references());
        let (declaration, result) = data.into_declaration(name);
        state.shared.report(result, Location::caller());
        state.admit(Entry::Declared, placed(declaration, Spacing::NewLine), Location::caller());
        global
    }

    /// The variable at module scope with this name. It has the type of its declaration.
    pub fn find_global(&self, name: &str) -> Option<Global> {
        let (state, name) = (self.state.borrow(), Name::new(name));
        let variable = state.shared.symbols.lookup(&name)?.1.as_variable()?;
        Some(Global { name: state.handle(&name), space: variable.space, ty: variable.ty })
    }

    /// The `.file` with this path, which is added if it is new. See [`StringLiteral::new`] for odd characters.
    #[track_caller]
    pub fn file(&self, path: &str) -> SourceFile {
        let (mut state, path) = (self.state.borrow_mut(), StringLiteral::new(path));
        if let Some(&index) = state.files.get(&path) {
            return SourceFile(index);
        }
        let index = state.next_file;
        state.add(Entry::Declared, placed(File::new(index, path), Spacing::NewLine), Location::caller());
        SourceFile(index)
    }

    /// Adds a comment. Whatever the text holds, it stays inside the comment.
    #[track_caller]
    pub fn comment(&self, text: &str) {
        self.push(placed(Comment::line(&format!(" {text}")), Spacing::BlankLine));
    }

    /// Adds any item, such as a `.section` or an `.alias`, after what is there.
    #[track_caller]
    pub fn push(&self, item: impl Into<Item>) {
        let item = item.into();
        self.state.borrow_mut().admit(Entry::Kept, item, Location::caller());
    }

    /// Completes the functions, checks the module and picks its `.version`.
    ///
    /// # Errors
    /// With every mistake that the builder or the checker has found. A warning about new code counts as one.
    #[track_caller]
    pub fn finish(self) -> Result<Module, BuildError> {
        self.state.into_inner().finish(Location::caller())
    }

    #[track_caller]
    fn identifier(&self, text: &str) -> Name {
        self.state.borrow_mut().shared.identifier(text, Location::caller())
    }
}

#[track_caller]
fn placed(kind: impl Into<ItemKind>, spacing: Spacing) -> Item {
    Item::placed(kind.into(), Origin::Rust(Location::caller()), spacing)
}

/// Gives the nodes that have no origin that of a line of Rust.
struct Stamp(Caller);

impl Stamp {
    fn node<T>(&self, node: &mut ptx_ast::Node<T>) {
        if node.origin() == Origin::Unknown {
            node.set_origin(Origin::Rust(self.0));
        }
    }
}

impl VisitMut for Stamp {
    fn visit_item_mut(&mut self, item: &mut Item) {
        self.node(item);
        visit_mut::visit_item_mut(self, item);
    }

    fn visit_statement_mut(&mut self, statement: &mut Statement) {
        self.node(statement);
        visit_mut::visit_statement_mut(self, statement);
    }
}

impl State {
    /// The name of a function or variable, for the user to hold.
    fn handle(&self, name: &Name) -> Name {
        Mark::Item(self.shared.id).on(name)
    }

    /// Adds a new item of the user's.
    fn admit(&mut self, entry: fn(Item) -> Entry, mut item: Item, caller: Caller) {
        let mut claim = Claim::new(self.shared.id, None);
        claim.visit_item_mut(&mut item);
        self.shared.report(claim.finish(), caller);
        Stamp(caller).visit_item_mut(&mut item);
        self.add(entry, item, caller);
    }

    fn add(&mut self, entry: fn(Item) -> Entry, item: Item, caller: Caller) {
        self.shared.declare(&item, caller);
        match &item.kind {
            ItemKind::Function(function) if function.body.is_some() || !self.functions.contains_key(&function.name) => {
                self.functions.insert(function.name.clone(), self.entries.len());
            }
            ItemKind::File(file) => {
                self.files.insert(file.name.clone(), file.index);
                self.next_file = self.next_file.max(file.index.saturating_add(1));
            }
            _ => {}
        }
        self.entries.push(entry(item));
    }

    /// The function of an entry. That of a draft has no body.
    fn function<'a>(&'a self, entry: &'a Entry) -> Option<&'a Function> {
        match entry {
            Entry::Draft(index) => Some(&self.drafts[*index].head.kind),
            Entry::Kept(item) | Entry::Declared(item) => {
                if let ItemKind::Function(function) = &item.kind {
                    Some(function)
                } else {
                    None
                }
            }
        }
    }

    /// Opens the function that an entry defines, and gives its index in `drafts`.
    fn draft(&mut self, entry: usize) -> Option<usize> {
        if let Entry::Draft(index) = self.entries[entry] {
            return Some(index);
        }
        self.function(&self.entries[entry])?.body.as_ref()?;
        let index = self.drafts.len();
        let Entry::Kept(item) = std::mem::replace(&mut self.entries[entry], Entry::Draft(index)) else { return None };
        let (origin, spacing) = (item.origin(), item.spacing());
        let ItemKind::Function(function) = item.kind else { return None };
        self.drafts.push(Draft::new(ptx_ast::Node::placed(*function, origin, spacing)));
        Some(index)
    }
}
