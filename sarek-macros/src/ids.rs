//! The indices by which every layer refers to definitions, scopes and units.

sarek_core::ids! {
    /// An item, a member of an `impl` or trait, an anonymous constant or an opaque type.
    pub struct DefId;
    /// The items and imports of a unit, or of one block.
    pub struct ScopeId;
    /// What one attribute marks, or one file of the kernel library.
    pub struct UnitId;
}
