//! The settings of rustfmt that the formatter has to follow too.

use toml::{Table, Value};
use unicode_width::UnicodeWidthStr;

pub struct Style {
    pub max_width: usize,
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
        let skipped = config.get("skip_macro_invocations").and_then(Value::as_array);
        let is_ours = |name: &Value| matches!(name.as_str(), Some("workflow" | "*"));
        Some(Self {
            max_width: number("max_width")?,
            tab_spaces: number("tab_spaces")?,
            hard_tabs: is_on("hard_tabs"),
            crlf: match config.get("newline_style")?.as_str()? {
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
