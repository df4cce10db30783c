//! Built-in rules, in place of the hundreds of `impl`s that std has for primitive types.
//!
//! They cover the operators (`u8: Add<&u8>`), the classes of numbers (`f32: Float`), lossless
//! conversions (`u32: From<u8>`), and `Fn` for closures, functions and constructors.

use sarek_core::ir::{BinaryOp, Scalar, UnaryOp};

use super::select::SelectError;
use crate::ids::DefId;
use crate::syntax::{Builtin, Class, Prim};
use crate::typeck::{Head, Predicate, Solver, Ty, VarKind};

impl Class {
    fn contains(self, prim: Prim) -> bool {
        let scalar = prim.scalar();
        match self {
            Self::Primitive => true,
            Self::Number => prim.is_int() || prim.is_float(),
            Self::Integer => prim.is_int(),
            Self::Signed => scalar.is_signed(),
            Self::Unsigned => prim.is_int() && !scalar.is_signed(),
            Self::Float => scalar.is_float(),
        }
    }
}

/// Whether std has `impl From<from> for to`, for two different types.
fn widens(from: Prim, to: Prim) -> bool {
    let narrow = from.scalar();
    let wide = to.scalar();
    let keeps_sign = wide.is_signed() || !narrow.is_signed();
    match (from, to) {
        (Prim::Usize | Prim::Isize, _) => false,
        (_, Prim::Char) => narrow == Scalar::U8,
        (Prim::Char, _) => matches!(to, Prim::Scalar(Scalar::U32 | Scalar::U64) | Prim::U128),
        _ if narrow == Scalar::Bool => wide != Scalar::Bool,
        (_, Prim::Usize) => matches!(narrow, Scalar::U8 | Scalar::U16),
        (_, Prim::Isize) => matches!(narrow, Scalar::U8 | Scalar::I8 | Scalar::I16),
        _ => from.bits() < to.bits() && (wide.is_float() || narrow.is_int() && keeps_sign),
    }
}

impl Solver<'_> {
    /// The primitive types that `ty` is or may become.
    fn possible_prims(&self, ty: &Ty) -> Vec<Prim> {
        let class = match self.var_kind(ty) {
            None => return self.shallow(ty).prim().into_iter().collect(),
            Some(VarKind::Any) => Class::Primitive,
            Some(VarKind::Int) => Class::Integer,
            Some(VarKind::Float) => Class::Float,
        };
        Prim::all().filter(|prim| class.contains(*prim)).collect()
    }

    /// Whether `ty` is certain to be a primitive type.
    pub fn is_primitive(&mut self, ty: &Ty) -> bool {
        match self.shallow(ty).head {
            Head::Prim(_) => true,
            Head::Var(_) => self.var_kind(ty) != Some(VarKind::Any),
            Head::Param(_) | Head::Projection(_) | Head::Opaque(_) => {
                let bounds = self.bounds_on(ty);
                bounds.iter().any(|bound| {
                    matches!(self.tcx.def(bound.item).builtin, Some(Builtin::Class(_)))
                })
            }
            _ => false,
        }
    }

    /// Whether `ty` is certain to be in a class of primitive types.
    pub fn is_in_class(&mut self, ty: &Ty, class: Class) -> bool {
        let possible = self.possible_prims(ty);
        let bounds = self.bounds_on(ty);
        let is_class =
            |bound: &Predicate| self.tcx.def(bound.item).builtin == Some(Builtin::Class(class));
        bounds.iter().any(is_class)
            || !possible.is_empty() && possible.iter().all(|prim| class.contains(*prim))
    }

    /// An operand without its reference, since std's operators take `&T` as they take `T`.
    pub fn operand(&self, ty: &Ty) -> Ty {
        let ty = self.shallow(ty);
        if ty.is_ref() {
            self.shallow(ty.inner())
        } else {
            ty
        }
    }

    /// Whether a binary or assigning `operator` on these operands is the primitive operation. If so,
    /// their types are made to agree as it needs.
    pub fn is_primitive_operation(&mut self, operator: Builtin, left: &Ty, right: &Ty) -> bool {
        let left = self.operand(left);
        let right = self.operand(right);
        if !self.is_primitive(&left) || !self.is_primitive(&right) {
            return false;
        }
        if !operator.is_shift() {
            return self.unify(&left, &right);
        }
        if !self.in_library {
            self.infer_right_operand(operator, &left, &right);
        }
        // Only a bound of the user's lets a generic number be the count.
        self.in_library || !right.is_abstract()
    }

    /// The number traits give each operator of a generic number one right operand: `u32` for a shift,
    /// and otherwise `Self`. rustc infers that type, unless a bound of the user's offers another.
    fn infer_right_operand(&mut self, operator: Builtin, left: &Ty, right: &Ty) {
        if !left.is_abstract() || self.var_kind(right).is_none() || !self.is_primitive(left) {
            return;
        }
        let usual = if operator.is_shift() {
            Ty::scalar(Scalar::U32)
        } else {
            left.clone()
        };
        let bounds = self.bounds_on(left);
        let offers_another = |bound: &Predicate| {
            self.tcx.def(bound.item).builtin == Some(operator) && bound.args[1] != usual
        };
        if !bounds.iter().any(offers_another) {
            self.unify(right, &usual);
        }
    }

    /// `Ok(false)` leaves the question to the `impl`s.
    pub(super) fn builtin_holds(
        &mut self,
        def: DefId,
        builtin: Builtin,
        args: &[Ty],
    ) -> Result<bool, SelectError> {
        let subject = self.shallow(&args[0]);
        let is_open =
            |solver: &Self, ty| solver.var_kind(&solver.operand(ty)) == Some(VarKind::Any);
        match builtin {
            Builtin::Marker => self.marker_holds(def, &subject),
            Builtin::Class(Class::Number | Class::Float) if self.tcx.is_half_type(&subject) => {
                Ok(false)
            }
            Builtin::Class(class) => {
                let possible = self.possible_prims(&subject);
                match possible
                    .iter()
                    .filter(|prim| class.contains(**prim))
                    .count()
                {
                    0 => Err(SelectError::NoSolution),
                    count if count == possible.len() => Ok(true),
                    _ => Err(SelectError::Ambiguous),
                }
            }
            Builtin::Widens | Builtin::Narrows => {
                let holds = |from: Prim, to: Prim| match builtin {
                    Builtin::Widens => widens(from, to),
                    _ => from.is_int() && to.is_int() && from != to && !widens(from, to),
                };
                let from = self.possible_prims(&args[1]);
                let to = self.possible_prims(&subject);
                match from
                    .iter()
                    .any(|from| to.iter().any(|to| holds(*from, *to)))
                {
                    false => Err(SelectError::NoSolution),
                    true if from.len() * to.len() == 1 => Ok(true),
                    true => Err(SelectError::Ambiguous),
                }
            }
            Builtin::Unary(_) if is_open(self, &subject) => Err(SelectError::Ambiguous),
            Builtin::Unary(_) => {
                Ok(self.is_primitive(&self.operand(&subject))
                    && self.has_operator(builtin, &subject))
            }
            Builtin::Binary(_) | Builtin::Assign(_) => {
                if self.var_kind(&args[1]) == Some(VarKind::Any) {
                    self.infer_right_operand(builtin, &subject, &args[1]);
                }
                if is_open(self, &subject)
                    || self.is_primitive(&self.operand(&subject)) && is_open(self, &args[1])
                {
                    return Err(SelectError::Ambiguous);
                }
                let assigns_to_ref = subject.is_ref() && matches!(builtin, Builtin::Assign(_));
                Ok(!assigns_to_ref
                    && self.has_operator(builtin, &subject)
                    && self.has_operator(builtin, &args[1])
                    && self.is_primitive_operation(builtin, &subject, &args[1]))
            }
            Builtin::Call => match self.call_signature(&subject) {
                Some((inputs, _)) => Ok(self.unify(&inputs, &args[1])),
                None => Ok(false),
            },
            Builtin::Derivable => self.derivable_holds(def, args),
        }
    }

    /// Whether std has this operator for a primitive operand, which may be behind a reference.
    fn has_operator(&mut self, operator: Builtin, operand: &Ty) -> bool {
        use BinaryOp::{And, Or, Shl, Shr, Xor};
        let ty = self.operand(operand);
        let is_generic = ty.is_abstract();
        if self.in_library {
            return true;
        } else if self.shallow(operand).head == Head::Ref(true)
            || is_generic && self.shallow(operand).is_ref()
        {
            return false;
        }
        match operator {
            Builtin::Unary(UnaryOp::Neg) if is_generic => self.is_in_class(&ty, Class::Float),
            Builtin::Unary(UnaryOp::Neg) => {
                let is_signed = |prim: &Prim| prim.scalar().is_signed() || prim.scalar().is_float();
                self.possible_prims(&ty).iter().any(is_signed)
            }
            Builtin::Unary(_)
            | Builtin::Binary(And | Or | Xor)
            | Builtin::Assign(And | Or | Xor) => {
                ty == Ty::BOOL || self.is_in_class(&ty, Class::Integer)
            }
            Builtin::Binary(Shl | Shr) | Builtin::Assign(Shl | Shr) => {
                self.is_in_class(&ty, Class::Integer)
            }
            _ => ty != Ty::BOOL && ty.prim() != Some(Prim::Char),
        }
    }

    /// An associated type of a trait that holds by rule.
    pub(super) fn builtin_type(&mut self, builtin: Builtin, name: &str, args: &[Ty]) -> Ty {
        let subject = self.operand(&args[0]);
        match (builtin, subject.prim()) {
            (Builtin::Call, _) => self
                .call_signature(&subject)
                .map_or(Ty::ERROR, |(_, output)| output),
            (Builtin::Class(_), Some(prim)) => {
                let class = if name == "Signed" {
                    Class::Signed
                } else {
                    Class::Unsigned
                };
                let is_pointer_sized = |prim| matches!(prim, Prim::Usize | Prim::Isize);
                let same_size = |other: &Prim| {
                    other.bits() == prim.bits()
                        && is_pointer_sized(*other) == is_pointer_sized(prim)
                };
                let twin = Prim::all()
                    .filter(same_size)
                    .find(|other| class.contains(*other));
                twin.map_or(Ty::ERROR, |twin| Ty::leaf(Head::Prim(twin)))
            }
            _ => subject,
        }
    }

    /// Whether `ty` may hold a closure. The solver does not tell `Fn` from `FnMut` and `FnOnce`, nor
    /// which closures are `Copy`.
    pub fn may_be_callable(&self, ty: &Ty) -> bool {
        let is_call = |bound: &Predicate| self.tcx.def(bound.item).builtin == Some(Builtin::Call);
        ty.mentions(&|head| match head {
            Head::Closure(..) | Head::Opaque(_) => true,
            Head::Dyn(def, _) => self.tcx.def(def).builtin == Some(Builtin::Call),
            _ => self
                .param_env
                .iter()
                .any(|bound| is_call(bound) && bound.args[0].head == head),
        })
    }

    /// Whether `ty` holds a generic number. The library gives those some traits that std gives only
    /// each primitive type, such as `TryFrom<u8>`.
    pub fn has_generic_number(&mut self, ty: &Ty) -> bool {
        ty.is_abstract() && self.is_primitive(ty)
            || ty.args().iter().any(|arg| self.has_generic_number(arg))
    }

    /// The tuple of inputs and the output of a closure, a function, a pointer to one, or a constructor.
    pub fn call_signature(&mut self, callee: &Ty) -> Option<(Ty, Ty)> {
        let args = callee.args();
        let (inputs, output) = match (callee.head, args) {
            (Head::Closure(..) | Head::FnPtr, [.., inputs, output]) => {
                return Some((inputs.clone(), output.clone()));
            }
            (Head::FnDef(def), _) => {
                let signature = self.tcx.signature(def);
                (signature.inputs.clone(), signature.output.clone())
            }
            (Head::Ctor(def, variant), _) => (
                self.tcx.fields(def)[variant as usize].clone(),
                self.tcx.type_of(def),
            ),
            _ => return None,
        };
        Some((
            self.instantiate(&Ty::new(Head::Tuple, inputs), args),
            self.instantiate(&output, args),
        ))
    }
}
