//! The inside of one place: its label, its waiting area and its servers.

use serde::Serialize;

const PADDING: f64 = 12.0;
const BODY_TOP: f64 = 33.0;
const BODY_HEIGHT: f64 = 46.0;
const SERVER_AREA: f64 = 80.0;
const QUEUE_PITCH: f64 = 13.0;
const LONGEST_LABEL: f64 = 230.0;

/// Positions inside a card are measured from its corner.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Card {
    pub(super) name: String,
    kind: &'static str,
    label: String,
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) width: f64,
    pub(super) height: f64,
    /// The outline of the waiting area, or of an unlimited station's floor: x, y, width, height.
    #[serde(skip_serializing_if = "Option::is_none")]
    area: Option<[f64; 4]>,
    /// Where waiting items stand, the head first. The rest are only counted.
    queue: Vec<[f64; 2]>,
    /// Where items in service stand.
    seats: Vec<[f64; 2]>,
    /// The distance between seats.
    pitch: f64,
}

impl Card {
    /// A source or an exit.
    pub(super) fn end(kind: &'static str, name: &str, label: &str) -> Self {
        let (label, text) = fit(label);
        let width = (text + 2.0 * PADDING).max(84.0);
        Self { name: name.to_owned(), kind, label, width, height: 54.0, ..Self::default() }
    }

    pub(super) fn station(name: &str, label: &str, servers: Option<u64>) -> Self {
        let mut card = Self { height: 108.0, ..Self::end("station", name, label) };
        card.width = card.width.max(if servers.is_some() { 184.0 } else { 132.0 });
        let inner = card.width - 2.0 * PADDING;
        let Some(servers) = servers else {
            card.pitch = 18.0;
            let columns = ((inner - 8.0) / card.pitch) as u64;
            card.area = Some([PADDING, BODY_TOP, inner, BODY_HEIGHT]);
            card.seats = grid(card.width / 2.0, 2 * columns, columns, card.pitch);
            return card;
        };
        let room = |pitch: f64| ((SERVER_AREA / pitch) as u64, (BODY_HEIGHT / pitch) as u64);
        let fits = |pitch: &f64| room(*pitch).0 * room(*pitch).1 >= servers;
        card.pitch = [26.0, 20.0, 15.0, 11.0].into_iter().find(fits).unwrap_or(7.5);
        let (most_columns, most_rows) = room(card.pitch);
        let shown = servers.min(most_columns * most_rows);
        let columns = shown.div_ceil(shown.div_ceil(most_columns).max(1)).max(1);
        let block = columns as f64 * card.pitch;
        card.seats = grid(card.width - PADDING - block / 2.0, shown, columns, card.pitch);

        let lane = inner - block - 6.0;
        card.area = Some([PADDING, BODY_TOP, lane, BODY_HEIGHT]);
        for column in 0..((lane - 4.0) / QUEUE_PITCH) as u32 {
            let x = PADDING + lane - 10.0 - f64::from(column) * QUEUE_PITCH;
            card.queue
                .extend([0.0, -1.0, 1.0].map(|row| [x, BODY_TOP + BODY_HEIGHT / 2.0 + row * QUEUE_PITCH]));
        }
        card
    }
}

/// `count` points in rows of `columns`, centred on `x` and on the card's body.
fn grid(x: f64, count: u64, columns: u64, pitch: f64) -> Vec<[f64; 2]> {
    let offset = |index: u64, of: u64| (index as f64 - (of - 1) as f64 / 2.0) * pitch;
    let (y, rows) = (BODY_TOP + BODY_HEIGHT / 2.0, count.div_ceil(columns));
    (0..count).map(|i| [x + offset(i % columns, columns), y + offset(i / columns, rows)]).collect()
}

/// A label cut to fit, and a generous guess at its width: the reader's font is not known.
fn fit(label: &str) -> (String, f64) {
    let (mut text, mut width) = (String::new(), 0.0);
    for letter in label.chars() {
        if width > LONGEST_LABEL {
            text.push('…');
            return (text, width + 14.0);
        }
        text.push(letter);
        width += match letter {
            'i' | 'l' | 'j' | 'I' | ' ' | '.' | ',' | '\'' => 5.0,
            'm' | 'w' | 'M' | 'W' | '\u{2e80}'.. => 14.0,
            _ if letter.is_uppercase() => 11.0,
            _ => 9.0,
        };
    }
    (text, width)
}
