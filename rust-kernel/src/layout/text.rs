//! Fitting text without a font. The stage asks for Arial, or for a font that is no wider.

/// The widths of Arial Bold from the space to the tilde, in fiftieths of its size. Signs that are much wider
/// in DejaVu Sans Condensed have those widths.
const WIDTHS: [u8; 95] = [
    14, 17, 24, 38, 28, 44, 36, 12, 17, 17, 19, 38, 14, 17, 14, 14, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28,
    17, 17, 38, 38, 38, 31, 49, 36, 36, 36, 36, 33, 31, 39, 36, 14, 28, 36, 31, 42, 36, 39, 33, 39, 36, 33,
    31, 36, 33, 47, 33, 33, 31, 17, 14, 17, 38, 28, 17, 28, 31, 28, 31, 28, 17, 31, 31, 14, 14, 28, 14, 44,
    31, 31, 31, 31, 19, 28, 17, 31, 28, 39, 28, 28, 25, 30, 14, 30, 38,
];
/// What is allowed for a font that is a little wider.
const ALLOWANCE: f64 = 1.04;
/// Plain text is about as wide as bold text of this share of its size.
pub(super) const PLAIN: f64 = 0.94;

/// The width of a line of bold text.
pub(super) fn measure(line: &str, size: f64) -> f64 {
    let width = |letter: char| match letter {
        ' '..='~' => WIDTHS[letter as usize - 32],
        '\u{300}'..='\u{36f}' => 0,
        'ж' | 'м' | 'ф' | 'ш' | 'щ' | 'ы' | 'ю' | '\u{400}'..='\u{42f}' | 'À'..='Þ' => 42,
        '…' | '\u{2e80}'..='\u{ffff}' => 50,
        '\u{10000}'.. => 62,
        _ => 32,
    };
    (line.chars().map(|letter| f64::from(width(letter))).sum::<f64>() / 50.0 * size * ALLOWANCE).ceil()
}

/// A name on one line, cut short if it is wider than `room`.
pub(super) fn shorten(name: &str, size: f64, room: f64) -> String {
    let mut short: String = name.chars().take(200).collect();
    if measure(&short, size) <= room {
        return short;
    }
    while measure(&short, size) + size > room && short.pop().is_some() {}
    short.trim_end().to_owned() + "…"
}

/// A label in lines, and whether a word had to be broken or the end left out.
pub(super) fn wrap(label: &str, size: f64, room: f64, most_lines: usize) -> (Vec<String>, bool) {
    let (mut lines, mut line, mut is_cut) = (Vec::new(), String::new(), false);
    let fits = |line: &str| measure(line.trim_end(), size) <= room;
    let label: String =
        label.split_whitespace().flat_map(|word| word.chars().chain([' '])).take(400).collect();
    for word in label.split_inclusive([' ', '-', '/', '_']) {
        if !line.is_empty() && !fits(&(line.clone() + word)) && fits(word) {
            lines.push(std::mem::take(&mut line));
        }
        for letter in word.chars() {
            line.push(letter);
            if !fits(&line) {
                line.pop();
                let (mut rest, has_spaces) = (letter.to_string(), letter < '\u{2e80}');
                if has_spaces && line.chars().count() > 4 {
                    // The hyphen takes the room of a letter, and no letter is left alone on the next line.
                    line.pop().into_iter().for_each(|last| rest.insert(0, last));
                    line.push('-');
                }
                lines.push(std::mem::replace(&mut line, rest));
                is_cut |= has_spaces;
            }
        }
    }
    lines.push(line);
    if lines.len() > most_lines {
        let rest = lines.split_off(most_lines - 1).concat();
        lines.push(shorten(&rest, size, room));
        is_cut = true;
    }
    (lines.iter().map(|line| line.trim_end().to_owned()).collect(), is_cut)
}
