//! The expression in `#[throttle(…)]`.

use super::Lends;
use crate::throttle::Throttle;

/// A `Throttle`, or anything that dereferences to one. The compiler infers `Path`.
#[diagnostic::on_unimplemented(
    message = "`throttle` takes a `Throttle`, but this is `{Self}`",
    label = "expected a `Throttle`, or a reference to one",
    note = "make one with `Throttle::new().concurrency(n)` or `.rate(n, period)`, and keep it in a context"
)]
pub trait AsThrottle<Path> {
    fn as_throttle(&self) -> &Throttle;
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized + Lends<Throttle, Path>, Path> AsThrottle<Path> for T {
    #[inline]
    fn as_throttle(&self) -> &Throttle {
        self.lend()
    }
}
