//! Names a nested workflow so that a mistake in its node is reported once.

use std::marker::PhantomData;

use super::{Durable, Outline};

/// A nested workflow as a value, whose type stays unknown if it is not durable or distributed.
pub struct Nested<W>(PhantomData<W>);

impl<W> Nested<W> {
    pub const NEW: Self = Self(PhantomData);
}

impl<W: Durable> Nested<W> {
    pub fn outline(self) -> &'static Outline {
        W::outline()
    }
}

/// Gives the type back, if the constant `WITNESS` compiles. Otherwise rustc is silent about its uses.
pub trait Witnessed<const WITNESS: bool> {
    type Itself;
}

impl<W> Witnessed<true> for W {
    type Itself = W;
}
