//! Tells the procedural macro which features this crate has.
//!
//! A `cfg` in generated code would ask the user's crate, and one in the procedural macro would also
//! see the features of a build dependency. So `workflow!` passes through a macro for each feature,
//! which adds the feature's name to a list if it is on. `$crate` keeps working when the dependency
//! is renamed or re-exported.

#[cfg(feature = "tokio")]
#[doc(hidden)]
#[macro_export]
macro_rules! __workflow_add_tokio {
    ([$($on:tt)*] $($rest:tt)*) => { $crate::__workflow_add_durable! { [$($on)* tokio] $($rest)* } };
}

#[cfg(not(feature = "tokio"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __workflow_add_tokio {
    ([$($on:tt)*] $($rest:tt)*) => { $crate::__workflow_add_durable! { [$($on)*] $($rest)* } };
}

#[cfg(feature = "durable")]
#[doc(hidden)]
#[macro_export]
macro_rules! __workflow_add_durable {
    ([$($on:tt)*] $($rest:tt)*) => { $crate::__workflow_add_journal! { [$($on)* durable] $($rest)* } };
}

#[cfg(not(feature = "durable"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __workflow_add_durable {
    ([$($on:tt)*] $($rest:tt)*) => { $crate::__workflow_add_journal! { [$($on)*] $($rest)* } };
}

#[cfg(feature = "journal")]
#[doc(hidden)]
#[macro_export]
macro_rules! __workflow_add_journal {
    ([$($on:tt)*] $($rest:tt)*) => { $crate::__private::expand! { $crate [$($on)* journal]; $($rest)* } };
}

#[cfg(not(feature = "journal"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __workflow_add_journal {
    ([$($on:tt)*] $($rest:tt)*) => { $crate::__private::expand! { $crate [$($on)*]; $($rest)* } };
}
