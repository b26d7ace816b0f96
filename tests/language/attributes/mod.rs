//! Each attribute of a node, alone and with the others.

mod depth;
mod each;
mod finally;
mod nesting;
mod panics;
mod retry;
mod threads;
mod timeout;
mod types;
