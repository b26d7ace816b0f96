//! Whether a run is given the input that it was started with, and where it is not.

use std::borrow::{Borrow, Cow};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::depth::Depth;
use super::marks::{self, Hint};
use super::path::{Path, Step};
use super::read::{Cursor, Read, read};
use super::write::{EncodeError, encode_input, encode_with_hints};

/// Whether the order of a map's entries counts. That of a `HashMap`, a `HashSet` or a struct's fields
/// never does, and that of a list always does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Maps with the same entries are equal.
    Ignored,
    /// For an input that feeds an `each`, which numbers the entries.
    Counts,
}

/// The path at which `given` differs from the value that [`encode_input`] wrote as `stored`, or `None`
/// if they are equal. NaN equals NaN, and -0.0 equals 0.0.
///
/// A path reads `.lines[3].sku`, and is empty for the whole value. It shows no data: the key of a map
/// is `[_]`. The error is that of encoding `given`.
pub fn first_difference<T: Serialize + ?Sized>(
    stored: &str,
    given: &T,
    order: Order,
) -> Result<Option<String>, EncodeError> {
    if encode_input(given, stored.len()).is_ok_and(|given| given == stored) {
        return Ok(None);
    }
    let given = encode_with_hints(given)?;
    Ok(compare(stored, &given, order, Depth::default()).err().map(|path| path.to_string()))
}

/// As [`first_difference`], after `stored` has been decoded as today's `T`, which may have gained or
/// lost fields. A text that does not decode differs at the field that fails.
pub fn first_difference_as_decoded<T: Serialize + ?Sized, Owned: DeserializeOwned + Borrow<T>>(
    stored: &str,
    given: &T,
    order: Order,
) -> Result<Option<String>, EncodeError> {
    // This also serves a type that does not read back all that it writes.
    if first_difference(stored, given, order)?.is_none() {
        return Ok(None);
    }
    match read::<Owned>(stored) {
        Ok(value) => first_difference(&encode_input(value.borrow(), usize::MAX)?, given, order),
        Err(error) => Ok(Some(error.field())),
    }
}

/// `Err` is the path of a difference.
type Compared<T = ()> = Result<T, Path>;

fn require(is_equal: bool) -> Compared {
    if is_equal { Ok(()) } else { Err(Path::default()) }
}

/// A text that is not JSON equals no value.
fn parsed<T>(read: Read<T>) -> Compared<T> {
    read.map_err(|_| Path::default())
}

fn within(compared: Compared, step: impl FnOnce() -> Step) -> Compared {
    compared.map_err(|mut path| {
        path.push_outer(step());
        path
    })
}

/// Compares the texts of two values. Only `given` has hints.
fn compare(stored: &str, given: &str, order: Order, depth: Depth) -> Compared {
    if stored == given {
        return Ok(());
    }
    let [mut old, mut new] = [stored, given].map(Cursor::new);
    // The writer has not looked at the depth of a `RawValue`.
    let inner = || depth.in_brackets().map_err(|_| Path::default());
    if old.is_at_mark() || new.is_at_mark() {
        let is_nan = |mut cursor: Cursor| {
            cursor.mark(marks::FLOAT).is_ok_and(|text| text.is_some_and(|it| it.ends_with("NaN")))
        };
        require(is_nan(old) && is_nan(new))
    } else if old.eat("[") && new.eat("[") {
        compare_arrays(old, new, order, inner()?)
    } else if stored.starts_with('{') && given.starts_with('{') {
        compare_objects(parsed(Object::of(stored))?, parsed(Object::of(given))?, order, inner()?)
    } else {
        require(scalar(stored) == scalar(given))
    }
}

/// One spelling for equal scalars. Releases of `serde_json` differ in the `+` of an exponent.
fn scalar(text: &str) -> Cow<'_, str> {
    match text.as_bytes() {
        b"-0.0" => "0.0".into(),
        [b'0'..=b'9' | b'-', ..] => text.replace('+', "").into(),
        _ => text.into(),
    }
}

fn compare_arrays(mut old: Cursor, mut new: Cursor, order: Order, depth: Depth) -> Compared {
    let mut index = 0;
    loop {
        let compared = match (element(&mut old, index)?, element(&mut new, index)?) {
            (None, None) => return Ok(()),
            (Some(stored), Some(given)) => compare(stored, given, order, depth),
            _ => require(false),
        };
        within(compared, || Step::Index(index))?;
        index += 1;
    }
}

fn element<'a>(array: &mut Cursor<'a>, index: usize) -> Compared<Option<&'a str>> {
    let is_there = parsed(array.has_member(index == 0, b']'))?;
    parsed(is_there.then(|| array.skip()).transpose())
}

fn compare_objects(mut old: Object, mut new: Object, order: Order, depth: Depth) -> Compared {
    let is_in_order = old.keys().eq(new.keys());
    old.members.sort_by_key(|&(key, _)| key);
    new.members.sort_by_key(|&(key, _)| key);
    for index in 0..old.members.len().max(new.members.len()) {
        let (key, compared) = match (old.members.get(index), new.members.get(index)) {
            (Some(&(key, stored)), Some(&(new_key, given))) if key == new_key => {
                (key, compare(stored, given, order, depth))
            }
            // Both sides are sorted, so the lesser key is the one that the other side lacks.
            (stored, given) => {
                let keys = stored.into_iter().chain(given).map(|&(key, _)| key);
                (keys.min().unwrap_or_default(), require(false))
            }
        };
        within(compared, || new.step_to(key))?;
    }
    let is_unordered = matches!(new.hint, Some(Hint::Fields | Hint::Hashed));
    require(is_in_order || is_unordered || order == Order::Ignored)
}

struct Object<'a> {
    hint: Option<Hint>,
    /// The texts of each key and its value.
    members: Vec<(&'a str, &'a str)>,
}

impl<'a> Object<'a> {
    fn of(text: &'a str) -> Read<Self> {
        let mut cursor = Cursor::new(text);
        cursor.expect("{")?;
        let hint = Hint::ALL.into_iter().find(|hint| cursor.eat(hint.member()));
        let mut members = Vec::new();
        while cursor.has_member(hint.is_none() && members.is_empty(), b'}')? {
            let is_marked = cursor.opens_entry()?;
            let key = cursor.skip()?;
            cursor.expect(if is_marked { "," } else { ":" })?;
            members.push((key, cursor.skip()?));
            if is_marked {
                cursor.expect("]")?;
            }
        }
        Ok(Self { hint, members })
    }

    fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.members.iter().map(|&(key, _)| key)
    }

    fn step_to(&self, key: &str) -> Step {
        match (self.hint, Cursor::new(key).string()) {
            (Some(Hint::Fields | Hint::Document), Ok(name)) => Step::Field(name.into_owned()),
            _ => Step::Entry,
        }
    }
}
