//! Walks an item in the order in which its names come into scope. On the way it removes what `cfg`
//! rules out, expands calls in expressions, patterns and types, and resolves variables and labels.

use proc_macro2::Ident;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Pat};

use super::Expander;

/// A macro that is called for a value may end in a semicolon, which rustc ignores.
fn value(input: ParseStream) -> syn::Result<Expr> {
    let value = input.parse()?;
    input.parse::<Option<syn::Token![;]>>()?;
    Ok(value)
}

impl Expander<'_> {
    /// Visits a pattern, whose variables join the present scope.
    pub(super) fn pattern(&mut self, pat: &mut Pat, is_refutable: bool) {
        self.patterns(is_refutable, |expander| expander.visit_pat_mut(pat));
    }

    /// Runs `visit` on patterns that must not bind one name twice.
    fn patterns(&mut self, is_refutable: bool, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.pattern, (self.scopes.len(), is_refutable));
        visit(self);
        self.pattern = outer;
    }

    /// `sigil` is `'` for a label.
    fn declare(&mut self, ident: &mut Ident, sigil: &str, start: usize) {
        let (_, context) = self.handles.read(ident);
        let name = format!("{sigil}{}", self.handles.name(ident));
        let class = self.scopes.declare(name.into(), context, start);
        self.handles.bind(ident, class);
    }

    fn resolve(&mut self, ident: &mut Ident, sigil: &str) {
        let (_, context) = self.handles.read(ident);
        let name = format!("{sigil}{}", self.handles.name(ident));
        if let Some(class) = self.scopes.resolve(&name, context) {
            self.handles.bind(ident, class);
        }
    }

    fn jump(&mut self, label: &mut Option<syn::Lifetime>) {
        label
            .iter_mut()
            .for_each(|label| self.resolve(&mut label.ident, "'"));
    }

    fn operands(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Array(syn::ExprArray { elems: list, .. })
            | Expr::Tuple(syn::ExprTuple { elems: list, .. })
            | Expr::Call(syn::ExprCall { args: list, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args: list, .. }) => self.retain(list),
            Expr::Struct(it) => self.retain(&mut it.fields),
            Expr::Closure(it) => self.retain(&mut it.inputs),
            Expr::Match(it) => it.arms.retain_mut(|arm| self.is_enabled(arm)),
            Expr::Break(it) => self.jump(&mut it.label),
            Expr::Continue(it) => self.jump(&mut it.label),
            Expr::Path(it) if it.qself.is_none() && it.path.get_ident().is_some() => {
                self.resolve(&mut it.path.segments[0].ident, "");
            }
            _ => {}
        }
        match expr {
            Expr::Block(_)
            | Expr::Closure(_)
            | Expr::ForLoop(_)
            | Expr::Loop(_)
            | Expr::While(_) => {
                self.scoped(|expander| visit_mut::visit_expr_mut(expander, expr));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

impl VisitMut for Expander<'_> {
    /// Leaves a `cfg` that does not hold where no node can be removed, for the parser to refuse.
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<syn::Attribute>) {
        self.configure(attrs);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        self.unexpanded(call);
    }

    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        self.for_host(self.is_left_to_host(item), |expander| {
            expander.scoped(|expander| visit_mut::visit_item_mut(expander, item));
        });
    }

    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        module
            .content
            .iter_mut()
            .for_each(|(_, items)| self.items(items, false));
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        let mut members = std::mem::take(&mut item.items);
        visit_mut::visit_item_impl_mut(self, item);
        self.members(&mut members, item.trait_.is_none());
        item.items = members;
    }

    fn visit_item_trait_mut(&mut self, item: &mut syn::ItemTrait) {
        let mut members = std::mem::take(&mut item.items);
        visit_mut::visit_item_trait_mut(self, item);
        self.members(&mut members, true);
        item.items = members;
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        self.retain(&mut item.variants);
        visit_mut::visit_item_enum_mut(self, item);
    }

    fn visit_fields_named_mut(&mut self, fields: &mut syn::FieldsNamed) {
        self.retain(&mut fields.named);
        visit_mut::visit_fields_named_mut(self, fields);
    }

    fn visit_fields_unnamed_mut(&mut self, fields: &mut syn::FieldsUnnamed) {
        self.retain(&mut fields.unnamed);
        visit_mut::visit_fields_unnamed_mut(self, fields);
    }

    fn visit_generics_mut(&mut self, generics: &mut syn::Generics) {
        self.retain(&mut generics.params);
        visit_mut::visit_generics_mut(self, generics);
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        self.retain(&mut signature.inputs);
        self.patterns(false, |expander| {
            visit_mut::visit_signature_mut(expander, signature)
        });
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.block(block);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local
            .init
            .iter_mut()
            .for_each(|init| self.visit_local_init_mut(init));
        let is_refutable = local.init.as_ref().is_some_and(|it| it.diverge.is_some());
        self.pattern(&mut local.pat, is_refutable);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        // syn's printer adds the parentheses that the tree needs.
        while let Expr::Group(group) = expr
            && group.attrs.is_empty()
        {
            *expr = std::mem::replace(&mut group.expr, Expr::PLACEHOLDER);
        }
        if let Expr::Macro(call) = expr
            && let Some(written) = self.expand(&call.mac, true, value, Self::visit_expr_mut)
        {
            *expr = written;
        } else {
            self.operands(expr);
        }
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut syn::ExprClosure) {
        self.patterns(false, |expander| {
            visit_mut::visit_expr_closure_mut(expander, closure)
        });
    }

    fn visit_expr_for_loop_mut(&mut self, it: &mut syn::ExprForLoop) {
        self.configure(&mut it.attrs);
        self.visit_expr_mut(&mut it.expr);
        it.label
            .iter_mut()
            .for_each(|label| self.visit_label_mut(label));
        self.pattern(&mut it.pat, false);
        self.block(&mut it.body);
    }

    fn visit_expr_if_mut(&mut self, it: &mut syn::ExprIf) {
        self.scoped(|expander| {
            expander.visit_expr_mut(&mut it.cond);
            expander.block(&mut it.then_branch);
        });
        it.else_branch
            .iter_mut()
            .for_each(|(_, rest)| self.visit_expr_mut(rest));
    }

    fn visit_expr_let_mut(&mut self, it: &mut syn::ExprLet) {
        self.visit_expr_mut(&mut it.expr);
        self.pattern(&mut it.pat, true);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|expander| {
            expander.pattern(&mut arm.pat, true);
            expander.visit_expr_mut(&mut arm.body);
        });
        arm.comma.get_or_insert_default();
    }

    /// rustc warns of a label that shadows another, so none of a macro's does.
    fn visit_label_mut(&mut self, label: &mut syn::Label) {
        self.declare(&mut label.name.ident, "'", 0);
    }

    /// Writes `Point { x }` out, since the variable may be renamed and the field is not.
    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        self.visit_expr_mut(&mut field.expr);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token.get_or_insert_default();
        self.visit_pat_mut(&mut field.pat);
    }

    fn visit_pat_mut(&mut self, pat: &mut Pat) {
        match pat {
            Pat::Macro(call) => {
                let parse = Pat::parse_multi_with_leading_vert;
                if let Some(written) = self.expand(&call.mac, true, parse, Self::visit_pat_mut) {
                    // `(..)` would be a tuple.
                    *pat = match written {
                        Pat::Rest(_) => written,
                        _ => Pat::Paren(syn::PatParen {
                            attrs: Vec::new(),
                            paren_token: Default::default(),
                            pat: Box::new(written),
                        }),
                    };
                    return;
                }
            }
            Pat::Struct(it) => self.retain(&mut it.fields),
            Pat::Ident(it) => {
                let (start, is_refutable) = self.pattern;
                // As in the parser, which has rustc confirm this.
                let is_plain =
                    it.by_ref.is_none() && it.mutability.is_none() && it.subpat.is_none();
                if is_refutable
                    && is_plain
                    && self.handles.name(&it.ident).starts_with(char::is_uppercase)
                {
                    return;
                }
                self.declare(&mut it.ident, "", start);
            }
            _ => {}
        }
        visit_mut::visit_pat_mut(self, pat);
    }

    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        if let syn::Type::Macro(call) = ty
            && let Some(written) =
                self.expand(&call.mac, true, syn::Type::parse, Self::visit_type_mut)
        {
            *ty = written;
        } else {
            visit_mut::visit_type_mut(self, ty);
        }
    }
}
