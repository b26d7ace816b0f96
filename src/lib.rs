//! Owns the examples and the end-to-end tests.

#[cfg(doctest)]
#[doc = include_str!("../docs/observing.md")]
mod observing {}
