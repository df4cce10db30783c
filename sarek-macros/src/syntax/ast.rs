//! The syntax tree of device code: the subset of Rust that kernels support, desugared.
//!
//! Like rustc's HIR, it has local variables and labels resolved, and `assert!`, `matches!`, ranges
//! and destructuring assignments expanded. Paths stay as they are written, for `db` to resolve.
//! Each expression and pattern has a [`NodeId`], under which type checking records what it finds.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use proc_macro2::{Ident, TokenStream};
use sarek_core::ids::IdMap;
use sarek_core::ir::{self, BinaryOp, CompareOp, UnaryOp};

use super::{ModPath, Prim, Site};
use crate::ids::{DefId, ScopeId};

sarek_core::ids! {
    /// An expression or a pattern of one body.
    pub struct NodeId;
    /// A local variable of one body.
    pub struct VarId;
    /// A loop or a labelled block of one body.
    pub struct LabelId;
}

/// An identifier's text, without any `r#`.
pub type Name = Rc<str>;

pub fn name(ident: &Ident) -> Name {
    let text = ident.to_string();
    text.strip_prefix("r#").unwrap_or(&text).into()
}

pub struct Item {
    pub generics: Generics,
    pub kind: ItemKind,
    /// Every path in the item, its body included.
    pub paths: Vec<Rc<Path>>,
    pub assumed: Assumptions,
}

impl Item {
    /// A function's or a constant's body.
    pub fn body(&self) -> Option<&Body> {
        match &self.kind {
            ItemKind::Fn(Function { body, .. }) | ItemKind::Const(_, body) => body.as_ref(),
            _ => None,
        }
    }
}

/// What the parser took names for, where only rustc can be sure.
#[derive(Default)]
pub struct Assumptions {
    /// Names in patterns that were read as new variables, not as constants.
    pub bindings: Vec<(Ident, ScopeId)>,
    /// The macros that the item calls and the traits that it derives, read as std's.
    pub macros: Vec<(ModPath, ScopeId)>,
    /// The paths that stand for values, which have a namespace apart from types.
    pub values: Vec<Rc<Path>>,
    /// Tokens that mean something else before the 2021 edition.
    pub editions: Vec<proc_macro2::Span>,
    pub shadowed: Vec<Shadowing>,
    /// Each use of a variable inside a block with items, with the scopes of the use and the variable.
    pub outer_variables: Vec<(Ident, ScopeId, ScopeId)>,
}

/// A use of a name whose hygiene differs from that of the innermost variable of that name.
pub struct Shadowing {
    /// The variables, outermost first.
    pub declared: Vec<Ident>,
    pub used: Ident,
    /// Which of them it was taken for, if any.
    pub meant: Option<usize>,
}

pub enum ItemKind {
    Fn(Function),
    Const(Type, Option<Body>),
    Adt(Rc<Adt>),
    /// A type alias or an associated type, which has no value where a trait declares it.
    Alias(Option<Type>),
    Trait,
    Impl(Option<Rc<Path>>, Type),
    /// An item whose error has been reported.
    Error,
}

#[derive(Default)]
pub struct Generics {
    pub params: Vec<GenericParam>,
    /// Each type with a trait that it must implement, wherever that was written.
    pub bounds: Vec<(Type, Rc<Path>)>,
    /// The types that are `?Sized`.
    pub maybe_unsized: Vec<Type>,
}

pub struct GenericParam {
    pub name: Name,
    /// The type of a const parameter.
    pub const_ty: Option<Type>,
    pub default: Option<Type>,
}

pub struct Function {
    pub inputs: Vec<Type>,
    pub output: Type,
    pub has_self: bool,
    pub inline: Inline,
    /// Absent for a trait's required method, and for a library function that is an intrinsic.
    pub body: Option<Body>,
}

/// What a function's `#[inline]` asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inline {
    Auto,
    Always,
    Never,
}

/// A struct, which has one variant, or an enum.
pub struct Adt {
    pub is_enum: bool,
    pub variants: Vec<Variant>,
    pub derives: Vec<Name>,
    /// Whether its derived `clone` calls no field's. rustc writes it so for a type without type
    /// parameters that derives `Copy` in the same attribute as `Clone`, or in an earlier one.
    pub clones_by_copying: bool,
    /// Whether the same would hold if a derive that is not written as std's were `Copy` renamed.
    pub may_clone_by_copying: bool,
    pub repr: Repr,
}

/// What a type's `repr` attributes say.
#[derive(Clone, Copy, Default)]
pub struct Repr {
    pub is_c: bool,
    /// The type of an enum's discriminant.
    pub int: Option<Prim>,
    pub packed: Option<u64>,
    pub align: Option<u64>,
}

pub struct Variant {
    pub name: Name,
    pub shape: VariantShape,
    /// A tuple's fields are named `0`, `1` and so on.
    pub fields: Vec<(Name, Type)>,
    /// The fields of a struct that lack a plain `pub`, each with its visibility.
    pub restricted: Vec<(Name, TokenStream)>,
    pub discriminant: Option<DefId>,
    pub is_default: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariantShape {
    Unit,
    Tuple,
    Named,
}

#[derive(Clone)]
pub struct Type {
    pub kind: TypeKind,
    pub site: Site,
}

impl Type {
    pub fn new(kind: TypeKind, site: impl Into<Site>) -> Self {
        let site = site.into();
        Self { kind, site }
    }

    /// The types directly inside this one.
    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            TypeKind::Tuple(fields) => fields.iter().collect(),
            TypeKind::Array(element, len) => vec![element, len],
            TypeKind::Slice(inner) | TypeKind::Ref(_, inner) => vec![inner],
            TypeKind::FnPtr(signature) => signature.iter().collect(),
            TypeKind::Dyn(traits) => {
                let named = traits.iter().map(|path| path.last());
                let types =
                    named.flat_map(|it| it.args.iter().chain(it.bindings.iter().map(|it| &it.1)));
                types.collect()
            }
            TypeKind::Path(path) => {
                let (qualified, owner) = match &path.root {
                    Root::Type(ty, owner) => (Some(ty), owner.as_ref()),
                    _ => (None, None),
                };
                let segments = owner.into_iter().chain([path]).flat_map(|it| &it.segments);
                segments.flat_map(|it| &it.args).chain(qualified).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// A type, or a constant where a type's argument can be one.
#[derive(Clone)]
pub enum TypeKind {
    Path(Rc<Path>),
    Prim(Prim),
    Tuple(Vec<Type>),
    Array(Box<Type>, Box<Type>),
    Slice(Box<Type>),
    Ref(bool, Box<Type>),
    /// The tuple of its inputs, and its output.
    FnPtr(Box<[Type; 2]>),
    /// `dyn`, with its traits.
    Dyn(Vec<Rc<Path>>),
    Never,
    Infer,
    /// `impl Trait` in a return type.
    Opaque(DefId),
    Number(i128),
    /// Any other constant expression, as an anonymous constant item.
    Const(DefId),
    Error,
}

pub struct Path {
    pub scope: ScopeId,
    pub root: Root,
    pub segments: Vec<Segment>,
}

pub enum Root {
    Relative,
    /// A leading `::`.
    Global,
    /// An item of the library that sugar stands for, whatever the user has in scope.
    Library,
    /// `<Type>::` or `<Type as Trait>::`.
    Type(Type, Option<Rc<Path>>),
}

pub struct Segment {
    pub ident: Ident,
    pub name: Name,
    /// The block that it stands in, which decides the traits in scope.
    pub scope: ScopeId,
    pub args: Vec<Type>,
    /// `Item = T` and its kin.
    pub bindings: Vec<(Name, Type)>,
}

impl Path {
    pub fn last(&self) -> &Segment {
        self.segments.last().expect("a path has a segment")
    }

    pub fn site(&self) -> Site {
        Site::from(self.segments[0].ident.span()).to(self.last().ident.span())
    }
}

pub struct Body {
    pub params: Vec<Pat>,
    pub value: Expr,
    pub vars: IdMap<VarId, Var>,
    pub nodes: usize,
    /// What each loop's `#[unroll]` asks for, and where that attribute stands.
    pub unrolled: BTreeMap<LabelId, (ir::Unroll, Site)>,
    /// The blocks that are written `const { … }`.
    pub const_blocks: BTreeSet<NodeId>,
}

pub struct Var {
    pub name: Name,
    pub mutable: bool,
}

impl Var {
    pub fn new(name: impl Into<Name>, mutable: bool) -> Self {
        Self {
            name: name.into(),
            mutable,
        }
    }
}

pub struct Expr {
    pub id: NodeId,
    pub kind: ExprKind,
    pub site: Site,
}

pub enum ExprKind {
    Lit(Lit),
    Var(VarId),
    Path(Rc<Path>),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Type),
    Struct(Rc<Path>, Vec<(Name, Expr)>, Option<Box<Expr>>),
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Deref(Box<Expr>),
    Ref(bool, Box<Expr>),
    /// `-` or `!`.
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Compare(CompareOp, Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),
    AssignOp(BinaryOp, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Type),
    Call(Box<Expr>, Vec<Expr>),
    Method(Box<Expr>, Segment, Vec<Expr>),
    Closure(Rc<Closure>),
    Block(Vec<Stmt>, Option<Box<Expr>>),
    Labelled(LabelId, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    /// `let` in a condition.
    Let(Pat, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    Loop(LabelId, Box<Expr>),
    While(LabelId, Box<Expr>, Box<Expr>),
    For(LabelId, Pat, Box<Expr>, Box<Expr>),
    Break(LabelId, Option<Box<Expr>>),
    Continue(LabelId),
    Return(Option<Box<Expr>>),
    Try(Box<Expr>),
    Panic(Format),
    Print(Format),
    Error,
}

pub enum Lit {
    Bool(bool),
    /// Also a `char`. A `u128` of 2^127 or more wraps to a negative value.
    Int(i128, Option<Prim>),
    /// The digits, which are rounded only once the type is known.
    Float(String, Option<Prim>),
    Str(Rc<str>),
    Bytes(Vec<u8>),
}

pub struct Closure {
    pub params: Vec<(Pat, Option<Type>)>,
    pub output: Option<Type>,
    pub body: Expr,
    pub is_move: bool,
    /// The outer variables that the body mentions.
    pub captures: Vec<VarId>,
}

pub enum Stmt {
    Let(Box<Let>),
    Expr(Expr),
}

pub struct Let {
    pub pat: Pat,
    pub ty: Option<Type>,
    pub init: Option<Box<Expr>>,
    pub otherwise: Option<Box<Expr>>,
}

impl Stmt {
    /// `let pat = init;`
    pub fn bind(pat: Pat, init: Box<Expr>) -> Self {
        Self::Let(Box::new(Let {
            pat,
            ty: None,
            init: Some(init),
            otherwise: None,
        }))
    }
}

pub struct Arm {
    pub pat: Pat,
    pub guard: Option<Expr>,
    pub body: Expr,
}

/// The arguments of `panic!` or `println!`.
pub struct Format {
    pub pieces: Vec<FormatPiece>,
    pub args: Vec<Expr>,
}

pub enum FormatPiece {
    Text(String),
    Arg(usize, ir::Format),
}

pub struct Pat {
    pub id: NodeId,
    pub kind: PatKind,
    pub site: Site,
}

pub enum PatKind {
    Wild,
    Bind {
        var: VarId,
        /// `ref` or `ref mut`.
        by_ref: Option<bool>,
        inner: Option<Box<Pat>>,
    },
    /// A literal, a constant or a variant without fields.
    Value(Box<Expr>),
    Range {
        low: Option<Box<Expr>>,
        high: Option<Box<Expr>>,
        inclusive: bool,
    },
    Tuple(Sequence),
    TupleStruct(Rc<Path>, Sequence),
    Struct(Rc<Path>, Vec<(Name, Pat)>),
    Slice(Sequence),
    Ref(bool, Box<Pat>),
    Or(Vec<Pat>),
}

/// Patterns matched by position, perhaps with a `..` among them.
#[derive(Default)]
pub struct Sequence {
    pub before: Vec<Pat>,
    /// The `..`, as a wildcard or as the binding of `name @ ..`.
    pub rest: Option<Box<Pat>>,
    pub after: Vec<Pat>,
}

impl Sequence {
    /// Adds a pattern other than the `..`.
    pub fn push(&mut self, pat: Pat) {
        match self.rest {
            None => self.before.push(pat),
            Some(_) => self.after.push(pat),
        }
    }

    /// Each pattern with its position among `len` fields.
    pub fn positions(&self, len: usize) -> impl Iterator<Item = (usize, &Pat)> {
        let after = (len.saturating_sub(self.after.len())..).zip(&self.after);
        self.before.iter().enumerate().chain(after)
    }

    /// The fewest fields that it matches.
    pub fn min_len(&self) -> usize {
        self.before.len() + self.after.len()
    }
}

impl Expr {
    /// This expression and all those inside it, apart from those in patterns and types.
    pub fn descendants(&self) -> Vec<&Self> {
        let mut all = vec![self];
        let mut next = 0;
        while let Some(expr) = all.get(next) {
            all.extend(expr.children());
            next += 1;
        }
        all
    }

    /// The expressions directly inside this one, apart from those in patterns and types.
    pub fn children(&self) -> Vec<&Self> {
        use ExprKind::*;
        match &self.kind {
            Lit(_) | Var(_) | Path(_) | Continue(_) | Error => Vec::new(),
            Tuple(all) | Array(all) => all.iter().collect(),
            Panic(format) | Print(format) => format.args.iter().collect(),
            Break(_, value) | Return(value) => value.as_deref().into_iter().collect(),
            Repeat(a, _)
            | Field(a, _)
            | Deref(a)
            | Ref(_, a)
            | Unary(_, a)
            | Cast(a, _)
            | Labelled(_, a)
            | Let(_, a)
            | Loop(_, a)
            | Try(a) => vec![a],
            Index(a, b)
            | Binary(_, a, b)
            | Compare(_, a, b)
            | And(a, b)
            | Or(a, b)
            | Assign(a, b)
            | AssignOp(_, a, b)
            | While(_, a, b)
            | For(_, _, a, b) => vec![a, b],
            Struct(_, fields, rest) => fields
                .iter()
                .map(|(_, value)| value)
                .chain(rest.as_deref())
                .collect(),
            Call(first, args) | Method(first, _, args) => {
                [&**first].into_iter().chain(args).collect()
            }
            Closure(closure) => vec![&closure.body],
            If(test, then, otherwise) => [&**test, then]
                .into_iter()
                .chain(otherwise.as_deref())
                .collect(),
            Match(value, arms) => {
                let arms = arms
                    .iter()
                    .flat_map(|arm| arm.guard.iter().chain([&arm.body]));
                [&**value].into_iter().chain(arms).collect()
            }
            Block(stmts, tail) => {
                let stmts = stmts.iter().flat_map(|stmt| match stmt {
                    Stmt::Let(it) => [it.init.as_deref(), it.otherwise.as_deref()],
                    Stmt::Expr(expr) => [Some(expr), None],
                });
                stmts.flatten().chain(tail.as_deref()).collect()
            }
        }
    }
}

impl Pat {
    /// The patterns directly inside this one.
    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            PatKind::Wild | PatKind::Value(_) | PatKind::Range { .. } => Vec::new(),
            PatKind::Bind { inner, .. } => inner.as_deref().into_iter().collect(),
            PatKind::Tuple(items) | PatKind::TupleStruct(_, items) | PatKind::Slice(items) => {
                let before = items.before.iter();
                before
                    .chain(items.rest.as_deref())
                    .chain(&items.after)
                    .collect()
            }
            PatKind::Struct(_, fields) => fields.iter().map(|(_, pat)| pat).collect(),
            PatKind::Ref(_, inner) => vec![inner],
            PatKind::Or(cases) => cases.iter().collect(),
        }
    }

    /// The variables that it binds, each once.
    pub fn vars(&self) -> Vec<VarId> {
        let mut vars: Vec<_> = self.children().into_iter().flat_map(Self::vars).collect();
        if let PatKind::Bind { var, .. } = self.kind {
            vars.push(var);
        }
        vars.sort();
        vars.dedup();
        vars
    }
}
