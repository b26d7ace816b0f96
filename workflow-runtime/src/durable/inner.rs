//! Names a nested workflow so that a mistake in its node is reported once.

use std::marker::PhantomData;

use crate::plan::Plan;

/// A workflow that is declared `#[durable]`. Only the macro implements this.
pub trait Durable {
    fn plan() -> &'static Plan;
}

/// A nested workflow as a value, whose type stays unknown if it is not durable or distributed.
pub struct InnerWorkflow<W>(PhantomData<W>);

impl<W> InnerWorkflow<W> {
    pub const NEW: Self = Self(PhantomData);
}

impl<W: Durable> InnerWorkflow<W> {
    pub fn plan(self) -> &'static Plan {
        W::plan()
    }
}

/// Gives the type back, if the constant `WITNESS` compiles. Otherwise rustc is silent about its uses.
pub trait Witnessed<const WITNESS: bool> {
    type Itself;
}

impl<W> Witnessed<true> for W {
    type Itself = W;
}
