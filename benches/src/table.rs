use comfy_table::{CellAlignment, presets};

/// A Markdown table of figures, with a label at the start of each row.
pub struct Table(comfy_table::Table);

impl Table {
    /// Starts a table whose top left corner says what it measures.
    pub fn new(corner: &str, columns: impl IntoIterator<Item: ToString>) -> Self {
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::ASCII_MARKDOWN).set_header(labelled(corner, columns));
        for column in table.column_iter_mut().skip(1) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        Self(table)
    }

    /// Adds a row.
    pub fn row(&mut self, label: &str, cells: impl IntoIterator<Item: ToString>) {
        self.0.add_row(labelled(label, cells));
    }

    /// Prints the table after a blank line.
    pub fn print(self) {
        println!("\n{}", self.0);
    }
}

fn labelled(label: &str, cells: impl IntoIterator<Item: ToString>) -> Vec<String> {
    std::iter::once(label.to_owned()).chain(cells.into_iter().map(|c| c.to_string())).collect()
}

/// Writes a figure with three significant digits or more, and NaN (not measured) as a dash.
pub fn cell(figure: f64) -> String {
    match figure.abs() {
        size if size.is_nan() => "-".to_owned(),
        ..10.0 => format!("{figure:.2}"),
        ..100.0 => format!("{figure:.1}"),
        _ => format!("{figure:.0}"),
    }
}
