//! A model: as a log's header writes it, compiled to a program, and solved in closed form.

pub(crate) mod closed_form;
pub(crate) mod compile;
pub(crate) mod distribution;
pub(crate) mod expression;
pub(crate) mod header;
pub(crate) mod program;
pub(crate) mod written;
