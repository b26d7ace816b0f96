//! `serve` and `timeline`, over HTTP. `tests/browser` has what needs a browser.

mod actions;
mod client;
mod files;
mod guards;
mod list;
mod pages;
mod timing;
