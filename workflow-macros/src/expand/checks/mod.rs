//! Letting rustc judge types, in this macro's words.

mod bodies;
mod check;
mod codecs;
mod decoy;
mod errors;
mod mismatch;
mod shared;
mod values;

pub use bodies::{inner_type, is_async, nested, passes_inputs, witness};
pub use check::Check;
pub use codecs::{
    cursor_codec, error_codec, field_codec, input, input_codec, item_codec, signal_type,
    value_codec,
};
pub use errors::{
    cloned_failure, exhausted, panicked, port_error, raised, timed_out, workflow_timed_out,
};
pub use shared::declare_shared;
pub use values::{
    context_cloner, fits, item_cloner, iterates, lends, loops, ordered, port_cloner, source_cloner,
};
