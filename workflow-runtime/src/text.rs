//! Wording that reports, progress and diagrams share.

use std::time::Duration;

/// `text` on one line, with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders_text {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// `text` on one line of at most `width` characters.
pub fn shortened(text: &str, width: usize) -> String {
    let line = printable(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    if line.chars().count() <= width {
        return line;
    }
    line.chars().take(width - 1).chain(['…']).collect()
}

/// The first `most` characters of `text`, and a sign if it has more.
#[cfg(feature = "durable")]
pub fn abridged(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A duration to about three digits: `250ms`, `1.5s`, `2min 5s`.
pub fn brief(duration: Duration) -> String {
    let (unit, size) = match duration.as_nanos() {
        0 => return "0s".to_owned(),
        1..1_000 => ("ns", 1e-9),
        1_000..999_500 => ("µs", 1e-6),
        999_500..999_500_000 => ("ms", 1e-3),
        999_500_000..59_950_000_000 => ("s", 1.0),
        _ => {
            let seconds = duration.saturating_add(Duration::from_millis(500)).as_secs();
            return match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
                (0, minutes, 0) => format!("{minutes}min"),
                (0, minutes, seconds) => format!("{minutes}min {seconds}s"),
                (hours, 0, _) => format!("{hours}h"),
                (hours, minutes, _) => format!("{hours}h {minutes}min"),
            };
        }
    };
    let value = duration.as_secs_f64() / size;
    let scale = 10_f64.powi(2 - value.log10().max(0.0) as i32);
    format!("{}{unit}", (value * scale).round() / scale)
}

/// `1 node`, `2 nodes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_keep_three_digits_and_round_into_the_next_unit() {
        let cases = [
            (0, "0s"),
            (1, "1ns"),
            (1_234, "1.23µs"),
            (999_700, "1ms"),
            (12_340_000, "12.3ms"),
            (250_000_000, "250ms"),
            (1_500_000_000, "1.5s"),
            (59_990_000_000, "1min"),
            (125_000_000_000, "2min 5s"),
            (3_599_900_000_000, "1h"),
            (5_400_000_000_000, "1h 30min"),
        ];
        for (nanos, text) in cases {
            assert_eq!(brief(Duration::from_nanos(nanos)), text);
        }
        assert_eq!(brief(Duration::MAX), "5124095576030431h");
    }

    #[test]
    fn control_characters_are_spelled_out() {
        let text = printable("é\u{1b}[2J\r\n\u{9b}\u{7f}\u{202e}\"");
        assert_eq!(text, r#"é\u{1b}[2J\r\n\u{9b}\u{7f}\u{202e}""#);
    }
}
