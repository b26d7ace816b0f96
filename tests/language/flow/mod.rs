//! Choosing, racing, waiting and repeating.

mod after;
mod items;
mod matches;
mod merges;
mod races;
mod repeat;
mod throttle;
