//! The procedural macro behind `workflow-runtime`.
