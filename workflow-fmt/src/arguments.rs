//! The command line, which follows rustfmt's.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use crate::rustfmt::Settings;

/// Formats Rust files as rustfmt does, and the `workflow!` blocks in them too.
#[derive(Parser)]
#[command(version, args_override_self = true)]
pub struct Arguments {
    /// Files, and folders to search for files with workflows; without any, or for `-`, standard
    /// input is formatted to standard output
    pub paths: Vec<PathBuf>,
    /// Write nothing; print a diff and exit with 1 if anything would change
    #[arg(long)]
    pub check: bool,
    /// Where the result for a file goes
    #[arg(long, value_enum, default_value_t = Emit::Files, conflicts_with = "check")]
    pub emit: Emit,
    /// Print the names of the files that change, or would change, in place of a diff
    #[arg(short = 'l', long)]
    pub files_with_diff: bool,
    /// The file that standard input stands for, to find its settings and to name it in messages
    #[arg(long, value_name = "PATH")]
    pub stdin_filepath: Option<PathBuf>,
    /// Print no warnings
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub settings: Settings,

    // Editors pass these to rustfmt. No output has colours, and no `mod` is followed anyway.
    #[arg(long, hide = true, value_parser = ["always", "never", "auto"])]
    color: Option<String>,
    #[arg(long, hide = true)]
    skip_children: bool,
    #[arg(long, hide = true)]
    unstable_features: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    Files,
    Stdout,
}
