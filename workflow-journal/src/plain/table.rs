//! Rows of text in columns.

use comfy_table::{Table, presets};
use workflow_runtime::__private::backend::printable;

/// How many characters of a value or an error are shown without `--full`.
pub const WIDTH: usize = 100;

pub fn shortened(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}… ({} bytes)", &text[..end], text.len()),
        None => text.to_owned(),
    }
}

pub fn unless_zero(number: u32) -> String {
    if number == 0 { String::new() } else { number.to_string() }
}

/// The last column may be of any length, so it stays out of the alignment.
pub fn table<const COLUMNS: usize>(rows: impl Iterator<Item = [String; COLUMNS]>) -> String {
    let (mut table, mut ends) = (Table::new(), Vec::new());
    table.load_preset(presets::NOTHING);
    for row in rows {
        let mut cells = Vec::from(row.map(|cell| printable(&cell)));
        ends.extend(cells.pop());
        table.add_row(cells);
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    let lines = table.lines().zip(ends).map(|(start, end)| (start + &end).trim_end().to_owned());
    Vec::from_iter(lines).join("\n")
}
