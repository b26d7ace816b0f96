//! Runs the program on files and on standard input, with the real rustfmt.

mod command_line;
mod corpus;
mod files;
mod layout;
mod places;
mod project;
mod promises;
mod settings;
mod unreadable;
