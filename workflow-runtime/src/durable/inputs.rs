//! The inputs of a run: how they are stored, and whether a later call gives the same ones.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::canonical::canonical;
use super::codec::{Refusal, Writing, decode, encode, write};
use super::imprint::imprint;
use super::json::{self, EncodeError, Order};
use crate::model::{Encoding, StoredValue};
use crate::plan::{Plan, Source};

/// The inputs of a call that are not contexts, by name.
pub struct Inputs<'a>(Vec<(&'static str, Input<'a>)>);

pub(crate) type StoredInputs = BTreeMap<String, StoredValue>;

/// One input, without its type.
pub struct Input<'a>(Box<dyn Given + 'a>);

/// The path of the field that differs, which is empty for the whole value; or `None` if none does.
type Difference = Result<Option<String>, EncodeError>;

trait Given {
    fn store(&self, writing: Writing) -> Result<StoredValue, Refusal>;

    /// `own` is what [`Self::store`] gives.
    fn difference(&self, known: &StoredValue, own: &StoredValue, order: Order) -> Difference;

    fn canonical(&self) -> Option<String>;
}

/// Holds functions, since a parameter for the owned type would have to outlive `'a`.
struct Typed<'a, T: ?Sized> {
    value: &'a T,
    store: fn(&T, Writing) -> Result<StoredValue, Refusal>,
    difference: fn(&T, &StoredValue, &StoredValue, Order) -> Difference,
}

impl<T: Serialize + ?Sized> Given for Typed<'_, T> {
    fn store(&self, writing: Writing) -> Result<StoredValue, Refusal> {
        (self.store)(self.value, writing.of_input())
    }

    fn difference(&self, known: &StoredValue, own: &StoredValue, order: Order) -> Difference {
        (self.difference)(self.value, known, own, order)
    }

    fn canonical(&self) -> Option<String> {
        canonical(self.value).ok()
    }
}

impl<'a> Input<'a> {
    /// An input that need not decode, and so is compared by its text.
    pub fn borrowed<T: Serialize + ?Sized>(value: &'a T) -> Self {
        let difference =
            |value: &T, known: &StoredValue, _: &StoredValue, order| match known.encoding {
                Encoding::Json => json::first_difference(&known.text, value, order),
                _ => Ok(encode(value, Writing::FORMAT_1)
                    .ok()
                    .is_none_or(|it| it != *known)
                    .then(String::new)),
            };
        Self(Box::new(Typed { value, store: encode, difference }))
    }

    pub fn owned<T: Serialize + DeserializeOwned>(value: &'a T) -> Self {
        Self::decoded_as::<T, T>(value)
    }

    /// An input that is compared with the `Owned` that its stored text gives today.
    pub(crate) fn decoded_as<T, Owned>(value: &'a T) -> Self
    where
        T: Serialize + ?Sized,
        Owned: DeserializeOwned + Borrow<T>,
    {
        let store = |value: &T, writing| Ok(write::<T, Owned>(value, writing)?.stored);
        Self(Box::new(Typed { value, store, difference: difference_as_decoded::<T, Owned> }))
    }
}

fn difference_as_decoded<T, Owned>(
    value: &T,
    known: &StoredValue,
    own: &StoredValue,
    order: Order,
) -> Difference
where
    T: Serialize + ?Sized,
    Owned: DeserializeOwned + Borrow<T>,
{
    if known.encoding == Encoding::Json && own.encoding == Encoding::Json {
        return json::first_difference_as_decoded::<T, Owned>(&known.text, value, order);
    }
    // Each is decoded, so that what the type drops on its way is missing from both.
    let (Ok(old), Ok(new)) = (decode::<Owned>(known), decode::<Owned>(own)) else {
        return Ok(Some(String::new()));
    };
    let (old, new) = (old.borrow(), new.borrow());
    let field = json::first_difference(&json::encode_input(old, usize::MAX)?, new, order)?;
    // Two values may have the same JSON.
    Ok(field.or_else(|| (imprint(old) != imprint(new)).then(String::new)))
}

/// Whether two texts that were written as inputs stand for the same `T`.
pub(super) fn are_equal<T: Serialize + DeserializeOwned>(
    known: &StoredValue,
    given: &StoredValue,
) -> bool {
    let difference = |value| difference_as_decoded::<T, T>(&value, known, given, Order::Ignored);
    known == given || matches!(decode::<T>(given).map(difference), Ok(Ok(None)))
}

/// Why the inputs of a call are not taken.
pub(crate) enum InputTrouble {
    Refused(Refusal),
    /// The rest of a sentence about the run.
    Mismatch(String),
}

impl<'a> Inputs<'a> {
    pub fn new<const N: usize>(inputs: [(&'static str, Input<'a>); N]) -> Self {
        Self(inputs.into())
    }

    /// The texts that begin a run. The refusal is a whole sentence.
    pub(crate) fn store(&self, writing: Writing) -> Result<StoredInputs, Refusal> {
        let store = |(name, input): &(&str, Input<'_>)| {
            Ok((
                (*name).to_owned(),
                input.0.store(writing).map_err(|refusal| of_input(name, refusal))?,
            ))
        };
        self.0.iter().map(store).collect()
    }

    /// Compares these inputs with those that the run began with. Gives new texts for those that were
    /// stored so that they do not decode.
    pub(crate) fn compare(
        &self,
        known: &StoredInputs,
        plan: &Plan,
        writing: Writing,
    ) -> Result<StoredInputs, InputTrouble> {
        let mismatch = |why| Err(InputTrouble::Mismatch(why));
        if let Some(gone) = known.keys().find(|&known| self.0.iter().all(|(name, _)| name != known))
        {
            return mismatch(format!("began with the input `{gone}`, which is gone"));
        }
        let mut renewed = StoredInputs::new();
        for &(name, Input(ref input)) in &self.0 {
            let refused = |refusal| InputTrouble::Refused(of_input(name, refusal));
            let (known, own) = (known.get(name), input.store(writing));
            let field = match known {
                Some(StoredValue { encoding: Encoding::Canonical, text }) => {
                    if input.canonical().as_ref() == Some(text) {
                        renewed.extend(own.ok().map(|own| (name.to_owned(), own)));
                        continue;
                    }
                    own.map_err(refused).map(|_| Some(String::new()))?
                }
                Some(known) => match own.map_err(refused)? {
                    own if own == *known => None,
                    own => input
                        .difference(known, &own, order_of(plan, name))
                        .map_err(|why| refused(Refusal::does_not("encode", why)))?,
                },
                None if own.map_err(refused)? == StoredValue::json("null") => None,
                None => return mismatch(format!("began without the input `{name}`")),
            };
            if let Some(field) = field {
                let place =
                    if field.is_empty() { field } else { format!(": `{name}{field}` differs") };
                return mismatch(format!("began with another value of the input `{name}`{place}"));
            }
        }
        Ok(renewed)
    }
}

fn of_input(name: &str, refusal: Refusal) -> Refusal {
    refusal.of(format_args!("the input `{name}`"))
}

fn order_of(plan: &Plan, name: &str) -> Order {
    let input = plan.inputs.iter().position(|input| input.name == name);
    if input.is_some_and(|input| feeds_each(plan, input as u16)) {
        Order::Counts
    } else {
        Order::Ignored
    }
}

/// Whether an `each` takes its items from the input or a field of it, here or in a nested workflow.
fn feeds_each(plan: &Plan, input: u16) -> bool {
    plan.nodes.iter().any(|node| {
        let edges = node.edges.iter().filter(|edge| edge.source == Source::Input(input));
        edges.filter_map(|edge| edge.port).any(|port| {
            node.attributes.each.is_some() && node.attributes.each_port == port
                || node.attributes.inner.is_some_and(|inner| feeds_each(inner(), port))
        })
    })
}
