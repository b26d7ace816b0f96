//! Tells the procedural macro which features this crate has.
//!
//! A `cfg` in generated code would ask the user's crate, and one in the procedural macro would also
//! see the features of a build dependency. So `workflow!` passes through a macro that has the list of
//! features written into it. That is one macro and not one for each feature, because an editor reads
//! the declarations again in each, at every keystroke. `$crate` keeps working when the dependency is
//! renamed or re-exported.

/// Defines that macro. `$d` is a dollar sign, which cannot be written in its rule otherwise.
macro_rules! define {
    ($d:tt $($feature:ident)*) => {
        #[doc(hidden)]
        #[macro_export]
        macro_rules! __workflow_with_features {
            ($d($d declarations:tt)*) => {
                $crate::__private::expand! { $crate [$($feature)*]; $d($d declarations)* }
            };
        }
    };
}

// `journal` includes `durable`.
#[cfg(all(feature = "tokio", feature = "journal"))]
define!($ tokio durable journal);
#[cfg(all(feature = "tokio", feature = "durable", not(feature = "journal")))]
define!($ tokio durable);
#[cfg(all(feature = "tokio", not(feature = "durable")))]
define!($ tokio);
#[cfg(all(not(feature = "tokio"), feature = "journal"))]
define!($ durable journal);
#[cfg(all(not(feature = "tokio"), feature = "durable", not(feature = "journal")))]
define!($ durable);
#[cfg(all(not(feature = "tokio"), not(feature = "durable")))]
define!($);
