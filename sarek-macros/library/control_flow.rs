//! `ControlFlow`, by which the closure of a `try_fold` stops early. `irgen` relies on its variants
//! having the positions of `Ok` and `Err`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ControlFlow<B, C = ()> {
    Continue(C),
    Break(B),
}

impl<B, C> ControlFlow<B, C> {
    pub fn is_break(&self) -> bool {
        matches!(self, Self::Break(_))
    }
    pub fn is_continue(&self) -> bool {
        !self.is_break()
    }
    pub fn break_value(self) -> Option<B> {
        if let Self::Break(value) = self {
            Some(value)
        } else {
            None
        }
    }
    pub fn map_break<T, F: Fn(B) -> T>(self, f: F) -> ControlFlow<T, C> {
        match self {
            Self::Continue(value) => ControlFlow::Continue(value),
            Self::Break(value) => ControlFlow::Break(f(value)),
        }
    }
    pub fn map_continue<T, F: Fn(C) -> T>(self, f: F) -> ControlFlow<B, T> {
        match self {
            Self::Continue(value) => ControlFlow::Continue(f(value)),
            Self::Break(value) => ControlFlow::Break(value),
        }
    }
    pub fn continue_value(self) -> Option<C> {
        if let Self::Continue(value) = self {
            Some(value)
        } else {
            None
        }
    }
}

impl<B, C> Try for ControlFlow<B, C> {
    type Output = C;

    fn from_output(output: C) -> ControlFlow<B, C> {
        ControlFlow::Continue(output)
    }
    fn output(self) -> Option<C> {
        self.continue_value()
    }
}
