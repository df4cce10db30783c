//! [`OnHost`]: the type that the host passes for a `#[device]` struct that borrows device memory.

/// What the host passes for a `#[device]` struct that holds slices, itself or in a field's struct.
///
/// It has the same fields, with a [`&Slice<T>`](crate::Slice) for each `&[T]`: write
/// `OnHost::<Csr> { starts: &buffer, scale: 2.0 }`. A struct without slices is passed as it is.
pub type OnHost<P> = <P as Parameter>::OnHost;

/// An array, or a `#[device]` struct with a lifetime whose fields are slices, arrays, such structs,
/// `Option`s of those, and plain data.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's parameter",
    note = "a `#[device]` struct can hold slices, arrays, such structs, `Option`s of those, and plain data"
)]
pub trait Parameter {
    /// See [`OnHost`].
    type OnHost;
}

/// A parameter's type in `launch`: its own, or else its [`OnHost`].
///
/// `AT` keeps a struct's bounds on its fields apart, since rustc cannot choose by lifetimes alone.
pub trait Passed<const AT: usize> {
    /// That type.
    type As;
}

impl<P: Parameter + Choose<P, OnHost<P>>, const AT: usize> Passed<AT> for P {
    type As = P::Chosen;
}

/// Chooses `Same` if a type is the same on the host, and otherwise `Twin`. For a pair, both must be.
pub trait Choose<Same, Twin> {
    /// The choice.
    type Chosen;
}

/// Stands for a field whose type is another on the host.
pub struct Differs;

impl<Same, Twin> Choose<Same, Twin> for Differs {
    type Chosen = Twin;
}

impl<Same, Twin> Choose<Same, Twin> for () {
    type Chosen = Same;
}

impl<Same, Twin, First, Rest> Choose<Same, Twin> for (First, Rest)
where
    Rest: Choose<Same, Twin>,
    First: Choose<Rest::Chosen, Twin>,
{
    type Chosen = First::Chosen;
}
