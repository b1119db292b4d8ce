//! The ways between cards, and what their labels say.

use std::collections::BTreeMap;

use super::key::Key;
use crate::log::catalog::{Catalog, Connection, DetourReason, Usage};

/// With more types of item than this, no label names them.
const MOST_TYPES_NAMED: usize = 12;

/// A way between two cards.
pub(super) struct Link {
    pub(super) from: usize,
    pub(super) to: usize,
    /// Whether only items that are turned away take it.
    pub(super) is_detour: bool,
    pub(super) label: String,
}

/// One link for each pair of places that the catalog connects.
pub(super) fn of(catalog: &Catalog, key: &Key) -> Vec<Link> {
    let names_types = !catalog.classes.is_empty() && catalog.item_types.len() <= MOST_TYPES_NAMED;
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
        let position = *positions.entry((from, to)).or_insert_with(|| {
            links.push(Link { from, to, is_detour: true, label: String::new() });
            links.len() - 1
        });
        let words: String = match usage {
            Usage::Routed(shares) => {
                let comes = |item_type: usize| reached.get(item_type).is_none_or(|places| places[from]);
                let has_own_shares = names_types && shares.len() > 1;
                let words = if has_own_shares { by_type(shares, &comes, key) } else { range(shares) };
                if words.is_empty() && has_condition[from] { "else".into() } else { words }
            }
            Usage::Conditional => if has_shares[from] { "if…" } else { "depends" }.into(),
            Usage::Shortest => "shortest".into(),
            Usage::Copied => "copy".into(),
            Usage::Also => "also".into(),
            Usage::Detour(why) => reason(*why).into(),
        };
        let link = &mut links[position];
        link.is_detour &= matches!(usage, Usage::Detour(_) | Usage::Also);
        if !words.is_empty() && !link.label.split(", ").any(|said| said == words) {
            link.label += if link.label.is_empty() { "" } else { ", " };
            link.label += &words;
        }
    }
    // A share or a rule says little of a way that some items take by a condition too.
    for link in links.iter_mut().filter(|link| link.label.contains(", if…")) {
        link.label = "depends".into();
    }
    links
}

fn reason(why: DetourReason) -> &'static str {
    match why {
        DetourReason::Full => "balks",
        DetourReason::Timeout => "reneges",
        DetourReason::GaveUp => "visit limit",
        DetourReason::Unbound => "unbound",
        DetourReason::Interrupted => "interrupted",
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
    } else {
        format!("{low}–{high}%")
    }
}

/// Names the one or two kinds of item that take a route, if others that come to its start never do.
fn by_type(shares: &[f64], comes: &dyn Fn(usize) -> bool, key: &Key) -> String {
    let (mut all, mut taken, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for (item_type, &share) in shares.iter().enumerate().filter(|(item_type, _)| comes(*item_type)) {
        all.push(share);
        if share > 0.0 {
            taken.push(share);
            let name = key.name_of_type(item_type);
            names.extend((!names.contains(&name)).then_some(name));
        }
    }
    if taken.len() == all.len() || !(1..=2).contains(&names.len()) {
        return range(&all);
    }
    format!("{} {}", names.join(", "), range(&taken)).trim_end().to_owned()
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
