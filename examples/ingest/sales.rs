//! Finds and reads CSV files of sales.

use anyhow::{Context, Result, bail, ensure};
use csv::{ByteRecord, ReaderBuilder, Trim};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// The quantity sold of each product, in a type that no sum of `i64` rows overflows.
pub type Totals = BTreeMap<String, i128>;

pub async fn list(directory: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = || format!("cannot read {}", directory.display());
    let mut entries = tokio::fs::read_dir(directory).await.with_context(unreadable)?;
    let mut files = Vec::new();
    while let Some(entry) = entries.next_entry().await.with_context(unreadable)? {
        files.push(entry.path());
    }
    files.retain(|file| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("csv")));
    files.sort();
    Ok(files)
}

pub fn read(file: &Path, delimiter: u8) -> Result<Totals> {
    let bytes = std::fs::read(file)?;
    let mut builder = ReaderBuilder::new();
    let mut reader =
        builder.delimiter(delimiter).trim(Trim::All).flexible(true).from_reader(&*bytes);
    let columns = Columns::find(reader.byte_headers()?).context("line 1")?;

    let mut totals = Totals::new();
    for row in reader.byte_records() {
        let row = row?;
        if !row.as_slice().is_empty() {
            let sale = columns.read(&row);
            let (product, quantity) =
                sale.with_context(|| format!("line {}", line(&bytes, &row)))?;
            *totals.entry(product).or_default() += i128::from(quantity);
        }
    }
    Ok(totals)
}

struct Columns {
    count: usize,
    product: usize,
    quantity: usize,
}

impl Columns {
    fn find(header: &ByteRecord) -> Result<Self> {
        let titles: Vec<_> = header.iter().map(String::from_utf8_lossy).collect();
        let find = |name: &str| {
            let mut found = (0..titles.len()).filter(|&i| titles[i].eq_ignore_ascii_case(name));
            match (found.next(), found.next()) {
                (Some(column), None) => Ok(column),
                (None, _) => {
                    bail!("no column {name:?} in the header {titles:?}; check --delimiter")
                }
                _ => bail!("two columns are named {name:?}"),
            }
        };
        Ok(Self { count: header.len(), product: find("product")?, quantity: find("quantity")? })
    }

    fn read(&self, row: &ByteRecord) -> Result<(String, i64)> {
        ensure!(row.len() == self.count, "{} column(s), not {}", row.len(), self.count);
        let text = |column: usize| str::from_utf8(&row[column]).context("not UTF-8");
        let (product, quantity) = (text(self.product)?.trim(), text(self.quantity)?.trim());
        ensure!(!product.is_empty(), "the product is missing");
        let Ok(quantity) = quantity.parse() else {
            bail!("the quantity {quantity:?} is not a plain whole number, such as 1200");
        };
        // One product, whatever its case and however its accents are encoded.
        Ok((product.nfkc().flat_map(char::to_lowercase).collect(), quantity))
    }
}

/// A row's own line number is that of the blank lines before it, and one short after a `\r\n`.
fn line(bytes: &[u8], row: &ByteRecord) -> u64 {
    let position = row.position().expect("a row that was read has a position");
    let gap = bytes[position.byte() as usize..].iter().take_while(|byte| b"\r\n".contains(byte));
    position.line() + gap.filter(|&&byte| byte == b'\n').count() as u64
}
