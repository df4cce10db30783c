//! Prints matrices as `wmma` fragments. A fragment is several registers in each thread, and PTX
//! does not say which entries those hold.

use std::fmt::{self, Write};

use super::module::{Emitter, put};
use crate::collections::{CollectVec, MapEach};
use crate::ir::{Address, Entry, MatrixType, Op, Operand, Order, Role, Scalar, StmtKind};

/// How many registers a fragment has in each thread.
pub(super) fn fragment_len(ty: MatrixType) -> u32 {
    match ty.entry {
        // Volta gives each entry to several threads.
        Entry::F16 => 8,
        entry => ty.extent().iter().product::<u32>() * entry.scalar().size() / (32 * 4),
    }
}

/// The registers of the fragment that has this name.
pub(super) fn fragment(name: &str, ty: MatrixType) -> Vec<String> {
    (0..fragment_len(ty))
        .map(|at| format!("{name}${at}"))
        .collect_vec()
}

fn entry(entry: Entry) -> &'static str {
    match entry {
        Entry::I8 => "s8",
        Entry::I32 | Entry::U32 => "s32",
        other => other.name(),
    }
}

fn layout(order: Order) -> &'static str {
    match order {
        Order::RowMajor => "row",
        Order::ColumnMajor => "col",
    }
}

fn shape(ty: MatrixType) -> String {
    let [m, n, k] = ty.shape;
    format!("m{m}n{n}k{k}")
}

impl Emitter<'_> {
    fn parts(&self, ty: MatrixType, matrix: impl Into<Operand>) -> Vec<String> {
        fragment(&self.operand(matrix.into()), ty)
    }

    fn braced(&self, ty: MatrixType, matrix: impl Into<Operand>) -> String {
        format!("{{{}}}", self.parts(ty, matrix).join(", "))
    }

    /// A statement that has or moves a matrix of this type.
    pub fn matrix(&mut self, ty: MatrixType, stmt: &StmtKind) -> fmt::Result {
        match *stmt {
            StmtKind::Let(value, Op::MatrixFill(_, each)) => {
                // Narrow entries are packed, so a product repeats one through the word.
                let each = self.operand(each);
                match ty.entry.scalar().size() {
                    1 => put!(
                        self,
                        "and.b32 %at32, {each}, 0xff;\n    mul.lo.u32 %at32, %at32, 0x01010101;"
                    )?,
                    2 => put!(self, "mul.lo.u32 %at32, {each}, 0x00010001;")?,
                    _ => put!(self, "mov.b32 %at32, {each};")?,
                }
                self.moves(&self.parts(ty, value), std::iter::repeat("%at32".into()))
            }
            StmtKind::Let(value, Op::MatrixLoad(_, order, at, stride)) => {
                let (suffix, place) = self.access(ty, order, &at)?;
                let (role, to, stride) = (
                    ty.role.name(),
                    self.braced(ty, value),
                    self.stride(ty, &at, stride),
                );
                put!(self, "wmma.load.{role}.{suffix} {to}, {place}, {stride};")
            }
            StmtKind::MatrixStore(_, order, at, stride, matrix) => {
                let (suffix, place) = self.access(ty, order, &at)?;
                let from = self.braced(ty, matrix);
                let stride = self.stride(ty, &at, stride);
                put!(self, "wmma.store.d.{suffix} {place}, {from}, {stride};")
            }
            StmtKind::Let(value, Op::MatrixMulAdd(_, a, b, c)) => {
                self.mul_add(ty, [value.into(), a, b, c])
            }
            StmtKind::Let(value, Op::Get(local)) => {
                self.moves(&self.parts(ty, value), fragment(&self.locals[local], ty))
            }
            StmtKind::Set(local, a) => {
                self.moves(&fragment(&self.locals[local], ty), self.parts(ty, a))
            }
            StmtKind::Let(value, Op::Load(at)) => {
                let places = self.spilled(ty, &at)?;
                let mut pairs = self.parts(ty, value).into_iter().zip(places);
                pairs.try_for_each(|(part, place)| put!(self, "ld.local.b32 {part}, {place};"))
            }
            StmtKind::Store(at, a) => {
                let places = self.spilled(ty, &at)?;
                let mut pairs = self.parts(ty, a).into_iter().zip(places);
                pairs.try_for_each(|(part, place)| put!(self, "st.local.b32 {place}, {part};"))
            }
            _ => unreachable!("no other statement has a matrix once it is lowered"),
        }
    }

    /// `wmma` counts a stride in entries. One that counts words is a constant.
    fn stride(&self, ty: MatrixType, at: &Address, stride: Operand) -> String {
        let per_scalar = at.ty.size() / ty.entry.scalar().size();
        self.operand(match stride.constant() {
            Some(stride) => (stride.bits() as u32 * per_scalar).into(),
            None => stride,
        })
    }

    fn moves(&mut self, to: &[String], from: impl IntoIterator<Item = String>) -> fmt::Result {
        (to.iter().zip(from)).try_for_each(|(to, from)| put!(self, "mov.b32 {to}, {from};"))
    }

    /// Computes an address, and gives the end of the instruction's name and the operand.
    fn access(
        &mut self,
        ty: MatrixType,
        order: Order,
        at: &Address,
    ) -> Result<(String, String), fmt::Error> {
        let (space, place) = self.address(at)?;
        let entry = entry(ty.entry);
        Ok((
            format!(
                "sync.aligned.{}.{}.{space}.{entry}",
                layout(order),
                shape(ty)
            ),
            place,
        ))
    }

    fn mul_add(&mut self, ty: MatrixType, [d, a, b, c]: [Operand; 4]) -> fmt::Result {
        debug_assert_eq!(ty.role, Role::A);
        let [of_a, of_b, of_c] = ty.product();
        let [first, second] = [a, b].map_each(|matrix| layout(self.matrices.order(matrix)));
        let (sum, factor) = (entry(of_c.entry), entry(ty.entry));
        let types = match ty.entry {
            Entry::F16 => format!("{sum}.{sum}"),
            _ => format!("{sum}.{factor}.{factor}.{sum}"),
        };
        let operands = [(of_c, d), (of_a, a), (of_b, b), (of_c, c)];
        let operands = operands
            .map_each(|(ty, matrix)| self.braced(ty, matrix))
            .join(", ");
        put!(
            self,
            "wmma.mma.sync.aligned.{first}.{second}.{}.{types} {operands};",
            shape(ty)
        )
    }

    /// Computes the address of a fragment in an array of them, and names each of its words.
    fn spilled(&mut self, ty: MatrixType, at: &Address) -> Result<Vec<String>, fmt::Error> {
        let (index, offset) = self.places.split(at);
        let len = i64::from(fragment_len(ty));
        let multiply = if self.kernel.ty(index) == Scalar::U32 {
            "wide.u32"
        } else {
            "lo.u64"
        };
        let index = self.operand(index);
        let base = &self.symbols[at.memory];
        put!(self, "mad.{multiply} %at64, {index}, {}, %{base};", 4 * len)?;
        Ok((0..len)
            .map(|word| format!("[%at64+{}]", offset * len + 4 * word))
            .collect_vec())
    }
}
