//! Owns the end-to-end tests, and compiles the examples in the manual.

pub mod library;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../docs/observing.md")]
mod observing {}

#[cfg(doctest)]
#[doc = include_str!("../docs/journal.md")]
mod journal {}

#[cfg(doctest)]
#[doc = include_str!("../docs/operating.md")]
mod operating {}

#[cfg(doctest)]
#[doc = include_str!("../docs/console.md")]
mod console {}

#[cfg(doctest)]
#[doc = include_str!("../docs/values.md")]
mod values {}

#[cfg(doctest)]
#[doc = include_str!("../docs/language.md")]
mod language {}

#[cfg(doctest)]
#[doc = include_str!("../docs/attributes.md")]
mod attributes {}

#[cfg(doctest)]
#[doc = include_str!("../docs/choosing.md")]
mod choosing {}

#[cfg(doctest)]
#[doc = include_str!("../docs/failures.md")]
mod failures {}

#[cfg(doctest)]
#[doc = include_str!("../docs/streams.md")]
mod streams {}

#[cfg(doctest)]
#[doc = include_str!("../docs/sagas.md")]
mod sagas {}

#[cfg(doctest)]
#[doc = include_str!("../docs/testing.md")]
mod testing {}

#[cfg(doctest)]
#[doc = include_str!("../docs/tutorial.md")]
mod tutorial {}

#[cfg(doctest)]
#[doc = include_str!("../docs/signals.md")]
mod signals {}

#[cfg(doctest)]
#[doc = include_str!("../docs/workers.md")]
mod workers {}

#[cfg(doctest)]
#[doc = include_str!("../docs/recipes.md")]
mod recipes {}

#[cfg(doctest)]
#[doc = include_str!("../docs/editors.md")]
mod editors {}

#[cfg(doctest)]
#[doc = include_str!("../docs/libraries.md")]
mod libraries {}
