//! Lowers closures: what one captures, and a call of it.

use sarek_core::ir::Label;

use super::value::{Node, Place, Purity, Value};
use super::{Flow, Lower, Stop};
use crate::ast::{Closure, Expr, ExprKind, NodeId, VarId};
use crate::infer::{Part, Step, Typed};
use crate::resolve::DefId;
use crate::types::{Head, Ty};

impl Lower<'_> {
    /// A closure's value: what it captures.
    pub(super) fn capture(&mut self, node: NodeId, closure: &Closure) -> Flow<Value> {
        let typed = self.frame().typed.clone();
        let captured = closure.captures.iter().map(|var| {
            let place = self.frame().vars.get(var).cloned().ok_or(Stop)?;
            if closure.is_move {
                return self.read(&place);
            }
            let paths = paths(&typed.uses[&node], *var);
            let place = self.pinned(place, &paths);
            // The closure may outlive a variable that it only looks through.
            match only_looks_through(&paths) {
                true => self.read(&place),
                false => Ok(place.pointer()),
            }
        });
        Ok(Value::fields(captured.collect::<Flow<Vec<_>>>()?))
    }

    /// The place, with each reference that `paths` only pass through fixed at what it is now.
    ///
    /// Rust's closure borrows what such a reference leads to, and not the reference, which may
    /// then be pointed elsewhere while the closure lives.
    fn pinned(&mut self, mut place: Place, paths: &[&[Step]]) -> Place {
        if paths.is_empty() || paths.iter().any(|path| path.is_empty()) {
            return place;
        }
        let after = |step| -> Vec<_> {
            paths
                .iter()
                .filter_map(|path| path.strip_prefix(&[step]))
                .collect()
        };
        for target in &mut place.targets {
            target.node = match target.node.node() {
                Node::Pointer(_) | Node::Slot(_) => {
                    let pointee = self.pointee(&target.node);
                    self.pinned(pointee, &after(Step::Deref)).pointer()
                }
                Node::Fields(fields) if target.node.has_pointers() => {
                    let fields = fields.iter().enumerate().map(|(at, field)| {
                        let field = self.pinned(field.clone().place(), &after(Step::Field(at)));
                        field.targets[0].node.clone()
                    });
                    Value::fields(fields.collect::<Vec<_>>())
                }
                _ => continue,
            };
        }
        place
    }

    pub(super) fn call_closure(
        &mut self,
        ty: &Ty,
        (def, node): (DefId, NodeId),
        callee: &Place,
        args: Vec<Value>,
        none: Option<Label>,
    ) -> Flow<Value> {
        let [generics @ .., _, output] = ty.args() else {
            return Err(Stop);
        };
        let mut frame = self.frame_for(def, generics.to_vec())?;
        let closure = frame.typed.closures[&node].clone();
        frame.borrowed = Some(if closure.is_move {
            Vec::new()
        } else {
            closure.captures.clone()
        });
        for (at, var) in closure.captures.iter().enumerate() {
            let mut place = callee.field(at);
            let is_fixed = place
                .targets
                .iter()
                .any(|target| target.node.purity() != Purity::Stored);
            if !closure.is_move {
                if !only_looks_through(&paths(&frame.typed.uses[&node], *var)) {
                    place = self.deref(&place);
                }
            } else if is_fixed && frame.typed.body().vars[*var].mutable {
                // A closure that is called once may change what it owns without being `mut`.
                let (value, ty) = (
                    self.read(&place)?,
                    self.normal(frame.typed.vars[*var].subst(generics)),
                );
                place = self.stored(&ty, None, &value)?;
            }
            frame.vars.insert(*var, place);
        }
        self.inline(
            frame,
            (closure.params.iter().map(|(pat, _)| pat), &closure.body),
            args,
            output.clone(),
            none,
        )
    }

    /// A closure without `move` takes a variable by value if it consumes it, and here it always
    /// borrows. The two differ only if the variable is assigned again, so that is refused.
    pub(super) fn refuse_moved_capture(&mut self, used: &Expr) -> Flow<()> {
        let mut root = used;
        while let (ExprKind::Field(base, _), []) = (&root.kind, &self.node(root.id).adjustments[..])
        {
            root = base;
        }
        let (frame, ExprKind::Var(var)) = (self.frame(), &root.kind) else {
            return Ok(());
        };
        let is_borrowed = frame
            .borrowed
            .as_ref()
            .is_some_and(|vars| vars.contains(var));
        if !is_borrowed
            || !frame.typed.body().vars[*var].reassigned
            || !self.node(root.id).adjustments.is_empty()
        {
            return Ok(());
        }
        let may_not_copy = |head| {
            head == Head::Ref(true)
                || matches!(head, Head::Adt(def) if !self.program.derives(def, "Copy"))
        };
        if frame.typed.nodes[used.id]
            .ty
            .subst(&frame.args)
            .mentions(&may_not_copy)
        {
            self.at(used.site);
            return self.error("Sarek cannot tell whether the closure takes this variable or borrows it; write `move`, or derive `Copy` below `#[device]`");
        }
        Ok(())
    }
}

/// The way from `var` to each of its parts among `uses`.
fn paths(uses: &[Part], var: VarId) -> Vec<&[Step]> {
    let own = uses.iter().filter(|part| part.var == var);
    own.map(|part| &part.steps[..]).collect()
}

fn only_looks_through(paths: &[&[Step]]) -> bool {
    !paths.is_empty() && paths.iter().all(|path| path.contains(&Step::Deref))
}

/// Whether a closure holds a copy of a variable, and not a reference to it.
pub(super) fn holds_copy(typed: &Typed, node: NodeId, var: VarId) -> bool {
    typed.closures[&node].is_move || only_looks_through(&paths(&typed.uses[&node], var))
}
