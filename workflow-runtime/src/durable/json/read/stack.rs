//! A second limit on depth, for types with large frames.
//!
//! In a debug build, reading a struct of twenty fields takes 8 KiB of stack, so a list of those would
//! overflow before it is too deep.

use serde::de::Error as _;

use super::super::depth::Depth;
use super::error::{Error, Read};

/// Leaves a quarter of a 2 MiB stack to the caller.
const BUDGET: usize = 1536 << 10;
/// `serde_json` reads this deep whatever it takes, and so does this reader.
const ALWAYS_READ: u16 = 128;

/// A place on the thread's stack.
#[derive(Clone, Copy)]
pub struct Stack(usize);

impl Stack {
    pub fn here() -> Self {
        let local = 0_u8;
        Self(std::ptr::from_ref(&local).addr())
    }

    /// Refuses to go on if too much stack has been taken since this place.
    #[inline]
    pub fn check(self, depth: Depth) -> Read {
        if depth.brackets() > ALWAYS_READ && self.0.abs_diff(Self::here().0) > BUDGET {
            return Err(Error::custom("the value is nested too deep for this build's stack"));
        }
        Ok(())
    }
}
