//! A client of the real rust-analyzer, with one file open.

mod connection;
mod editor;
mod project;

pub use editor::{Diagnostic, Editor};
