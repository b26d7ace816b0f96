//! Async work as a typed graph.
