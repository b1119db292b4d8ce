//! A program's ways from place to place.

use serde::Serialize;

use crate::engine::random::Uniform;
use crate::model::expression::Expression;

/// An item's move to a place.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Move {
    pub(crate) place: usize,
    /// The step whose queue it joins. An exit has none, and nor has a join, where it waits for copies.
    pub(crate) step: Option<usize>,
    /// The event that announces it. A silent route into an unlimited station has none.
    pub(crate) event: Option<usize>,
}

/// The routes out of one place. Only a repair has none.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Routes {
    /// The place that they leave.
    pub(crate) origin: usize,
    /// Those with a `when`, which are tried first.
    pub(crate) conditional: Vec<Route>,
    /// Those that share the rest.
    pub(crate) options: Vec<Route>,
    /// The move, when there is one route to one place, and so nothing to draw or work out.
    #[serde(skip)]
    pub(crate) direct: Option<Move>,
    #[serde(skip)]
    pub(crate) stream_key: u64,
}

/// One way on, with its probability.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Route {
    /// Its move, or the first of them if it has several.
    pub(crate) to: Move,
    /// Its probability, unless any in its list reads the state.
    pub(crate) probability: f64,
    /// The probability of this route and those before it.
    pub(crate) cumulative: f64,
    /// Its `p`, if it has one and any in its list reads the state.
    pub(crate) share: Option<Expression>,
    pub(crate) when: Option<Expression>,
    /// The moves to the stations among which it takes the emptiest, if it does.
    pub(crate) shortest: Vec<Move>,
    pub(crate) fork: Option<Fork>,
}

/// A copy of the item goes down each branch.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Fork {
    pub(crate) branches: Vec<Branch>,
    /// The steps with a join that its copies can reach, each before those that it leads to.
    pub(crate) join_order: Vec<usize>,
    pub(crate) fork_event: usize,
    /// The events that end what was forked, when its last copy leaves without a join.
    pub(crate) done_event: usize,
    pub(crate) lost_event: usize,
    /// The key from which its copies' random numbers are made.
    #[serde(skip)]
    pub(crate) stream_key: u64,
}

/// Where one copy goes.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Branch {
    pub(crate) to: Move,
    /// The steps with a join that it can lead to.
    pub(crate) joins: Vec<usize>,
}

impl Routes {
    /// Draws a route, and returns its move.
    #[inline(always)]
    pub(crate) fn choose(&self, mut random: impl Uniform) -> Move {
        let (draw, last) = (random.uniform(), self.options.len() - 1);
        self.options[..last].iter().find(|route| route.cumulative > draw).unwrap_or(&self.options[last]).to
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Route> {
        self.conditional.iter().chain(&self.options)
    }

    /// Whether the probabilities are worked out for each item.
    pub(crate) fn has_varying_shares(&self) -> bool {
        self.options.first().is_some_and(|route| route.share.is_some())
    }
}

impl Route {
    /// Whether it leads to one place, with nothing to work out.
    pub(crate) fn is_direct(&self) -> bool {
        self.fork.is_none() && self.shortest.is_empty() && self.share.is_none()
    }

    /// The moves that it can give the item itself.
    pub(crate) fn own_moves(&self) -> impl Iterator<Item = Move> {
        let has_one = self.shortest.is_empty() && self.fork.is_none();
        has_one.then_some(self.to).into_iter().chain(self.shortest.iter().copied())
    }

    /// The first moves of the copies that it makes.
    pub(crate) fn copies_moves(&self) -> impl Iterator<Item = Move> {
        self.fork.iter().flat_map(|fork| &fork.branches).map(|branch| branch.to)
    }

    pub(crate) fn moves(&self) -> impl Iterator<Item = Move> {
        self.own_moves().chain(self.copies_moves())
    }
}
