//! A tree of pinned futures, sixteen to a branch.
//!
//! No type or function grows with the graph, which keeps build times linear and stack frames small.
//! Groups are made by free functions, because rustc checks a path such as `Leaf::new` once more.

use std::pin::Pin;

use pin_project_lite::pin_project;

use super::Wires;
use super::node::Node;
use crate::executor::{Cue, Step, Turn, Walk, unlikely};

/// The nodes at consecutive places.
pub trait Group<S> {
    /// No node of it lies at this place or a later one.
    const END: usize;

    /// Gives a turn to each node that the walk comes to, and says whether it goes on from here.
    fn walk(self: Pin<&mut Self>, walk: &mut Walk<'_>, state: &mut S, turn: &mut Turn<'_>) -> bool;
}

/// Fills the unused places of a group.
pub struct Vacant;

impl<S> Node<S> for Vacant {
    type Work = std::convert::Infallible;

    #[inline]
    fn step(&self, _: Pin<&mut Option<Self::Work>>, _: Cue, _: &mut S, _: &mut Turn<'_>) -> Step {
        Step::Cancelled
    }
}

impl<S> Group<S> for Vacant {
    const END: usize = 0;

    #[inline]
    fn walk(self: Pin<&mut Self>, _: &mut Walk<'_>, _: &mut S, _: &mut Turn<'_>) -> bool {
        true
    }
}

/// A leaf on the heap, inside a closure that walks it.
///
/// The closure is `Send` just when the leaf is, but hides its type. Otherwise rustc would spell that
/// out in the debug information, and prove its bounds again, for every group above it.
pub struct Boxed<const FIRST: usize, F>(F);

#[inline]
pub fn boxed<const FIRST: usize, S, F>(_: At<FIRST>, walk: F) -> Boxed<FIRST, F>
where
    F: FnMut(&mut Walk<'_>, &mut S, &mut Turn<'_>) -> bool,
{
    Boxed(walk)
}

impl<const FIRST: usize, F> Unpin for Boxed<FIRST, F> {}

impl<const FIRST: usize, S, F> Group<S> for Boxed<FIRST, F>
where
    F: FnMut(&mut Walk<'_>, &mut S, &mut Turn<'_>) -> bool,
{
    const END: usize = FIRST + 16;

    // Or a large workflow would be optimised as one function.
    #[inline(never)]
    fn walk(self: Pin<&mut Self>, walk: &mut Walk<'_>, state: &mut S, turn: &mut Turn<'_>) -> bool {
        self.get_mut().0(walk, state, turn)
    }
}

macro_rules! groups {
    ($($index:tt $field:ident $Member:ident $Work:ident,)*) => {
        pin_project! {
            /// Sixteen nodes. `First` tells their first place.
            pub struct Leaf<First, Nodes, $($Work),*> {
                first: First,
                nodes: Nodes,
                $(#[pin] $field: Option<$Work>,)*
            }
        }

        #[inline]
        pub fn leaf<First, $($Member, $Work),*>(
            first: First,
            nodes: ($($Member,)*),
        ) -> Leaf<First, ($($Member,)*), $($Work),*> {
            Leaf { first, nodes, $($field: None,)* }
        }

        impl<const FIRST: usize, S: Wires, $($Member, $Work),*> Group<S>
            for Leaf<At<FIRST>, ($($Member,)*), $($Work),*>
        where
            $($Member: Node<S, Work = $Work>,)*
        {
            const END: usize = FIRST + 16;

            #[inline]
            fn walk(
                self: Pin<&mut Self>,
                walk: &mut Walk<'_>,
                state: &mut S,
                turn: &mut Turn<'_>,
            ) -> bool {
                let this = self.project();
                $(if walk.enter::<S>(FIRST | $index, turn) {
                    let step = this.nodes.$index.step(this.$field, walk.cue, state, turn);
                    if !walk.leave::<S>(FIRST | $index, step) {
                        unlikely();
                        return false;
                    }
                })*
                true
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
            const END: usize = {
                let mut end = 0;
                $(if $Member::END > end {
                    end = $Member::END;
                })*
                end
            };

            #[inline]
            fn walk(
                self: Pin<&mut Self>,
                walk: &mut Walk<'_>,
                state: &mut S,
                turn: &mut Turn<'_>,
            ) -> bool {
                let this = self.project();
                $(if walk.place < $Member::END && !this.$field.walk(walk, state, turn) {
                    unlikely();
                    return false;
                })*
                true
            }
        }
    };
}

/// A place, as a type: `pin_project!` takes no const parameter.
pub struct At<const PLACE: usize>;

groups! {
    0 a A WorkA, 1 b B WorkB, 2 c C WorkC, 3 d D WorkD,
    4 e E WorkE, 5 f F WorkF, 6 g G WorkG, 7 h H WorkH,
    8 i I WorkI, 9 j J WorkJ, 10 k K WorkK, 11 l L WorkL,
    12 m M WorkM, 13 n N WorkN, 14 o O WorkO, 15 p P WorkP,
}
