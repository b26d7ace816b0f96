//! A tree of pinned futures, sixteen to a branch.
//!
//! No type or function grows with the graph, which keeps build times linear and stack frames small.

use std::pin::Pin;

use pin_project_lite::pin_project;

use super::node::Node;
use crate::executor::{Step, Turn};

/// Consecutive nodes of a workflow.
pub trait Group<S> {
    /// How many nodes it has room for.
    const SPAN: usize;

    /// Takes the turn of `node`, which is numbered within the whole workflow.
    fn step(self: Pin<&mut Self>, node: usize, state: &mut S, turn: &mut Turn<'_>) -> Step;
}

/// Fills the unused places of a group.
pub struct Vacant;

impl<S> Node<S> for Vacant {
    type Work = std::convert::Infallible;

    #[inline]
    fn step(&self, _: Pin<&mut Option<Self::Work>>, _: &mut S, _: &mut Turn<'_>) -> Step {
        Step::Cancelled
    }
}

impl<S> Group<S> for Vacant {
    const SPAN: usize = 1;

    #[inline]
    fn step(self: Pin<&mut Self>, _: usize, _: &mut S, _: &mut Turn<'_>) -> Step {
        Step::Cancelled
    }
}

impl<S, G: Group<S>> Group<S> for Pin<Box<G>> {
    const SPAN: usize = G::SPAN;

    #[inline]
    fn step(self: Pin<&mut Self>, node: usize, state: &mut S, turn: &mut Turn<'_>) -> Step {
        self.get_mut().as_mut().step(node, state, turn)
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

        impl<S, $($Member, $Work),*> Group<S> for Leaf<($($Member,)*), $($Work),*>
        where
            $($Member: Node<S, Work = $Work>,)*
        {
            const SPAN: usize = 16;

            #[inline]
            fn step(self: Pin<&mut Self>, node: usize, state: &mut S, turn: &mut Turn<'_>) -> Step {
                let this = self.project();
                match node % 16 {
                    $($index => this.nodes.$index.step(this.$field, state, turn),)*
                    _ => unreachable!(),
                }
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
            fn step(self: Pin<&mut Self>, node: usize, state: &mut S, turn: &mut Turn<'_>) -> Step {
                let this = self.project();
                match node / (<Self as Group<S>>::SPAN / 16) % 16 {
                    $($index => this.$field.step(node, state, turn),)*
                    _ => unreachable!(),
                }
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
