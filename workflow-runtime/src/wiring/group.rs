//! A tree of pinned futures, sixteen to a branch.
//!
//! No type or function grows with the graph, which keeps build times linear and stack frames small.

use std::pin::Pin;

use pin_project_lite::pin_project;

use super::Wires;
use super::node::Node;
use crate::executor::{Cue, Step, Turn, Walk};

/// The nodes at consecutive places.
pub trait Group<S> {
    /// How many nodes it has room for.
    const SPAN: usize;

    /// Gives a turn to each node that the walk comes to. This group's first place is `first`.
    fn walk(
        self: Pin<&mut Self>,
        first: usize,
        walk: &mut Walk<'_>,
        state: &mut S,
        turn: &mut Turn<'_>,
    );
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
    const SPAN: usize = 1;

    #[inline]
    fn walk(self: Pin<&mut Self>, _: usize, _: &mut Walk<'_>, _: &mut S, _: &mut Turn<'_>) {}
}

impl<S, G: Group<S>> Group<S> for Pin<Box<G>> {
    const SPAN: usize = G::SPAN;

    #[inline]
    fn walk(
        self: Pin<&mut Self>,
        first: usize,
        walk: &mut Walk<'_>,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) {
        self.get_mut().as_mut().walk(first, walk, state, turn);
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

        impl<$($Member, $Work),*> Leaf<($($Member,)*), $($Work),*> {
            #[inline]
            pub fn new<S>(nodes: ($($Member,)*)) -> Self
            where
                $($Member: Node<S, Work = $Work>,)*
            {
                Self { nodes, $($field: None,)* }
            }
        }

        impl<S: Wires, $($Member, $Work),*> Group<S> for Leaf<($($Member,)*), $($Work),*>
        where
            $($Member: Node<S, Work = $Work>,)*
        {
            const SPAN: usize = 16;

            #[inline]
            fn walk(
                self: Pin<&mut Self>,
                first: usize,
                walk: &mut Walk<'_>,
                state: &mut S,
                turn: &mut Turn<'_>,
            ) {
                let this = self.project();
                $(if first + $index < S::STRIDES.len() && walk.place == first + $index {
                    let stride = S::STRIDES[first + $index];
                    turn.node = stride.node.into();
                    let step = this.nodes.$index.step(this.$field, walk.cue, state, turn);
                    if !walk.follow(first + $index, stride.level_end, step) {
                        return;
                    }
                })*
            }
        }

        pin_project! {
            /// Sixteen groups of one size.
            pub struct Fork<$($Member),*> {
                $(#[pin] $field: $Member,)*
            }
        }

        impl<$($Member),*> Fork<$($Member),*> {
            #[inline]
            #[allow(clippy::too_many_arguments, reason = "a tuple would be one more copy")]
            pub fn new($($field: $Member),*) -> Self {
                Self { $($field,)* }
            }
        }

        impl<S, $($Member: Group<S>),*> Group<S> for Fork<$($Member),*> {
            const SPAN: usize = 16 * [$($Member::SPAN),*][0];

            #[inline]
            fn walk(
                self: Pin<&mut Self>,
                first: usize,
                walk: &mut Walk<'_>,
                state: &mut S,
                turn: &mut Turn<'_>,
            ) {
                let (this, span) = (self.project(), <Self as Group<S>>::SPAN / 16);
                $(if walk.place < first + ($index + 1) * span {
                    this.$field.walk(first + $index * span, walk, state, turn);
                })*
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
