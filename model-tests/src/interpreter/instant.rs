//! When the order of events within an instant decides the outcome, and the trace does not show it.
//!
//! A run hears at once of an ordinary body that ends. It hears of a thread, of a commit or of a
//! step that runs no body at some point of the same instant, which is then *loose*. Nodes may start
//! in any order there, and that changes nothing else, unless a stop comes while several things are
//! under way: such an instant is a *race*.

use super::Race;
use crate::path::Path;
use crate::trace::Event;

#[derive(Clone, Default)]
pub struct Instant {
    is_always_loose: bool,
    pub is_loose: bool,
    pub was_ever_loose: bool,
    /// Whether several things were under way at once.
    is_crowded: bool,
    /// Whether something has happened that the run may have yet to hear of, and to record.
    has_news: bool,
    /// Whether a step was taken that a stop later in this instant might have prevented.
    has_open_step: bool,
    is_race: bool,
    /// Whether nothing was due in it, so that the journal knows all that the run does.
    pub is_quiet: bool,
    pub last_event: Option<Path>,
}

impl Instant {
    pub fn first(is_always_loose: bool) -> Self {
        let (is_loose, was_ever_loose) = (is_always_loose, is_always_loose);
        Self { is_always_loose, is_loose, was_ever_loose, ..Self::default() }
    }

    /// Moves on to an instant in which so many timers are due.
    pub fn pass(&mut self, timers: usize) {
        let Self { is_always_loose, was_ever_loose, is_race, .. } = *self;
        *self = Self {
            was_ever_loose,
            is_race,
            is_crowded: timers > 1,
            is_quiet: timers == 0,
            ..Self::first(is_always_loose)
        };
    }

    pub fn loosen(&mut self) {
        (self.is_loose, self.was_ever_loose) = (true, true);
    }

    /// Notes a step that no event shows, and that other steps may come before or after.
    pub fn note_silent_step(&mut self) {
        self.loosen();
        self.is_crowded = true;
    }

    pub fn note_open_step(&mut self) {
        self.has_open_step = true;
    }

    pub fn is_crowded(&self) -> bool {
        self.is_crowded
    }

    pub fn note_choices(&mut self, allowed: &[Event]) {
        // A drop follows from a stop or from a timer, and those are counted already.
        let choices = allowed.iter().filter(|event| !matches!(event, Event::Dropped(_)));
        self.is_crowded |= choices.count() > 1;
    }

    pub fn note_stop(&mut self) {
        self.is_race |= self.has_open_step || (self.is_loose && self.is_crowded);
    }

    pub fn note_news(&mut self) {
        self.has_news = true;
    }

    pub fn note_interruption(&mut self) {
        self.is_race |= self.has_news;
    }

    pub fn note_race(&mut self) {
        self.is_race = true;
    }

    pub fn verdict(&self) -> Result<(), Race> {
        if self.is_race { Err(Race) } else { Ok(()) }
    }
}
