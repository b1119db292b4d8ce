//! The inside of one place: its label, its waiting area and its servers.

use serde::Serialize;

use crate::log::catalog::{Place, PlaceKind};

pub(super) const PADDING: f64 = 12.0;
pub(super) const LINE: f64 = 16.0;
const BODY_HEIGHT: f64 = 46.0;
const SERVER_AREA: f64 = 80.0;
const QUEUE_PITCH: f64 = 13.0;
const ITEM_RADIUS: f64 = 5.0;

/// Positions inside a card are measured from its corner.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Card {
    pub(super) name: String,
    kind: PlaceKind,
    /// Its label.
    pub(super) lines: Vec<String>,
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) width: f64,
    pub(super) height: f64,
    /// The outline of the waiting area, an unlimited station's floor or a level's bar: x, y, width, height.
    pub(super) area: Option<[f64; 4]>,
    /// Where waiting items stand, the head first. The rest are only counted.
    pub(super) queue: Vec<[f64; 2]>,
    /// Where items in service stand.
    pub(super) seats: Vec<[f64; 2]>,
    /// The distance between seats.
    pub(super) pitch: f64,
    /// The radius of an item that waits or travels, and of one in a seat.
    item_radius: f64,
    seated_radius: f64,
}

impl Card {
    /// A place's card, at the origin. A compact one is narrower, and its label may take more lines.
    pub(super) fn new(place: &Place, label: &str, compact: bool) -> Self {
        let (least, longest) = match (place.kind, compact) {
            (PlaceKind::Station, false) => (184.0, 230.0),
            (PlaceKind::Station, true) => (156.0, 140.0),
            (_, false) => (84.0, 170.0),
            (_, true) => (72.0, 84.0),
        };
        let lines = wrap(label, longest);
        let labelled = Self {
            name: place.name.clone(),
            kind: place.kind,
            x: 0.0,
            y: 0.0,
            width: lines.iter().map(|line| measure(line) + 2.0 * PADDING).fold(least, f64::max),
            height: 54.0 + LINE * (lines.len() - 1) as f64,
            lines,
            area: None,
            queue: Vec::new(),
            seats: Vec::new(),
            pitch: 0.0,
            item_radius: ITEM_RADIUS,
            seated_radius: ITEM_RADIUS,
        };
        match place.kind {
            PlaceKind::Station => {
                let card = labelled
                    .with_servers((!place.is_unlimited).then_some(place.most as u64), place.queue_limit);
                Self { seated_radius: (ITEM_RADIUS + 1.0).min((card.pitch * 3.0).round() / 10.0), ..card }
            }
            PlaceKind::Level => labelled.with_gauge(),
            PlaceKind::Source | PlaceKind::Exit | PlaceKind::Resource => labelled,
        }
    }

    /// Adds the bar that shows a level.
    fn with_gauge(mut self) -> Self {
        self.width = self.width.max(116.0);
        self.area = Some([PADDING, self.height - 23.0, self.width - 2.0 * PADDING, 12.0]);
        self.height += 18.0;
        self
    }

    /// Adds a station's waiting area and servers, which are unlimited if there is no number.
    fn with_servers(mut self, servers: Option<u64>, queue_limit: Option<u64>) -> Self {
        let top = self.height - 21.0;
        let middle = top + BODY_HEIGHT / 2.0;
        self.height += 54.0;
        let Some(servers) = servers else {
            self.width = self.lines.iter().map(|line| measure(line) + 2.0 * PADDING).fold(132.0, f64::max);
            let inner = self.width - 2.0 * PADDING;
            let columns = ((inner - 8.0) / 18.0) as u64;
            (self.pitch, self.area) = (18.0, Some([PADDING, top, inner, BODY_HEIGHT]));
            self.seats = grid([self.width / 2.0, middle], 2 * columns, columns, self.pitch);
            return self;
        };
        let inner = self.width - 2.0 * PADDING;
        let room =
            |pitch: f64| (((inner / 2.0).min(SERVER_AREA) / pitch) as u64, (BODY_HEIGHT / pitch) as u64);
        let fits = |pitch: &f64| room(*pitch).0 * room(*pitch).1 >= servers;
        self.pitch = [26.0, 20.0, 15.0, 11.0].into_iter().find(fits).unwrap_or(7.5);
        let (most_columns, most_rows) = room(self.pitch);
        let shown = servers.min(most_columns * most_rows);
        let columns = shown.div_ceil(shown.div_ceil(most_columns).max(1)).max(1);
        let block = columns as f64 * self.pitch;
        self.seats = grid([self.width - PADDING - block / 2.0, middle], shown, columns, self.pitch);

        let lane = inner - block - 6.0;
        self.area = Some([PADDING, top, lane, BODY_HEIGHT]);
        let across = ((lane - 4.0) / QUEUE_PITCH) as u64;
        // A queue that is limited to one row's worth stands in single file.
        let rows: &[f64] =
            if queue_limit.is_some_and(|limit| limit <= across) { &[0.0] } else { &[0.0, -1.0, 1.0] };
        for column in 0..across {
            let x = PADDING + lane - 10.0 - column as f64 * QUEUE_PITCH;
            self.queue.extend(rows.iter().map(|row| [x, middle + row * QUEUE_PITCH]));
        }
        self
    }
}

/// `count` points in rows of `columns`, around a centre.
fn grid([x, y]: [f64; 2], count: u64, columns: u64, pitch: f64) -> Vec<[f64; 2]> {
    let offset = |index: u64, of: u64| (index as f64 - (of - 1) as f64 / 2.0) * pitch;
    let rows = count.div_ceil(columns);
    (0..count).map(|i| [x + offset(i % columns, columns), y + offset(i / columns, rows)]).collect()
}

/// A label in lines of about `longest`, cut short when it needs more than four.
fn wrap(label: &str, longest: f64) -> Vec<String> {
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

/// A generous guess at a line's width: the reader's font is not known.
fn measure(line: &str) -> f64 {
    let width = |letter: char| match letter {
        'i' | 'l' | 'j' | 't' | 'f' | 'r' | 'I' | ' ' | '.' | ',' | '\'' => 5.0,
        'm' | 'w' | 'M' | 'W' | '…' | '\u{2e80}'.. => 14.0,
        'A'..='Z' | '\u{370}'.. => 10.5,
        _ => 8.7,
    };
    line.chars().map(width).sum::<f64>().ceil()
}
