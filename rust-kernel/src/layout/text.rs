//! Fitting text without a font.

/// The sizes of a card's counts and of its notes, beside that of its label.
pub(super) const COUNT_SCALE: f64 = 12.0 / 14.0;
pub(super) const SMALL_SCALE: f64 = 11.0 / 14.0;

/// A name on one line of small text, cut short if it is wider than `longest`.
pub(super) fn shorten(name: &str, longest: f64) -> String {
    let mut short = String::new();
    for letter in name.chars() {
        short.push(letter);
        if measure(&short) * SMALL_SCALE > longest {
            short.pop();
            short.pop();
            return short.trim_end().to_owned() + "…";
        }
    }
    short
}

/// A label in lines of about `longest`, cut short when it needs more than four.
pub(super) fn wrap(label: &str, longest: f64) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in label.split_ascii_whitespace() {
        let mut line = lines.pop().unwrap_or_default();
        if !line.is_empty() && measure(&line) + measure(word) + 5.0 > longest {
            lines.push(std::mem::take(&mut line));
        }
        line.extend((!line.is_empty()).then_some(' '));
        for letter in word.chars() {
            if measure(&line) > longest * 1.4 {
                lines.push(std::mem::take(&mut line));
            }
            line.push(letter);
        }
        lines.push(line);
        if lines.len() > 4 {
            lines.truncate(4);
            lines[3].push('…');
            break;
        }
    }
    lines
}

/// A generous guess at the width of a line of a label: the reader's font is not known.
pub(super) fn measure(line: &str) -> f64 {
    let width = |letter: char| match letter {
        'i' | 'l' | 'j' | 't' | 'f' | 'r' | 'I' | ' ' | '.' | ',' | '\'' => 5.0,
        'm' | 'w' | 'M' | 'W' | '…' | '\u{2e80}'.. => 14.0,
        '<' | '>' | '&' | '%' | '@' | '#' | '+' | '=' => 13.0,
        'A'..='Z' | '{' | '}' | '\u{370}'.. => 10.5,
        _ => 8.7,
    };
    line.chars().map(width).sum::<f64>().ceil()
}
