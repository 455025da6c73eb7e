//! The builder of a module.

mod changes;
mod files;
mod finish;
mod inherited;
mod makers;
mod shared;
mod state;

use std::cell::RefCell;
use std::panic::Location;

use ptx_ast::{
    Comment, Function, FunctionKind, Item, ItemKind, Linkage, Module, Name, Origin, Signature, Spacing, StringLiteral,
    ThinVec, Type, Version,
};

use crate::{BuildError, Callee, Data, FunctionBuilder, Global, Prototype};
pub(crate) use changes::Change;
use files::Paths;
pub use files::SourceFile;
pub(crate) use shared::Shared;
use state::{Entry, State};

/// Builds a module. Its functions may be built in any order, and several at a time.
///
/// The builder moves declarations ahead of the functions, and writes the prototypes that calls need.
#[derive(Debug)]
pub struct ModuleBuilder {
    pub(crate) state: RefCell<State>,
}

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
        for item in &frame.items {
            shared.inherited.note_item(item);
            if let ItemKind::File(file) = &item.kind {
                shared.files.declare(file, item.origin(), false);
            }
        }
        let items = std::mem::take(&mut frame.items);
        let (drafts, entries, functions, references, strings) = Default::default();
        let mut state = State { shared, drafts, frame, entries, functions, references, strings };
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
        self.start(Function::kernel(self.identifier(name), Signature::default(), []), Paths::default())
    }

    /// Starts a device function without linkage.
    #[track_caller]
    pub fn function(&self, name: &str) -> FunctionBuilder<'_> {
        self.start(Function::func(self.identifier(name), Signature::default(), []), Paths::default())
    }

    /// Adds a function, parsed or written as data, and continues it as [`ModuleBuilder::edit`] does.
    ///
    /// A function that a builder made brings the files of its `.loc` lines along. For one that was parsed with them,
    /// use [`ModuleBuilder::resume_function_from`].
    #[track_caller]
    pub fn resume_function(&self, function: Function) -> FunctionBuilder<'_> {
        let paths = files::noted_paths(&function);
        self.start(function, paths)
    }

    /// [`ModuleBuilder::resume_function`] with a copy of a function that another module defines, and its source files.
    #[track_caller]
    pub fn resume_function_from(&self, other: &Module, name: &str) -> Option<FunctionBuilder<'_>> {
        let function = other.functions().find(|function| function.name == name && function.body.is_some())?;
        Some(self.start(function.clone(), other.files().map(|file| (file.index, file.name.clone())).collect()))
    }

    #[track_caller]
    fn start(&self, mut function: Function, paths: Paths) -> FunctionBuilder<'_> {
        let mut state = self.state.borrow_mut();
        state.adopt_files(&mut function, paths, Location::caller());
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

    /// A variable in global memory with this text and a NUL.
    #[track_caller]
    pub(crate) fn string(&self, text: &str) -> Global {
        let state = self.state.borrow();
        if let Some(known) = state.strings.get(text) {
            return known.clone();
        }
        let mut names = (state.strings.len()..).map(|number| format!("$str{number}"));
        let name = names.find(|name| state.shared.symbols.lookup(&Name::new(name)).is_none()).unwrap_or_default();
        drop(state);
        let string = self.declare(Data::global(&name, Type::U8).values(text.bytes().chain([0])));
        self.state.borrow_mut().strings.insert(text.into(), string.clone());
        string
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
        self.state.borrow_mut().file(StringLiteral::new(path), Location::caller())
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
