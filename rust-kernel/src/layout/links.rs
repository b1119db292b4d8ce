//! The ways between cards, and what their labels say.

use std::collections::BTreeMap;

use super::key::Key;
use crate::log::activity::Activity;
use crate::log::catalog::{Catalog, Connection, DetourReason, Usage};

/// With more types of item than this, no label names them.
const MOST_TYPES_NAMED: usize = 12;

const REASONS: [(DetourReason, &str); 6] = [
    (DetourReason::Full, "if full"),
    (DetourReason::Timeout, "gives up"),
    (DetourReason::GaveUp, "visit limit"),
    (DetourReason::Unbound, "unbound"),
    (DetourReason::Interrupted, "interrupted"),
    (DetourReason::UsedUp, "used up"),
];

/// A way between two cards.
pub(super) struct Link {
    pub(super) from: usize,
    pub(super) to: usize,
    /// Whether only items that are turned away take it.
    pub(super) is_detour: bool,
    /// Whether items that take it also stay where they were.
    pub(super) is_parallel: bool,
    pub(super) label: String,
    /// How many moves took it in the run that is shown.
    pub(super) moves: u64,
    /// Those as a share of the most that took any link in any of the runs.
    pub(super) weight: f64,
}

/// One link for each pair of places that the catalog connects.
pub(super) fn of(catalog: &Catalog, key: &Key, runs: &[Activity]) -> Vec<Link> {
    let names_types = (2..=MOST_TYPES_NAMED).contains(&catalog.item_types.len());
    let types = if names_types { 0..catalog.item_types.len() } else { 0..0 };
    let reached: Vec<Vec<bool>> = types.map(|item_type| places_reached(catalog, item_type)).collect();
    let (mut has_condition, mut has_shares) =
        (vec![false; catalog.places.len()], vec![false; catalog.places.len()]);
    for Connection { from, usage, .. } in &catalog.connections {
        has_condition[*from] |= matches!(usage, Usage::Conditional);
        has_shares[*from] |= matches!(usage, Usage::Routed(_) | Usage::Copied | Usage::Shortest);
    }
    let mut links: Vec<Link> = Vec::new();
    let mut positions = BTreeMap::new();
    for &Connection { from, to, ref usage } in &catalog.connections {
        let [origin, destination] = [from, to].map(|place| &catalog.places[place].name);
        if [origin, destination, &format!("{origin} {destination}")]
            .iter()
            .any(|name| key.look.hidden.contains(*name))
        {
            continue;
        }
        let position = *positions.entry((from, to)).or_insert_with(|| {
            links.push(Link {
                from,
                to,
                is_detour: true,
                is_parallel: true,
                label: String::new(),
                moves: 0,
                weight: 0.0,
            });
            links.len() - 1
        });
        let words: String = match usage {
            Usage::Routed(shares) => {
                let comes = |item_type: usize| reached.get(item_type).is_none_or(|places| places[from]);
                let has_own_shares = names_types && shares.len() > 1;
                let words = if has_own_shares { by_type(shares, &comes, key) } else { range(shares) };
                // A share is of those that the conditions leave.
                let is_a_share = !words.starts_with(|first: char| !first.is_ascii_digit());
                if is_a_share && has_condition[from] { format!("else {words}").trim().into() } else { words }
            }
            Usage::Conditional => if has_shares[from] { "if…" } else { "depends" }.into(),
            Usage::Shortest => "shortest".into(),
            Usage::Copied => "copy".into(),
            Usage::Also => "also".into(),
            Usage::Detour(why) => {
                REASONS.iter().filter(|reason| reason.0 == *why).map(|reason| reason.1).collect()
            }
        };
        let link = &mut links[position];
        link.is_detour &= matches!(usage, Usage::Detour(_) | Usage::Also);
        link.is_parallel &= matches!(usage, Usage::Also);
        if !words.is_empty() && !link.label.split(", ").any(|said| said == words) {
            link.label += if link.label.is_empty() { "" } else { ", " };
            link.label += &words;
        }
    }
    // A share or a rule says little of a way that some items take by a condition too.
    for link in links.iter_mut().filter(|link| link.label.contains(", if…")) {
        link.label = "depends".into();
    }
    for link in &mut links {
        // The reason for a detour would seem to be that of all who go this way.
        if !link.is_detour && REASONS.iter().any(|(_, words)| link.label == *words) {
            link.label.clear();
        }
        let ends = format!("{} {}", catalog.places[link.from].name, catalog.places[link.to].name);
        if let Some(authors) = key.look.route_labels.get(&ends) {
            link.label.clone_from(authors);
        }
    }
    add_flows(&mut links, &positions, runs);
    links
}

/// `positions` has the index of each link, by its ends.
fn add_flows(links: &mut [Link], positions: &BTreeMap<(usize, usize), usize>, runs: &[Activity]) {
    let most = runs.iter().flat_map(|run| &run.moves).map(|moves| moves.count).fold(1, u64::max) as f64;
    for moves in runs.first().into_iter().flat_map(|run| &run.moves) {
        if let Some(&position) = positions.get(&(moves.from, moves.to)) {
            (links[position].moves, links[position].weight) = (moves.count, moves.count as f64 / most);
        }
    }
}

/// The least and the greatest of some shares as percentages, or nothing if every item goes this way.
fn range(shares: &[f64]) -> String {
    let percent = |share: f64| (share * 1e3).round() / 10.0;
    let low = percent(shares.iter().copied().fold(1.0, f64::min));
    let high = percent(shares.iter().copied().fold(0.0, f64::max));
    if low == 100.0 {
        String::new()
    } else if low == high {
        format!("{low}%")
    } else if low == 0.0 {
        if high == 100.0 { "depends".into() } else { format!("up to {high}%") }
    } else {
        format!("{low}–{high}%")
    }
}

/// Names the kinds of item that take a route, if others that come to its start never do.
fn by_type(shares: &[f64], comes: &dyn Fn(usize) -> bool, key: &Key) -> String {
    let (mut taken, mut takers, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for (item_type, &share) in shares.iter().enumerate().filter(|(item_type, _)| comes(*item_type)) {
        taken.extend((share > 0.0).then_some(share));
        let (name, names) =
            (key.name_of_type(item_type), if share > 0.0 { &mut takers } else { &mut others });
        names.extend((!names.contains(&name)).then_some(name));
    }
    let who = match (&takers[..], &others[..]) {
        ([], _) => return "0%".into(),
        (_, []) => String::new(),
        ([_] | [_, _], _) => takers.join(", "),
        (_, [other]) => format!("all but {other}"),
        _ => format!("{} and {} more", takers[0], takers.len() - 1),
    };
    format!("{who} {}", range(&taken)).trim().to_owned()
}

/// For each place, whether items of one type can come to it.
fn places_reached(catalog: &Catalog, item_type: usize) -> Vec<bool> {
    let mut reached = vec![false; catalog.places.len()];
    let mut pending = vec![catalog.item_types[item_type].source];
    while let Some(place) = pending.pop() {
        if !std::mem::replace(&mut reached[place], true) {
            let is_open = |way: &&Connection| match &way.usage {
                Usage::Routed(shares) if shares.len() > 1 => shares[item_type] > 0.0,
                _ => true,
            };
            let ways = catalog.connections.iter().filter(|way| way.from == place);
            pending.extend(ways.filter(is_open).map(|way| way.to));
        }
    }
    reached
}
