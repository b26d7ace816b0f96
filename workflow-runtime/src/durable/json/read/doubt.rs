//! Texts that have two readings, and the search for the one that the type takes.
//!
//! The writer cannot tell how a value will be read. A map with the key `1` has the text of one with
//! the key `"1"`, and inside a tagged enum serde reads the map before it knows the type. So the reader
//! takes the likelier reading and notes a doubt. If the smallest value around the doubt then fails,
//! that value is read again, with some doubts *turned* to their other reading.

use std::collections::{BTreeMap, HashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// The keys of an object are strings, or else numbers and booleans.
    Keys,
    /// A number is a float, or a `Number` of arbitrary precision.
    Number,
    /// An array is a sequence, or else bytes.
    Bytes,
    /// `Some(None)` is that, or else `null`: a field's `deserialize_with` may add the `Some` itself.
    Null,
}

#[derive(Clone, Copy)]
pub struct Doubt<'de> {
    pub kind: Kind,
    pub position: usize,
    pub depth: u16,
    /// The nearest field around the doubt.
    pub field: &'de str,
}

#[derive(Default)]
pub struct Doubts<'de> {
    /// Those met in the values that are still being read.
    pub open: Vec<Doubt<'de>>,
    turned: HashSet<(Kind, usize)>,
}

impl<'de> Doubts<'de> {
    /// Notes a doubt, and says whether to take its other reading.
    pub fn is_turned(&mut self, doubt: Doubt<'de>) -> bool {
        let place = (doubt.kind, doubt.position);
        if self.open.last().is_none_or(|last| (last.kind, last.position) != place) {
            self.open.push(doubt);
        }
        self.turned.contains(&place)
    }

    /// Turns the groups that are chosen, and turns the others back.
    pub fn turn(&mut self, groups: &[Group<'de>], chosen: &[bool]) {
        for (group, &is_chosen) in groups.iter().zip(chosen) {
            for place in group.iter().map(|doubt| (doubt.kind, doubt.position)) {
                if is_chosen {
                    self.turned.insert(place);
                } else {
                    self.turned.remove(&place);
                }
            }
        }
    }
}

/// Doubts of one kind that are turned together.
pub type Group<'de> = Vec<Doubt<'de>>;

/// Every combination of so many groups is tried.
const COMBINED: usize = 8;
/// With more fields than this, their names are most likely the keys of a map.
const FIELDS: usize = 64;

/// A few doubts each stand alone. Of many, those in one field are taken to have one type, so that
/// the number of tries does not grow with the value.
pub fn grouped<'de>(doubts: &[Doubt<'de>]) -> Vec<Group<'de>> {
    let by = |part: fn(&Doubt<'de>) -> (usize, &'de str)| {
        let mut groups = BTreeMap::<_, Group>::new();
        for doubt in doubts {
            groups.entry((doubt.kind, doubt.depth, part(doubt))).or_default().push(*doubt);
        }
        Vec::from_iter(groups.into_values())
    };
    Some(by(|doubt| (doubt.position, "")))
        .filter(|groups| groups.len() <= COMBINED)
        .or_else(|| Some(by(|doubt| (0, doubt.field))).filter(|groups| groups.len() <= FIELDS))
        .unwrap_or_else(|| by(|_| (0, "")))
}

/// Chooses groups to turn so that the value `is_read`, and no more of them than that takes. The last
/// call that gave `true` was for the choice returned.
pub fn search(groups: &[Group], is_read: &mut dyn FnMut(&[bool]) -> bool) -> Option<Vec<bool>> {
    let kinds = Vec::from_iter(groups.iter().map(|group| group[0].kind));
    // A type that takes `Some(None)` takes `null` too, so those groups start turned in every choice.
    let choose = |is_chosen: &dyn Fn(usize, Kind) -> bool| {
        let kinds = kinds.iter().enumerate();
        Vec::from_iter(kinds.map(|(index, &kind)| kind == Kind::Null || is_chosen(index, kind)))
    };
    let whole_kinds =
        (0..1 << Kind::Null as u8).map(|mask: u32| choose(&|_, kind| mask >> kind as u8 & 1 == 1));
    let combinations = (0..1 << groups.len().min(COMBINED))
        .map(|mask: u32| choose(&|index, _| index < COMBINED && mask >> index & 1 == 1));

    let mut tried = HashSet::from([vec![false; groups.len()]]);
    let mut choices = whole_kinds.chain(combinations);
    let mut chosen = choices.find(|choice| tried.insert(choice.clone()) && is_read(choice))?;
    for index in 0..chosen.len() {
        if std::mem::take(&mut chosen[index]) {
            chosen[index] = !(tried.insert(chosen.clone()) && is_read(&chosen));
        }
    }
    Some(chosen)
}
