//! The shelf under the flow, which holds the cards that no route leads to: resources and variables.

use super::card::Card;

const GAP: f64 = 10.0;
const MARGIN: f64 = 10.0;
/// The room between the flow and the shelf, which a line divides.
pub(super) const HEADROOM: f64 = 14.0;

/// The width of these cards in rows of at most `room`, with margins.
pub(super) fn width(cards: &mut [Card], room: f64) -> f64 {
    rows(cards, room).iter().map(|row| row_width(row) + 2.0 * MARGIN).fold(0.0, f64::max)
}

/// Puts cards in centred rows on a stage of this width, from `top` down. Resources are as tall as their row.
/// Returns where the stage then ends.
pub(super) fn fill(cards: &mut [Card], width: f64, top: f64) -> f64 {
    let mut y = top;
    for row in rows(cards, width) {
        let mut x = ((width - row_width(row)) / 2.0).round();
        let height = row.iter().map(|card| card.height).fold(0.0, f64::max);
        for card in row.iter_mut().filter(|card| !card.is_hidden) {
            (card.x, card.y) = (x, y);
            if card.pip_class.is_some() {
                card.height = height;
            }
            x += card.width + GAP;
        }
        y += height + GAP;
    }
    y - GAP + MARGIN
}

fn rows(mut cards: &mut [Card], room: f64) -> Vec<&mut [Card]> {
    let mut rows = Vec::new();
    while !cards.is_empty() {
        let fits = |count: &usize| row_width(&cards[..*count]) + 2.0 * MARGIN <= room;
        let count = (2..=cards.len()).take_while(fits).last().unwrap_or(1);
        let (row, rest) = cards.split_at_mut(count);
        rows.push(row);
        cards = rest;
    }
    rows
}

fn row_width(row: &[Card]) -> f64 {
    row.iter().filter(|card| !card.is_hidden).map(|card| card.width + GAP).sum::<f64>() - GAP
}
