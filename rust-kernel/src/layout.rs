//! Where to draw a catalog's places and routes, and the shapes that show them.
//!
//! It lives in this crate because the build needs it for stills, on machines that may have no
//! JavaScript, and the page needs the same picture.
//!
//! A picture must fit a screen both ways, which a layered drawing cannot promise. So `fitting` tries cards
//! of several sizes, `grid` finds each a cell among those that the screen has room for, and `router` then
//! leads the routes through the gaps.

mod backlog;
mod card;
mod fitting;
mod geometry;
mod grid;
mod key;
mod legend;
mod links;
mod log_card;
mod look;
mod order;
mod positions;
mod route_shapes;
mod router;
mod shape;
mod shapes;
mod shelf;
mod station;
mod style;
mod text;
mod tracks;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::{Kind, require};
use crate::log::activity::Activity;
use crate::log::catalog::Catalog;
use backlog::Backlogs;
use card::Card;
pub use fitting::Arrangement;
use fitting::{Fitted, Screen};
use geometry::Direction;
use key::Key;
use legend::Mark;
use links::Link;
pub use look::Look;
use route_shapes::Edge;
use shape::Shape;

const MOST_LINKS: usize = 4000;

/// The room that a stage has, beside its controls, in a window of 1280 by 800.
const WIDE: Screen = Screen { width: 1200.0, height: 630.0, snug_width: 984.0, margin: 18.0 };
/// The room on a tablet, or in half of a wide figure.
const MEDIUM: Screen = Screen { width: 596.0, height: 630.0, snug_width: 596.0, margin: 14.0 };
/// The room on a phone of 390 by 844.
const TALL: Screen = Screen { width: 374.0, height: 690.0, snug_width: 374.0, margin: 10.0 };

/// One model drawn for each kind of screen, in CSS pixels.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Layouts {
    /// Flowing from left to right.
    wide: Layout,
    /// There is none if the wide one is narrow enough, or if it would not fit either.
    medium: Option<Layout>,
    /// Flowing from top to bottom.
    tall: Layout,
    /// What the marks that this model can show mean.
    legend: Vec<Mark>,
    /// Those of the wide, the medium and the tall one.
    arrangements: Vec<Option<Arrangement>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Layout {
    width: f64,
    height: f64,
    /// Whether it is too large for its screen, and so opens as an overview.
    is_overview: bool,
    places: Vec<Card>,
    edges: Vec<Edge>,
    /// All that is drawn but the items.
    shapes: Vec<Shape>,
    /// For each type of item, the classes that its dots have beside that of their state.
    item_classes: Vec<String>,
    /// For each type of item, the id of its icon.
    item_icons: Vec<Option<String>>,
}

/// All that is to be drawn, whatever the screen.
struct Subject<'a> {
    catalog: &'a Catalog,
    look: &'a Look,
    key: Key<'a>,
    links: Vec<Link>,
    backlogs: Backlogs,
    /// How many places are in the flow. The rest, which come last in a catalog, are on the shelf.
    in_flow: usize,
}

/// Lays a catalog out. Fails when it has too many routes to draw.
///
/// The first of `runs` is the one that is shown. All share one scale and, given the `arrangements` of
/// an earlier picture as `like`, its places too, so that several runs can be compared.
pub(crate) fn arrange(
    catalog: &Catalog,
    look: &Look,
    runs: &[Activity],
    like: &[Option<Arrangement>],
) -> crate::Result<Layouts> {
    require(!catalog.places.is_empty(), Kind::Missing, "the log has no place to be drawn")?;
    let key = Key::new(catalog, look);
    let links = links::of(catalog, &key, runs);
    require(links.len() <= MOST_LINKS, Kind::Limit, "the model has more than 4000 routes to be drawn")?;
    let in_flow = catalog.places.partition_point(|place| !card::is_shelved(catalog, place));
    let subject = Subject { catalog, look, key, links, backlogs: Backlogs::of(catalog, runs), in_flow };

    let given = |index: usize, screen| fitting::arranged(&subject, like.get(index)?.as_ref()?, screen);
    let wide = given(0, WIDE).unwrap_or_else(|| fitting::fit_or_grow(&subject, WIDE, Direction::Right));
    let tall = given(2, TALL).unwrap_or_else(|| fitting::fit_or_grow(&subject, TALL, Direction::Down));
    let medium = match like.first() {
        Some(Some(_)) => given(1, MEDIUM),
        _ if wide.width <= MEDIUM.width || wide.is_overview => None,
        _ => fitting::fit(&subject, MEDIUM, &[Direction::Right, Direction::Down]),
    };
    Ok(Layouts {
        arrangements: [Some(&wide), medium.as_ref(), Some(&tall)]
            .map(|fitted| fitted?.arrangement.clone())
            .into(),
        wide: drawn(&subject, wide),
        medium: medium.map(|fitted| drawn(&subject, fitted)),
        tall: drawn(&subject, tall),
        legend: legend::of(&subject),
    })
}

/// Each route's label, by the names at its ends with a space between.
pub(crate) fn route_labels(catalog: &Catalog, look: &Look) -> BTreeMap<String, String> {
    let name = |place: usize| &catalog.places[place].name;
    let links = links::of(catalog, &Key::new(catalog, look), &[]);
    links.into_iter().map(|link| (format!("{} {}", name(link.from), name(link.to)), link.label)).collect()
}

fn drawn(subject: &Subject, mut fitted: Fitted) -> Layout {
    // In the corner, a card with no size is in no route's way.
    fitted.cards.iter_mut().filter(|card| card.is_hidden).for_each(|card| (card.x, card.y) = (0.0, 0.0));
    let flow = &fitted.cards[..subject.in_flow];
    let outlines: Vec<_> = flow.iter().map(Card::outline).collect();
    let bounds = [fitted.width, fitted.flow_height];
    let lines = router::route(&outlines, &subject.links, bounds, fitted.direction);
    let edges = route_shapes::edges(subject, &lines, &outlines, bounds, fitted.style);
    subject.backlogs.add_crowds(&mut fitted.cards);
    let item_types = 0..subject.catalog.item_types.len();
    Layout {
        width: fitted.width,
        height: fitted.height,
        is_overview: fitted.is_overview,
        shapes: shapes::of(subject, &fitted, &edges),
        places: fitted.cards,
        edges,
        item_classes: item_types.clone().map(|item_type| subject.key.item_class(item_type)).collect(),
        item_icons: item_types.map(|item_type| subject.key.item_icon(item_type).cloned()).collect(),
    }
}
