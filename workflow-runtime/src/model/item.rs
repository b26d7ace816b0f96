//! What tells one item of an `each`, or one round of a `repeat`, from the others.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{self, Debug, Display, Formatter};
use std::ops::RangeInclusive;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// The bytes of a key that a path writes as `%XX`.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A part of a node, as a path names it: an item's index, its key, escaped, or a round.
///
/// Two items are equal just when their texts are, so a key that spells an index is a `Number`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Number(usize),
    Text(Arc<str>),
    /// A round of the node itself, or of one of its items. Rounds sort by item, and then by number.
    Round(Option<Arc<Item>>, u32),
}

impl Item {
    /// The round `number` of a node or an `item`; without a number, that node or item.
    pub fn in_round(item: Option<Self>, number: Option<u32>) -> Option<Self> {
        let Some(number) = number else { return item };
        Some(Self::Round(item.map(Arc::new), number))
    }

    /// Undoes [`Self::in_round`].
    pub fn split_round(part: Option<&Self>) -> (Option<&Self>, Option<u32>) {
        match part {
            Some(Self::Round(item, number)) => (item.as_deref(), Some(*number)),
            item => (item, None),
        }
    }

    /// All the rounds of a node or an `item`.
    pub(crate) fn rounds_of(item: &Option<Self>) -> RangeInclusive<Option<Self>> {
        let round = |number| Self::in_round(item.clone(), Some(number));
        round(0)..=round(u32::MAX)
    }

    /// What follows a node's name in a path: nothing, `[3]`, `[windows]`, `@0` or `[3]@0`.
    pub(crate) fn label(part: Option<&Self>) -> String {
        let (item, round) = Self::split_round(part);
        let item = item.map(|item| format!("[{item}]"));
        item.into_iter().chain(round.map(|round| format!("@{round}"))).collect()
    }

    /// Reads what [`Self::label`] writes. Gives `None` for an empty label, and for any other text.
    pub(crate) fn parse_label(label: &str) -> Option<Self> {
        let (item, round) = match label.split_once('@') {
            Some((item, round)) => (item, Some(round.parse().ok()?)),
            None => (label, None),
        };
        let item = match item {
            "" => None,
            _ => Some(Self::parse(item.strip_prefix('[')?.strip_suffix(']')?)),
        };
        Self::in_round(item, round)
    }

    /// Reads what stands in the brackets of a path.
    pub fn parse(text: &str) -> Self {
        let number = text.parse::<usize>().ok().filter(|number| number.to_string() == text);
        number.map_or_else(|| Self::Text(text.into()), Self::Number)
    }

    /// The item that a `key` names, as the user's closure gave it.
    pub(crate) fn of_key(key: &str) -> Self {
        Self::parse(&Cow::from(utf8_percent_encode(key, ESCAPED)))
    }

    /// The key as the user's closure gave it.
    pub(crate) fn unescaped(&self) -> String {
        percent_decode_str(&self.to_string()).decode_utf8_lossy().into_owned()
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => Display::fmt(number, f),
            Self::Text(text) => f.write_str(text),
            Self::Round(..) => f.write_str(&Self::label(Some(self))),
        }
    }
}

impl Debug for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// Turns the keys of one collection into distinct items.
#[derive(Default)]
pub(crate) struct Namer {
    /// How often each key has come.
    seen: HashMap<String, usize>,
}

impl Namer {
    /// The second of two equal keys is `key#2`. No key spells that, since its own `#` is escaped.
    pub fn name(&mut self, key: String) -> Item {
        let item = Item::of_key(&key);
        match *self.seen.entry(key).and_modify(|count| *count += 1).or_insert(1) {
            1 => item,
            count => Item::parse(&format!("{item}#{count}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_keys_give_distinct_items_whose_stored_text_never_changes() {
        let keys = ["a-Z_0.9", "a", "a", "a#2", "a", "", "", "7", "07", "é/[] %\n"];
        let mut namer = Namer::default();
        let items = keys.map(|key| namer.name(key.to_owned()));
        assert_eq!(
            format!("{items:?}"),
            "[a-Z_0.9, a, a#2, a%232, a#3, , #2, 7, 07, %C3%A9%2F%5B%5D%20%25%0A]"
        );
        assert!(items.iter().all(|item| Item::parse(&item.to_string()) == *item));
        assert_eq!(items[9].unescaped(), keys[9]);
    }
}
