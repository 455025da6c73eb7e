//! Kernels, functions and their signatures.

use ptx_ast::tables::TypeKind;
use ptx_ast::{
    Function, FunctionDirective, FunctionKind, Language, Linkage, Modifier, Node, Parameter, Pointer, Signature,
    ThinVec, Type,
};

use crate::cursor::Parser;
use crate::error::Result;

const DIRECTIVES: &[&str] = &[
    ".maxntid",
    ".reqntid",
    ".reqnctapercluster",
    ".maxnreg",
    ".minnctapersm",
    ".maxclusterrank",
    ".explicitcluster",
    ".noreturn",
];

impl Parser<'_> {
    /// A definition or a prototype, from `.entry` or `.func`.
    pub(crate) fn function(&mut self, linkage: Option<Linkage>) -> Result<Box<Function>> {
        let mut function = self.function_head(linkage)?;
        let needs_body = function.is_kernel() && !function.signature.directives.is_empty();
        if self.byte == b'{' {
            function.body = Some(self.body()?);
        } else if needs_body || !(self.eat(b';') || !function.is_kernel() && self.is_at_item_or_end()) {
            return Err(self.expected_directive(if needs_body { "`{`" } else { "`{` or `;`" }, DIRECTIVES));
        }
        Ok(function)
    }

    /// The `;` of a `.func` prototype may be left out before these.
    fn is_at_item_or_end(&mut self) -> bool {
        let next = self.peek_dot_word();
        self.at_end()
            || self.is_at_dwarf_line()
            || self.is_at_lone_type()
            || next == ".pragma"
            || crate::recovery::starts_item(next)
    }

    pub(crate) fn function_head(&mut self, linkage: Option<Linkage>) -> Result<Box<Function>> {
        let (mut attributes, mut signature) = (ThinVec::new(), Signature::default());
        let kind = if self.ahead().starts_with(b".entry") { FunctionKind::Entry } else { FunctionKind::Func };
        self.advance(if kind == FunctionKind::Entry { ".entry".len() } else { ".func".len() });
        if kind == FunctionKind::Func {
            if self.eat_word(".attribute") {
                attributes = self.attributes(attributes)?;
            }
            signature.results = self.parameters()?.unwrap_or_default();
        }
        let name = self.name()?;
        let mut function =
            Box::write(Box::new_uninit(), Function { linkage, kind, attributes, name, signature, body: None });
        self.signature_end(&mut function.signature, kind)?;
        Ok(function)
    }

    /// The parameters and directives after a name.
    pub(crate) fn signature_end(&mut self, signature: &mut Signature, kind: FunctionKind) -> Result<()> {
        match self.parameters()? {
            Some(parameters) => signature.parameters = parameters,
            None => signature.omits_parameters = true,
        }
        while self.byte == b'.' {
            let begin = self.begin();
            let Some(directive) = self.function_directive(kind)? else { break };
            self.append(&mut signature.directives, begin, |_| directive);
        }
        Ok(())
    }

    /// A list in parentheses, if one is next.
    pub(crate) fn parameters(&mut self) -> Result<Option<Vec<Node<Parameter>>>> {
        if !self.eat(b'(') {
            return Ok(None);
        }
        let mut more = self.byte != b')';
        let mut parameters = Vec::with_capacity(if more { self.guess_parameter_count() } else { 0 });
        while more {
            self.parameter(&mut parameters)?;
            more = self.eat(b',');
            if let Some(parameter) = parameters.last_mut() {
                self.flush_trivia(&mut parameter.kind.trivia, std::convert::identity);
            }
        }
        self.expect(b')')?;
        Ok(Some(parameters))
    }

    /// One more than the commas before the next `)`. The search is short, since there may be none.
    fn guess_parameter_count(&self) -> usize {
        const NEAR: usize = 4096;
        let near = &self.ahead()[..self.ahead().len().min(NEAR)];
        1 + memchr::memchr2_iter(b',', b')', near).take_while(|&at| near[at] == b',').count()
    }

    /// Appends one parameter.
    fn parameter(&mut self, list: &mut Vec<Node<Parameter>>) -> Result<()> {
        let (begin, mut leading_trivia) = (self.begin(), ThinVec::new());
        self.flush_trivia(&mut leading_trivia, std::convert::identity);
        let storage = self.storage(self.peek_dot_word())?;
        let mut pointer = None;
        if self.byte == b'.' {
            let ptr = self.eat_word(".ptr");
            let (space, bank) = if ptr { self.state_space()?.unzip() } else { (None, None) };
            let is_opaque = |ty: &Type| ptr && space.is_none() && ty.kind() == TypeKind::Opaque;
            let opaque = Type::from_spelling(self.peek_dot_word())
                .filter(is_opaque)
                .inspect(|ty| self.advance(ty.as_str().len()));
            let align = if self.eat_word(".align") { Some(self.number()?) } else { None };
            pointer = Some(Pointer { ptr, space, bank: bank.flatten(), opaque, align });
        }
        let name = self.pass_name().or_else(|| self.pass_underscore()).ok_or_else(|| self.expected_name())?;
        let dimensions = if self.byte == b'[' { [self.dimension(true)?].into() } else { ThinVec::new() };
        self.append(list, begin, |this| Parameter {
            storage,
            pointer,
            name: this.name_of(name),
            dimensions,
            leading_trivia,
            trivia: ThinVec::new(),
        });
        Ok(())
    }

    fn function_directive(&mut self, kind: FunctionKind) -> Result<Option<FunctionDirective>> {
        enum Takes {
            Nothing(FunctionDirective),
            Number(fn(u32) -> FunctionDirective),
            Shape(fn(Vec<u32>) -> FunctionDirective),
            Languages,
        }
        let word = self.peek_dot_word();
        let takes = match word {
            ".maxntid" => Takes::Shape(FunctionDirective::MaxNtid),
            ".reqntid" => Takes::Shape(FunctionDirective::ReqNtid),
            ".reqnctapercluster" => Takes::Shape(FunctionDirective::ReqNctaPerCluster),
            ".maxnreg" => Takes::Number(FunctionDirective::MaxNreg),
            ".local_maxnreg" => Takes::Number(FunctionDirective::LocalMaxNreg),
            ".minnctapersm" => Takes::Number(FunctionDirective::MinNctaPerSm),
            ".maxnctapersm" => Takes::Number(FunctionDirective::MaxNctaPerSm),
            ".maxclusterrank" => Takes::Number(FunctionDirective::MaxClusterRank),
            ".minperctamemory" => Takes::Number(FunctionDirective::MinPerCtaMemory),
            ".abi_preserve" => Takes::Number(FunctionDirective::AbiPreserve),
            ".abi_preserve_control" => Takes::Number(FunctionDirective::AbiPreserveControl),
            ".explicitcluster" => Takes::Nothing(FunctionDirective::ExplicitCluster),
            ".blocksareclusters" => Takes::Nothing(FunctionDirective::BlocksAreClusters),
            ".noreturn" => Takes::Nothing(FunctionDirective::NoReturn),
            ".language" => Takes::Languages,
            // After a `.func`, a pragma is the next item, and the function a prototype without its `;`.
            ".pragma" if kind == FunctionKind::Entry => return Ok(Some(FunctionDirective::Pragma(self.pragma()?))),
            _ => return Ok(None),
        };
        let start = self.at;
        self.advance(word.len());
        Ok(Some(match takes {
            Takes::Nothing(directive) => directive,
            Takes::Number(directive) => directive(self.number()?),
            Takes::Shape(directive) => match self.separated::<u32, Vec<_>>(Self::number)? {
                shape if shape.len() <= 3 => directive(shape),
                _ => return Err(self.error_since(start, format!("`{word}` takes at most three numbers"))),
            },
            Takes::Languages => FunctionDirective::Language(self.separated(|this| match this.byte {
                b'"' => this.string().map(Language::Name),
                _ => this.number().map(Language::Code),
            })?),
        }))
    }
}
