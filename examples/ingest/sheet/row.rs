//! A row, and the sale that it may be.

use anyhow::{Error, Result, bail, ensure};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::sync::Arc;
use unicode_normalization::UnicodeNormalization;

/// The quantity sold of each product, in a type that no sum of `i64` rows overflows.
pub type Totals = BTreeMap<String, i128>;

#[derive(Clone)]
pub struct Row {
    /// The name of the file, without its folder.
    pub file: Arc<OsStr>,
    /// Where the row begins, from 1.
    pub line: u64,
    pub text: String,
    /// The error says why the row has no such cells.
    pub(super) cells: Result<Cells, String>,
}

#[derive(Clone)]
pub(super) struct Cells {
    pub product: String,
    pub quantity: String,
}

pub struct Sale {
    pub file: Arc<OsStr>,
    pub line: u64,
    pub product: String,
    pub quantity: i64,
}

impl Row {
    pub fn into_sale(self) -> Result<Sale> {
        let cells = self.cells.map_err(Error::msg)?;
        let (product, quantity) = (&cells.product, &cells.quantity);
        let is_garbled =
            [product, quantity].iter().any(|it| it.contains(char::REPLACEMENT_CHARACTER));
        ensure!(!is_garbled, "not UTF-8, but perhaps Windows-1252; save the file as \"CSV UTF-8\"");
        ensure!(!product.is_empty(), "the product is missing");
        // After a space, a quote opens no cell for the parser.
        let is_open = product.starts_with('"') && product.matches('"').count() == 1;
        ensure!(!is_open, "a quote is not closed");
        let Ok(quantity) = quantity.parse() else {
            bail!("the quantity {quantity:?} is not a plain whole number, such as 1200");
        };
        // One product, whatever its case and however its accents are encoded.
        let product = product.nfkc().flat_map(char::to_lowercase).collect();
        Ok(Sale { file: self.file, line: self.line, product, quantity })
    }
}
