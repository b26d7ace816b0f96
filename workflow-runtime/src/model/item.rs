//! What tells one item of an `each` from the others.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{self, Debug, Display, Formatter};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// The bytes of a key that a path writes as `%XX`.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// What stands in the brackets of a path: an item's index, or its key, escaped.
///
/// Two items are equal just when their texts are, so a key that spells an index is a `Number`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Number(usize),
    Text(Arc<str>),
}

impl Item {
    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Self {
        let number = text.parse::<usize>().ok().filter(|number| number.to_string() == text);
        number.map_or_else(|| Self::Text(text.into()), Self::Number)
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
        let escaped = Cow::from(utf8_percent_encode(&key, ESCAPED)).into_owned();
        match *self.seen.entry(key).and_modify(|count| *count += 1).or_insert(1) {
            1 => Item::parse(&escaped),
            count => Item::parse(&format!("{escaped}#{count}")),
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
