//! Where a file's rows have their product and quantity.

use super::row::Cells;
use super::splitter::{Record, Splitter};
use anyhow::{Result, ensure};

pub struct Columns {
    count: usize,
    product: usize,
    quantity: usize,
}

impl Columns {
    /// `None` if these cells are no header.
    pub fn find(titles: &[String]) -> Result<Option<Self>> {
        let named = |name: &str| -> Vec<_> {
            (0..titles.len()).filter(|&i| content(&titles[i]).eq_ignore_ascii_case(name)).collect()
        };
        let (products, quantities) = (named("product"), named("quantity"));
        let (Some(&product), Some(&quantity)) = (products.first(), quantities.first()) else {
            return Ok(None);
        };
        ensure!(products.len() == 1, "two columns are named \"product\"");
        ensure!(quantities.len() == 1, "two columns are named \"quantity\"");
        Ok(Some(Self { count: titles.len(), product, quantity }))
    }
}

pub struct Layout {
    pub splitter: Splitter,
    pub columns: Columns,
}

impl Layout {
    /// The two cells that matter, or why they cannot be told.
    pub fn pick(&self, cells: &[String]) -> Result<Cells, String> {
        let (Columns { count, product, quantity }, found) = (&self.columns, cells.len());
        if found == *count {
            return Ok(Cells {
                product: content(&cells[*product]),
                quantity: content(&cells[*quantity]),
            });
        }
        let delimiter = self.splitter.delimiter;
        let hint = if found > *count { "; is there one in a number or a name?" } else { "" };
        Err(format!("{found} column(s), not {count}, when split at each {delimiter:?}{hint}"))
    }

    /// Tells a cell with line breaks from rows that lie between two stray quotes.
    pub fn is_one_row(&mut self, record: &Record) -> bool {
        if record.lines == 1 {
            return true;
        }
        if record.cells.len() != self.columns.count {
            return false;
        }
        let product = &record.cells[self.columns.product];
        let product_holds_rows =
            product.contains('\n') && product.contains(self.splitter.delimiter);
        record.is_well_quoted() && !product_holds_rows && self.sales_in(record) < 2
    }

    /// How many lines of the record would pass for a sale on their own.
    pub fn sales_in(&mut self, record: &Record) -> usize {
        record.text.lines().filter(|line| self.looks_like_a_sale(line)).count()
    }

    /// Whether the line has a number for a quantity: as it stands, with its last quote closed, or
    /// without its quotes.
    pub fn looks_like_a_sale(&mut self, line: &str) -> bool {
        let readings = [
            self.splitter.split(&format!("{line}\n")),
            self.splitter.split(&format!("{line}\"\n")),
            Some(self.splitter.split_unquoted(line)),
        ];
        let mut picked = readings.iter().flatten().filter_map(|cells| self.pick(cells).ok());
        picked.any(|cells| cells.quantity.parse::<i64>().is_ok())
    }
}

/// A cell without its padding. After a space, as in `3, "tea"`, the parser has left the quotes on.
fn content(cell: &str) -> String {
    let quoted = cell.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let quoted = quoted.filter(|_| cell.starts_with(char::is_whitespace));
    quoted.map_or_else(|| cell.trim().to_owned(), |text| text.trim().replace("\"\"", "\""))
}
