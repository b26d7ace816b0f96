//! Owns the examples and the end-to-end tests, and compiles the examples in the manual.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../docs/observing.md")]
mod observing {}

#[cfg(doctest)]
#[doc = include_str!("../docs/journal.md")]
mod journal {}
