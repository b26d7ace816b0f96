//! A run: on the straight path for as long as it can be, and then under a scheduler.

use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::group::{self, Group};
use super::state::State;
use crate::executor::{
    Ending, LeafRequest, LeafResult, Leaves, Nodes, Pass, PassFlow, Scheduler, Settings,
    StraightPath, Turn, member,
};
use crate::model::TurnEnd;
use crate::options::Options;
use crate::plan::{Links, Plan, Route};
use crate::rules::{Entry, Starting};

/// A run of so many leaves. Generated code awaits its two parts itself, because one more
/// `async fn` around them would double the cost of a small run.
pub struct Run<'a, 'o, const LEAVES: usize, S, G> {
    settings: Settings<'o>,
    nodes: Wired<'a, S, G>,
    path: StraightPath<LEAVES>,
}

impl<'a, 'o, const LEAVES: usize, S: State, G: Group<S>> Run<'a, 'o, LEAVES, S, G> {
    #[inline]
    pub fn new(options: Options<'o>, state: &'a mut S, group: Pin<&'a mut G>) -> Self {
        #[cfg(feature = "tracing")]
        let options = crate::options::traced(options, S::plan());
        Self { settings: options.settings, nodes: Wired { state, group }, path: StraightPath::NEW }
    }

    /// Goes as far as a run can without a scheduler, and tells whether it is over.
    #[inline]
    pub fn go_straight(&mut self) -> Straight<'_, Self> {
        Straight(self)
    }

    /// Ends a run that went straight all the way. Gives `None` if there is nothing to tell.
    #[inline]
    pub fn arrive(self) -> Option<Box<Ending>> {
        let tells_choices = Wired::<S, G>::DECIDES && !self.settings.is_unreported;
        if let Some(controls) = self.settings.controls {
            controls.drop_triggers();
        }
        if tells_choices { Some(Ending::after(self.path.choices())) } else { None }
    }

    /// Takes any other run of `NODES` nodes to its end, where `WORDS` is `words_for(NODES)`. Gives
    /// `None` if there is nothing to tell.
    pub async fn detour<const NODES: usize, const WORDS: usize>(self) -> Option<Box<Ending>> {
        let Self { settings, mut nodes, path } = self;
        let (mut entries, mut words) = ([Entry::NEW; NODES], [0; WORDS]);
        let mut scheduler = Scheduler::new(S::plan(), settings, &mut entries, &mut words);
        let mut is_first = true;
        let ending = poll_fn(|cx| match mem::take(&mut is_first) {
            true => scheduler.take_over(path.trail(), &mut nodes, cx.waker()),
            false => scheduler.poll(&mut nodes, cx.waker()),
        })
        .await;
        (ending.stop.is_some() || ending.details.is_some()).then(|| Box::new(ending))
    }
}

/// The future of [`Run::go_straight`].
pub struct Straight<'r, R>(&'r mut R);

impl<const LEAVES: usize, S: State, G: Group<S>> Future
    for Straight<'_, Run<'_, '_, LEAVES, S, G>>
{
    type Output = bool;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<bool> {
        let Run { settings, nodes, path } = self.get_mut().0;
        path.poll(nodes, settings, cx.waker())
    }
}

/// A workflow's state and futures, as the executor sees them.
struct Wired<'a, S, G> {
    state: &'a mut S,
    group: Pin<&'a mut G>,
}

impl<S, G: Group<S>> Nodes for Wired<'_, S, G> {
    fn take_turn(&mut self, turn: &mut Turn<'_>) -> TurnEnd {
        let place = turn.plan.nodes[turn.node].place.into();
        let is_start = turn.is_first && turn.may_start(Starting::Attempt);
        let request = LeafRequest::only(if is_start { 0 } else { member(place) });
        group::follow(self.group.as_mut(), place, request, self.state, turn).end
    }
}

impl<S: State, G: Group<S>> Leaves for Wired<'_, S, G> {
    const ROUTES: &'static [Route] = S::ROUTES;
    const LINKS: &'static Links = S::LINKS;

    #[inline]
    fn plan() -> &'static Plan {
        S::plan()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow(&mut self, place: usize, request: LeafRequest, turn: &mut Turn<'_>) -> LeafResult {
        self.group.as_mut().follow(place, request, self.state, turn)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pass(&mut self, starts: bool, pass: &mut Pass<'_, '_>, turn: &mut Turn<'_>) -> PassFlow {
        self.group.as_mut().pass(0, starts, pass, self.state, turn)
    }
}
