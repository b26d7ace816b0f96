//! A tree of pinned futures, sixteen to a branch.
//!
//! No type or function grows with the graph, which keeps build times linear and stack frames small.
//! Groups are made by free functions, because rustc checks a path such as `Leaf::new` once more.

use std::ops::ControlFlow::Continue;
use std::pin::Pin;

use pin_project_lite::pin_project;

use super::node::{Node, Pinned};
use super::state::State;
use crate::executor::{LEAF, LeafCursor, LeafRequest, LeafResult, Members, Pass, PassFlow, Turn};
use crate::model::TurnEnd;

/// The nodes at consecutive places.
pub trait Group<S> {
    /// How many places it has, vacant or not.
    const WIDTH: usize;

    /// Gives turns from `place` on.
    fn follow(
        self: Pin<&mut Self>,
        place: usize,
        request: LeafRequest,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) -> LeafResult;

    /// Gives the turns of a pass of the weave, if the group begins at the place `first`. No graph with
    /// leaves on the heap is woven.
    fn pass(
        self: Pin<&mut Self>,
        _first: usize,
        _starts: bool,
        _: &mut Pass<'_, '_>,
        _: &mut S,
        _: &mut Turn<'_>,
    ) -> PassFlow {
        Continue(())
    }
}

/// [`Group::follow`] as a call, or a large workflow would be optimised as one function.
#[inline(never)]
pub(super) fn follow<S>(
    group: Pin<&mut impl Group<S>>,
    place: usize,
    request: LeafRequest,
    state: &mut S,
    turn: &mut Turn<'_>,
) -> LeafResult {
    group.follow(place, request, state, turn)
}

/// Fills the unused places of a group.
pub struct Vacant;

impl<S> Node<S> for Vacant {
    type Work = std::convert::Infallible;

    const IS_NODE: bool = false;

    #[inline]
    fn take_turn(
        &self,
        _: &mut Pinned<'_, Self::Work>,
        _: bool,
        _: &mut S,
        _: &mut Turn<'_>,
    ) -> TurnEnd {
        TurnEnd::Succeeded
    }
}

impl<S> Group<S> for Vacant {
    const WIDTH: usize = 0;

    fn follow(
        self: Pin<&mut Self>,
        _: usize,
        _: LeafRequest,
        _: &mut S,
        _: &mut Turn<'_>,
    ) -> LeafResult {
        unreachable!("no node has a place here")
    }
}

/// A leaf that is on the heap, from its first turn to its last.
pub struct OnHeap<G> {
    leaf: Option<Pin<Box<G>>>,
    pending: Members,
}

impl<G> OnHeap<G> {
    pub const NEW: Self = Self { leaf: None, pending: 0 };

    /// [`Group::follow`] on the leaf that `make` gives.
    #[inline]
    pub fn follow<S>(
        &mut self,
        make: impl FnOnce() -> G,
        place: usize,
        request: LeafRequest,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) -> LeafResult
    where
        G: Group<S>,
    {
        let leaf = self.leaf.get_or_insert_with(|| Box::pin(make()));
        let result = leaf.as_mut().follow(place, request, state, turn);
        self.pending = self.pending & !result.turned(place) | result.pending;
        // The next leaf can then have the same memory, which is in the cache.
        if self.pending == 0 && result.is_clear() {
            self.leaf = None;
        }
        result
    }
}

/// A closure around an [`OnHeap`].
///
/// The closure is `Send` just when the leaf is, but hides its type. Otherwise rustc would spell the
/// type out in the debug information, and prove its bounds again, for every group above it.
pub struct Opaque<F>(F);

#[inline]
pub fn opaque<S, F: FnMut(usize, LeafRequest, &mut S, &mut Turn<'_>) -> LeafResult>(
    follow: F,
) -> Opaque<F> {
    Opaque(follow)
}

impl<F> Unpin for Opaque<F> {}

impl<S, F: FnMut(usize, LeafRequest, &mut S, &mut Turn<'_>) -> LeafResult> Group<S> for Opaque<F> {
    const WIDTH: usize = LEAF;

    #[inline]
    fn follow(
        self: Pin<&mut Self>,
        place: usize,
        request: LeafRequest,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) -> LeafResult {
        self.get_mut().0(place, request, state, turn)
    }
}

macro_rules! groups {
    ($($index:tt $field:ident $Member:ident $Work:ident,)*) => {
        pin_project! {
            /// Sixteen nodes.
            pub struct Leaf<Nodes, $($Work),*> {
                nodes: Nodes,
                $(#[pin] $field: Option<$Work>,)*
            }
        }

        #[inline]
        pub fn leaf<$($Member, $Work),*>(
            nodes: ($($Member,)*),
        ) -> Leaf<($($Member,)*), $($Work),*> {
            Leaf { nodes, $($field: None,)* }
        }

        impl<S: State, $($Member, $Work),*> Group<S> for Leaf<($($Member,)*), $($Work),*>
        where
            $($Member: Node<S, Work = $Work>,)*
        {
            const WIDTH: usize = LEAF;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn follow(
                self: Pin<&mut Self>,
                place: usize,
                request: LeafRequest,
                state: &mut S,
                turn: &mut Turn<'_>,
            ) -> LeafResult {
                let (mut this, mut cursor) = (self.project(), LeafCursor::new(place, request));
                'turns: {
                    if request.due != 0 {
                        'resumes: {
                            $(if cursor.next == $index {
                                let work = &mut this.$field;
                                let end = this.nodes.$index.take_turn(work, false, state, turn);
                                if cursor.ends_resumes($index, end) {
                                    break 'resumes;
                                }
                            })*
                            unreachable!("turns end with their leaf")
                        }
                        if cursor.ends_before_starts() {
                            break 'turns;
                        }
                    }
                    $(if cursor.next == $index {
                        let end = this.nodes.$index.take_turn(&mut this.$field, true, state, turn);
                        if cursor.ends_starts($index, end) {
                            break 'turns;
                        }
                    })*
                    unreachable!("turns end with their leaf")
                }
                cursor.result
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn pass(
                self: Pin<&mut Self>,
                first: usize,
                starts: bool,
                pass: &mut Pass<'_, '_>,
                state: &mut S,
                turn: &mut Turn<'_>,
            ) -> PassFlow {
                let mut this = self.project();
                $(if $Member::IS_NODE && pass.begin_turn(S::LINKS, first + $index, starts, turn) {
                    let end = this.nodes.$index.take_turn(&mut this.$field, starts, state, turn);
                    pass.end_turn(S::LINKS, first + $index, starts, end, turn)?;
                })*
                Continue(())
            }
        }

        pin_project! {
            /// Sixteen groups.
            pub struct Fork<$($Member),*> {
                $(#[pin] $field: $Member,)*
            }
        }

        #[inline]
        #[allow(clippy::too_many_arguments, reason = "a tuple would be one more copy")]
        pub fn fork<$($Member),*>($($field: $Member),*) -> Fork<$($Member),*> {
            Fork { $($field,)* }
        }

        impl<S, $($Member: Group<S>),*> Group<S> for Fork<$($Member),*> {
            const WIDTH: usize = LEAF * A::WIDTH;

            #[inline]
            fn follow(
                self: Pin<&mut Self>,
                place: usize,
                request: LeafRequest,
                state: &mut S,
                turn: &mut Turn<'_>,
            ) -> LeafResult {
                let this = self.project();
                match place / A::WIDTH % LEAF {
                    $($index => follow(this.$field, place, request, state, turn),)*
                    _ => unreachable!(),
                }
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn pass(
                self: Pin<&mut Self>,
                first: usize,
                starts: bool,
                pass: &mut Pass<'_, '_>,
                state: &mut S,
                turn: &mut Turn<'_>,
            ) -> PassFlow {
                let this = self.project();
                $(this.$field.pass(first + $index * A::WIDTH, starts, pass, state, turn)?;)*
                Continue(())
            }
        }
    };
}

groups! {
    0 a A WorkA, 1 b B WorkB, 2 c C WorkC, 3 d D WorkD,
    4 e E WorkE, 5 f F WorkF, 6 g G WorkG, 7 h H WorkH,
    8 i I WorkI, 9 j J WorkJ, 10 k K WorkK, 11 l L WorkL,
    12 m M WorkM, 13 n N WorkN, 14 o O WorkO, 15 p P WorkP,
}
