//! Finding the largest cards, and the plainest arrangement of them, that fit a screen.

use serde::{Deserialize, Serialize};

use super::card::Card;
use super::geometry::{Direction, Point, Rectangle};
use super::grid::{self, Cell, Grid};
use super::order::Order;
use super::style::{OVERVIEW, SMALL_TEXT, STYLES, Style};
use super::text::measure;
use super::{Subject, positions, shelf};
use crate::log::catalog::PlaceKind;

/// The search is the slow part of a layout, so only this many grids that fit are compared.
const MOST_GRIDS_COMPARED: usize = 8;
/// With more places than this, a flow to the right that is well over its grid's length must wrap.
const MOST_SQUEEZED: usize = 30;
/// Up to this many long lines that run side by side each get a lane of their own.
const MOST_LANES: usize = 8;
/// The share of a grid's cells that may be taken, so that there is some choice.
const FULLEST: f64 = 0.95;
const FULLEST_OVERVIEW: f64 = 0.62;

#[derive(Clone, Copy)]
pub(super) struct Screen {
    pub(super) width: f64,
    pub(super) height: f64,
    /// A picture spreads out to this width, and is wider only if it has to be.
    pub(super) snug_width: f64,
    pub(super) margin: f64,
}

/// What a search has found. With it, another run of the same model is arranged alike, and at once.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Arrangement {
    /// The index of its style.
    style: usize,
    flows_down: bool,
    /// The size of a band of its grid, and how many bands there are.
    size: Cell,
    bands: i32,
    wraps_by_lane: bool,
    cells: Vec<Cell>,
    /// The width and the height of the screen that it was made for.
    screen: Point,
}

/// Cards in their places.
pub(super) struct Fitted {
    pub(super) cards: Vec<Card>,
    pub(super) style: Style,
    pub(super) direction: Direction,
    pub(super) width: f64,
    pub(super) height: f64,
    /// Where the flow ends and the shelf begins.
    pub(super) flow_height: f64,
    pub(super) floor_plan: Option<Rectangle>,
    pub(super) is_overview: bool,
    /// There is none when the author has placed the cards.
    pub(super) arrangement: Option<Arrangement>,
}

/// The cards of one style, before they have places.
pub(super) struct Deck {
    pub(super) style: Style,
    pub(super) flow: Vec<Card>,
    shelved: Vec<Card>,
    /// The width and the height that the flow may take, with its margins.
    pub(super) room: Point,
    /// Whether there are so many routes that they need wider gaps.
    is_dense: bool,
}

impl Deck {
    fn new(subject: &Subject, style: Style, screen: Screen) -> Self {
        let cards = (0..subject.catalog.places.len()).map(|place| Card::new(subject, place, style, 0.0));
        let mut flow: Vec<Card> = cards.collect();
        let mut shelved = flow.split_off(subject.in_flow);
        let shelf = if shelved.iter().all(|card| card.is_hidden) {
            0.0
        } else {
            shelf::fill(&mut shelved, screen.snug_width, shelf::HEADROOM)
        };
        let is_dense = subject.links.len() * 3 > flow.len() * 4 + 6;
        Self { style, is_dense, flow, shelved, room: [screen.width, screen.height - shelf] }
    }

    /// How much worse its cards are than roomy ones with whole labels.
    fn penalty(&self) -> f64 {
        self.style.penalty
            + 1.5 * self.flow.iter().filter(|card| card.is_cut).count() as f64 / self.flow.len() as f64
    }

    /// Adds the shelf under a flow whose cards have been placed within `size`.
    pub(super) fn finished(mut self, size: Point, direction: Direction, screen: Screen) -> Fitted {
        let [own_width, flow_height] = size.map(f64::ceil);
        let width = own_width.max(shelf::width(&mut self.shelved, screen.snug_width.max(own_width)));
        self.flow.iter_mut().for_each(|card| card.x += ((width - own_width) / 2.0).round());
        let mut height = flow_height;
        if self.shelved.iter().any(|card| !card.is_hidden) {
            height = shelf::fill(&mut self.shelved, width, flow_height + shelf::HEADROOM);
        }
        self.flow.append(&mut self.shelved);
        let (cards, style) = (self.flow, self.style);
        Fitted {
            cards,
            style,
            direction,
            width,
            height,
            flow_height,
            floor_plan: None,
            is_overview: false,
            arrangement: None,
        }
    }
}

/// The best picture that fits, if any does.
pub(super) fn fit(subject: &Subject, screen: Screen, directions: &[Direction]) -> Option<Fitted> {
    if positions::are_given(subject) {
        let decks = |style: Style| Deck::new(subject, style, screen);
        let exactly =
            STYLES.into_iter().find_map(|style| positions::place(subject, decks(style), screen, false));
        return exactly.or_else(|| {
            STYLES[6..].iter().find_map(|&style| positions::place(subject, decks(style), screen, true))
        });
    }
    best_grid(subject, screen, directions, &STYLES, FULLEST)
}

/// As `fit`, but a picture that does not fit gets a larger screen, which a page shows as an overview.
pub(super) fn fit_or_grow(subject: &Subject, mut screen: Screen, direction: Direction) -> Fitted {
    if let Some(fitted) = fit(subject, screen, &[direction]) {
        return fitted;
    }
    loop {
        let [width, height] = [screen.width, screen.height].map(|size| (size * 1.15).round());
        screen = Screen { width, height, snug_width: width, ..screen };
        let fitted = match positions::are_given(subject) {
            true => positions::place(subject, Deck::new(subject, OVERVIEW, screen), screen, true),
            false => best_grid(subject, screen, &[direction], &[OVERVIEW], FULLEST_OVERVIEW),
        };
        if let Some(fitted) = fitted {
            return Fitted { is_overview: true, ..fitted };
        }
    }
}

/// The picture that an arrangement gives, unless it is not one of this model.
pub(super) fn arranged(subject: &Subject, like: &Arrangement, usual: Screen) -> Option<Fitted> {
    let [width, height] = like.screen;
    let is_overview = width > usual.width;
    let screen = if is_overview { Screen { width, height, snug_width: width, ..usual } } else { usual };
    let deck = Deck::new(subject, *STYLES.get(like.style)?, screen);
    let direction = if like.flows_down { Direction::Down } else { Direction::Right };
    let grid = Grid {
        size: like.size,
        bands: like.bands,
        wraps_by_lane: like.wraps_by_lane,
        ..empty_grid(&deck, direction, screen)
    };
    let is_small = [like.size[0], like.size[1], like.bands].iter().all(|count| (1..=1000).contains(count));
    let is_on_grid = |cell: &Cell| {
        (0..like.size[0] * like.bands).contains(&cell[0]) && (0..like.size[1]).contains(&cell[1])
    };
    let is_sound = is_small
        && width.max(height) <= 1e5
        && like.cells.len() == subject.in_flow
        && like.cells.iter().all(is_on_grid);
    is_sound.then(|| Fitted { is_overview, ..spread(subject, deck, grid, &like.cells, screen) })
}

fn best_grid(
    subject: &Subject,
    screen: Screen,
    directions: &[Direction],
    styles: &[Style],
    fullest: f64,
) -> Option<Fitted> {
    let mut contest = Contest { subject, order: None, best: None, compared: Vec::new() };
    for &style in styles {
        let deck = Deck::new(subject, style, screen);
        for &direction in directions {
            let sizes = sizes_of(&deck.flow, direction);
            let mut grids = whole_grids(&deck, &sizes, direction, screen);
            grids.retain(|grid| grid.cell_count() as f64 * fullest >= sizes.len() as f64);
            // Once the cards fit a grid, a smaller one can do no better.
            let _ = grids.into_iter().any(|grid| contest.enter(&deck, &sizes, grid));
        }
    }
    let (_, style, grid, cells) = contest.best?;
    Some(spread(subject, Deck::new(subject, style, screen), grid, &cells, screen))
}

/// The best arrangement so far, with its cost.
struct Contest<'a> {
    subject: &'a Subject<'a>,
    order: Option<Order>,
    best: Option<(f64, Style, Grid, Vec<Cell>)>,
    /// The grids that cards have fitted, each with the penalty of those cards.
    compared: Vec<(Grid, f64)>,
}

impl Contest<'_> {
    /// Arranges a deck on a grid, as it is and in bands, unless it could not win. Returns whether that is
    /// the end of it, since the cards fit or need not be tried.
    fn enter(&mut self, deck: &Deck, sizes: &[Point], whole: Grid) -> bool {
        let (subject, penalty) = (self.subject, deck.penalty());
        let sources = subject.catalog.source_count();
        let order = self.order.get_or_insert_with(|| Order::new(subject.in_flow, sources, &subject.links));
        let mut is_settled = false;
        // A long flow that is squeezed into few columns is a tangle. An overview with room for it is clearer.
        let is_squeezed = sizes.len() > MOST_SQUEEZED && order.length() * 4 > whole.size[0] as usize * 5;
        let lanes = if sizes.len() > MOST_SQUEEZED { order.breadth().min(MOST_LANES) as i32 } else { 0 };
        let unwrapped = Some(whole)
            .filter(|_| whole.size[1] >= lanes && (!is_squeezed || whole.direction == Direction::Down));
        for grid in [wrapped(whole, order.length(), lanes, sizes.len()), unwrapped].into_iter().flatten() {
            let is_same = |other: &Grid| {
                (other.direction, other.size, other.bands) == (grid.direction, grid.size, grid.bands)
            };
            let is_beaten = self.best.as_ref().is_some_and(|best| best.0 <= penalty)
                || self.compared.iter().any(|(other, theirs)| is_same(other) && *theirs <= penalty);
            if is_beaten || self.compared.len() >= MOST_GRIDS_COMPARED {
                is_settled = true;
                continue;
            }
            let (cells, cost) = grid::arrange(grid, sizes, sources, &subject.links, order);
            if grid.overflow(&cells, sizes) == 0.0 {
                is_settled = true;
                self.compared.push((grid, penalty));
                let entry =
                    (cost + penalty, deck.style, grid.wrapped_for(&cells, sizes, &subject.links), cells);
                self.best = self.best.take().filter(|best| best.0 <= entry.0).or(Some(entry));
            }
        }
        is_settled
    }
}

/// The sizes of cards, along the flow and across it.
fn sizes_of(cards: &[Card], direction: Direction) -> Vec<Point> {
    cards.iter().map(|card| direction.turn([card.width, card.height])).collect()
}

/// The grids that a screen may have room for: one that counts on the small cards, and one that is sure to fit.
fn whole_grids(deck: &Deck, sizes: &[Point], direction: Direction, screen: Screen) -> Vec<Grid> {
    let empty @ Grid { room, gaps, .. } = empty_grid(deck, direction, screen);
    let lines = |axis: usize, size: f64| ((room[axis] + gaps[axis]) / (size + gaps[axis])).max(0.0) as i32;
    let sure = [0, 1].map(|axis| lines(axis, sizes.iter().map(|size| size[axis]).fold(0.0, f64::max)));
    let likely = [0, 1].map(|axis| {
        let mean = sizes.iter().map(|size| size[axis]).sum::<f64>() / sizes.len() as f64;
        let is_across_a_phone = direction == Direction::Down && axis == 1;
        if is_across_a_phone || sizes.len() > 40 { sure[axis] } else { lines(axis, mean * 0.97) }
    });
    let mut all = vec![likely, [likely[0], sure[1]], sure];
    all.dedup();
    all.into_iter().map(|size| Grid { size, ..empty }).collect()
}

fn empty_grid(deck: &Deck, direction: Direction, screen: Screen) -> Grid {
    let room = direction.turn(deck.room.map(|room| room - 2.0 * screen.margin));
    let gaps = direction.turn(deck.style.least_gaps(direction, deck.is_dense));
    Grid { direction, size: [0, 0], bands: 1, wraps_by_lane: false, room, gaps }
}

/// The same grid in bands, if a flow to the right is longer than it and there is room for them.
fn wrapped(whole: Grid, length: usize, least_lanes: i32, count: usize) -> Option<Grid> {
    let bands = length.div_ceil(whole.size[0] as usize);
    let size = [length.div_ceil(bands) as i32, (whole.size[1] / bands as i32).max(least_lanes)];
    let grid = Grid { size, bands: bands as i32, ..whole };
    (whole.direction == Direction::Right && bands > 1 && grid.cell_count() >= count).then_some(grid)
}

/// Puts cards in their cells, with gaps as wide as the routes want and the room allows.
fn spread(subject: &Subject, mut deck: Deck, grid: Grid, cells: &[Cell], screen: Screen) -> Fitted {
    let direction = grid.direction;
    match_heights(subject, &mut deck, grid, cells);
    let sizes = sizes_of(&deck.flow, direction);
    let labels = subject.links.iter().map(|link| measure(&link.label, SMALL_TEXT));
    let wanted = direction.turn([(labels.fold(0.0, f64::max) + 48.0).clamp(60.0, 140.0), 50.0]);
    let snug = direction.turn([screen.snug_width - 2.0 * screen.margin, f64::INFINITY]);
    let (mut middles, mut size) = ([Vec::new(), Vec::new()], [0.0; 2]);
    for axis in 0..2 {
        let lines = grid.lines(cells, &sizes, axis);
        let gap_count = (lines.iter().filter(|&&line| line > 0.0).count() as f64 - 1.0).max(1.0);
        let taken: f64 = lines.iter().sum();
        let is_snug = taken + gap_count * grid.gaps[axis] <= snug[axis];
        let room = if is_snug { snug[axis].min(grid.room[axis]) } else { grid.room[axis] };
        let gap = ((room - taken) / gap_count).min(wanted[axis]).max(grid.gaps[axis]).floor();
        // What is left goes to the margins, where loops run.
        let margin = screen.margin + ((room - taken - gap * gap_count) / 2.0).clamp(0.0, 16.0).floor();
        let mut start = margin;
        for line in lines {
            middles[axis].push(start + line / 2.0);
            start += if line > 0.0 { line + gap } else { 0.0 };
        }
        size[axis] = start - gap + margin;
    }
    for (card, &cell) in deck.flow.iter_mut().zip(cells) {
        let [along, across] = grid.wrapped(cell);
        card.centre_on(direction.turn([middles[0][along], middles[1][across]]));
    }
    let arrangement = Arrangement {
        style: STYLES.iter().position(|style| *style == deck.style).unwrap_or(0),
        flows_down: direction == Direction::Down,
        size: grid.size,
        bands: grid.bands,
        wraps_by_lane: grid.wraps_by_lane,
        cells: cells.to_vec(),
        screen: [screen.width, screen.height],
    };
    Fitted { arrangement: Some(arrangement), ..deck.finished(direction.turn(size), direction, screen) }
}

/// Makes the stations that stand side by side as tall as each other.
fn match_heights(subject: &Subject, deck: &mut Deck, grid: Grid, cells: &[Cell]) {
    let row_of = |place: usize| grid.direction.turn(grid.wrapped(cells[place]))[1];
    let stations: Vec<usize> = subject
        .catalog
        .places_of(PlaceKind::Station)
        .map(|(place, _)| place)
        .filter(|&place| !deck.flow[place].is_junction())
        .collect();
    let mut tallest = vec![0.0; grid.size[0].max(grid.size[1] * grid.bands) as usize];
    for &place in &stations {
        tallest[row_of(place)] = deck.flow[place].height.max(tallest[row_of(place)]);
    }
    for place in stations {
        deck.flow[place] =
            Card::new(subject, place, deck.style, tallest[row_of(place)] - deck.flow[place].height);
    }
}
