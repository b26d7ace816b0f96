//! The settings of rustfmt that the formatter has to follow too.

use toml::{Table, Value};
use unicode_width::UnicodeWidthStr;

pub struct Style {
    pub max_width: usize,
    /// The columns that the arguments of an attribute may take on one line.
    pub attribute_width: usize,
    /// How many empty lines may stand in a row.
    pub max_empty_lines: usize,
    pub has_trailing_commas: bool,
    /// Parameters line up under the first, rather than being indented by a level.
    pub is_visual: bool,
    tab_spaces: usize,
    hard_tabs: bool,
    /// Whether lines end in CRLF. `None` follows the first line of each file.
    pub crlf: Option<bool>,
    pub formats_nothing: bool,
    pub skips_workflows: bool,
}

impl Style {
    /// Reads what `rustfmt --print-config` prints.
    pub fn new(config: &Table) -> Option<Self> {
        let number = |name| usize::try_from(config.get(name)?.as_integer()?).ok();
        let is_on = |name| config.get(name).and_then(Value::as_bool) == Some(true);
        let word = |name| config.get(name).and_then(Value::as_str);
        let skipped = config.get("skip_macro_invocations").and_then(Value::as_array);
        let is_ours = |name: &Value| matches!(name.as_str(), Some("workflow" | "*"));
        Some(Self {
            max_width: number("max_width")?,
            attribute_width: number("attr_fn_like_width")?,
            max_empty_lines: number("blank_lines_upper_bound").unwrap_or(1),
            has_trailing_commas: word("trailing_comma") != Some("Never"),
            is_visual: word("indent_style") == Some("Visual"),
            tab_spaces: number("tab_spaces")?,
            hard_tabs: is_on("hard_tabs"),
            crlf: match word("newline_style")? {
                "Unix" => Some(false),
                "Windows" => Some(true),
                "Native" => Some(cfg!(windows)),
                _ => None,
            },
            formats_nothing: is_on("disable_all_formatting"),
            skips_workflows: skipped.is_some_and(|names| names.iter().any(is_ours)),
        })
    }

    pub fn indentation(&self, depth: usize) -> String {
        if self.hard_tabs { "\t".repeat(depth) } else { " ".repeat(depth * self.tab_spaces) }
    }

    /// The white space that takes a number of columns.
    pub fn padding(&self, columns: usize) -> String {
        let depth = columns.checked_div(self.tab_spaces).unwrap_or(0);
        self.indentation(depth) + &" ".repeat(columns - depth * self.tab_spaces)
    }

    /// The column at which a text ends.
    pub fn column(&self, text: &str) -> usize {
        self.width(text.rsplit('\n').next().unwrap_or_default())
    }

    /// The number of whole levels in an indentation.
    pub fn depth(&self, indentation: &str) -> usize {
        self.width(indentation).checked_div(self.tab_spaces).unwrap_or(0)
    }

    /// The columns that a line takes.
    pub fn width(&self, line: &str) -> usize {
        let tabs = line.matches('\t').count();
        line.split('\t').map(UnicodeWidthStr::width).sum::<usize>() + tabs * self.tab_spaces
    }
}
