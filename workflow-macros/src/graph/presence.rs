//! Under which choices of arms a node is sure not to be skipped.

use std::collections::{BTreeMap, BTreeSet};

use super::Match;

/// Past these limits a presence is taken for less sure than it is, so that the work stays small.
const MOST_CASES: usize = 256;
const MOST_STEPS: usize = 20_000;

/// For some matches, by number, the arms of which each has to choose one.
type Case = BTreeMap<usize, BTreeSet<usize>>;

/// Something is there if any of these cases holds.
#[derive(Clone)]
pub struct Presence(Vec<Case>);

impl Presence {
    pub fn always() -> Self {
        Self(vec![Case::new()])
    }

    /// That of a node with a `when`, which no choice vouches for.
    pub fn unsure() -> Self {
        Self(Vec::new())
    }

    /// That of `node`, as far as the match with this `number` has a say.
    pub fn in_arms(matches: &[Match<'_>], number: usize, node: usize) -> Self {
        let arms = matches[number].arms.iter().enumerate();
        let arms = arms.filter(|(_, nodes)| nodes.binary_search(&node).is_ok());
        let case = Case::from([(number, arms.map(|(arm, _)| arm).collect())]);
        Self::any([Self(vec![case])], matches)
    }

    pub fn is_always(&self) -> bool {
        self.0.iter().any(Case::is_empty)
    }

    pub fn is_unsure(&self) -> bool {
        self.0.is_empty()
    }

    /// Both have to hold.
    pub fn and(&self, other: &Self) -> Self {
        let both = |one: &Case, other: &Case| {
            let mut case = one.clone();
            for (&number, arms) in other {
                let own = case.entry(number).or_insert_with(|| arms.clone());
                own.retain(|arm| arms.contains(arm));
            }
            case.values().all(|arms| !arms.is_empty()).then_some(case)
        };
        let pairs = self.0.iter().flat_map(|one| other.0.iter().map(move |other| (one, other)));
        let cases = pairs.take(MOST_STEPS).filter_map(|(one, other)| both(one, other));
        let mut result = Self::unsure();
        cases.take(MOST_CASES).for_each(|case| result.add(case));
        result
    }

    /// One of the `alternatives` has to hold.
    pub fn any(alternatives: impl IntoIterator<Item = Self>, matches: &[Match<'_>]) -> Self {
        let mut result = Self::unsure();
        alternatives.into_iter().flat_map(|it| it.0).for_each(|case| result.add(case));
        if covers(&result.0, matches, &mut { MOST_STEPS }) { Self::always() } else { result }
    }

    /// Adds a case, or widens a case that differs from it in one match at most.
    fn add(&mut self, case: Case) {
        let is_near = |other: &&mut Case| {
            other.keys().eq(case.keys())
                && other.values().zip(case.values()).filter(|(a, b)| a != b).count() <= 1
        };
        if let Some(near) = self.0.iter_mut().find(is_near) {
            near.values_mut().zip(case.values()).for_each(|(arms, more)| arms.extend(more));
        } else if self.0.len() < MOST_CASES || case.is_empty() {
            self.0.push(case);
        }
    }
}

/// Whether one of the `cases` holds, whatever the matches choose.
fn covers(cases: &[Case], matches: &[Match<'_>], steps: &mut usize) -> bool {
    if cases.iter().any(Case::is_empty) {
        return true;
    }
    let Some(&number) = cases.iter().flat_map(Case::keys).min() else { return false };
    (0..matches[number].arms.len()).all(|arm| {
        let left = cases.iter().filter(|case| case.get(&number).is_none_or(|it| it.contains(&arm)));
        let others = |case: &Case| {
            let others = case.iter().filter(|(other, _)| **other != number);
            Case::from_iter(others.map(|(&other, arms)| (other, arms.clone())))
        };
        let left = Vec::from_iter(left.map(others));
        *steps = steps.saturating_sub(left.iter().map(Case::len).sum());
        *steps > 0 && covers(&left, matches, steps)
    })
}
