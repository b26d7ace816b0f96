//! Tests of the macro without a compiler.
