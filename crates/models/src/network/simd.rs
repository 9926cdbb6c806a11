//! Plain loops, compiled for each instruction set and chosen at run time.

use rten_simd::{Isa, SimdOp};

/// Runs `work` with the widest vectors that this processor has.
/// It must be `#[inline(always)]`, like all that it calls, or it is compiled for the baseline alone.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    Work(work).dispatch()
}

struct Work<F>(F);

impl<T, F: FnOnce() -> T> SimdOp for Work<F> {
    type Output = T;

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> T {
        self.0()
    }
}
