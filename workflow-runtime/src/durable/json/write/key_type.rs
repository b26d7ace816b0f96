//! Tells a key that can only be a string from one that could be a number too.
//!
//! An untagged enum may have both `1` and `"1"` as keys, which have the same JSON. The number keeps the
//! plain text, and the string is marked. A `String` must stay plain, and serde shows both strings
//! alike, so the name of the key's type decides.

use std::any::type_name;

/// The type of the key that is being written, without the newtypes passed so far.
#[derive(Clone, Copy, Default)]
pub struct KeyType(&'static str);

impl KeyType {
    pub fn of<T: ?Sized>() -> Self {
        Self(type_name::<T>())
    }

    /// Goes on to `Inner`, if the key's own type is the one that serde calls `name`. An untagged enum
    /// gives the name of its variant's content instead.
    pub fn unwrap<Inner: ?Sized>(&mut self, name: &str) {
        if !self.0.is_empty() && self.name() == name {
            *self = Self::of::<Inner>();
        }
    }

    /// Whether the reader could take this string for a key of another kind.
    pub fn is_ambiguous(self, text: &[u8]) -> bool {
        super::super::marks::is_integer_or_boolean(text)
            && !matches!(self.name(), "str" | "String" | "char" | "Path" | "PathBuf")
            && !self.0.ends_with("str>")
    }

    fn name(self) -> &'static str {
        let path = self.0.split('<').next().unwrap_or_default();
        path.rsplit([':', '&']).next().unwrap_or_default()
    }
}
