//! The state that expressions can read, and the assignments that change it.

use super::Compiler;
use crate::engine::random::{Maths, purpose};
use crate::error::Kind;
use crate::log::catalog::PlaceKind;
use crate::model::distribution::Distribution;
use crate::model::expression::{Expression, Operation, Scope};
use crate::model::header::Header;
use crate::model::program::Assignment;
use crate::model::written::{Named, Number, WrittenDistribution};
use crate::{Error, Result};

/// Whom an expression is worked out for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    NoItem,
    Item,
    ItemInBatch,
}

/// Where an expression may read the state of a run.
pub(super) struct StateScope<'a> {
    compiler: &'a mut Compiler,
    header: &'a Header,
    subject: Subject,
}

impl Compiler {
    pub(super) fn scope<'a>(&'a mut self, header: &'a Header, subject: Subject) -> StateScope<'a> {
        StateScope { compiler: self, header, subject }
    }
}

impl StateScope<'_> {
    pub(super) fn expression(mut self, written: &Option<Number>) -> Result<Option<Expression>> {
        written.as_ref().map(|written| Expression::compile(written, &mut self)).transpose()
    }

    /// A distribution of times or of counts.
    pub(super) fn distribution(mut self, written: &WrittenDistribution) -> Result<Distribution> {
        let maths = if self.compiler.is_extended { Maths::Own } else { Maths::Library };
        Distribution::new(written, &mut self, maths, false)
    }

    /// The assignments that a place has under one key.
    pub(super) fn assignments(
        mut self,
        place: &str,
        key: &str,
        written: &[Named<WrittenDistribution>],
    ) -> Result<Vec<Assignment>> {
        let assignment = |Named { name, value }: &Named<WrittenDistribution>| {
            let (key, variable) = (format!("{key}.{name}"), self.compiler.variable_index(name));
            Ok(Assignment {
                sets_variable: variable.is_some(),
                index: variable.or_else(|| self.attribute_index(name)).unwrap_or(0),
                value: Distribution::new(value, &mut self, Maths::Own, true)?,
                stream_key: purpose(place, &key),
                key,
            })
        };
        written.iter().map(assignment).collect()
    }

    fn attribute_index(&self, name: &str) -> Option<usize> {
        self.compiler.attributes.iter().position(|known| known == name)
    }

    fn of_item(&self, name: &str) -> Option<Expression> {
        let class = self.compiler.classes.iter().position(|known| known == name);
        let meanings = [
            (Operation::Age, (name == "age").then_some(0)),
            (Operation::Beaten, (name == "beaten").then_some(0)),
            (Operation::OfClass, class),
            (Operation::OfSource, self.compiler.find(name, &[PlaceKind::Source])),
            (Operation::Attribute, self.attribute_index(name)),
        ];
        meanings.into_iter().find_map(|(operation, index)| Some(Expression::reading(operation, index?)))
    }

    fn of_batch(&mut self, name: &str) -> Option<Expression> {
        let term = if name == "size" { Expression::number(1.0) } else { self.of_item(name)? };
        let terms = &mut self.compiler.batch_terms;
        let is_same = |known: &Expression| (known.operation, known.index) == (term.operation, term.index);
        let index = terms.iter().position(is_same).unwrap_or(terms.len());
        terms.extend((index == terms.len()).then_some(term));
        Some(Expression::reading(Operation::BatchTotal, index))
    }
}

impl Scope for StateScope<'_> {
    fn header(&self) -> &Header {
        self.header
    }

    fn reading(&mut self, word: &str, name: &str) -> Result<Expression> {
        let pool = self.compiler.pool_index(name, &[PlaceKind::Station, PlaceKind::Resource]);
        let reading = |operation, index: Option<usize>| Some(Expression::reading(operation, index?));
        let found = match word {
            "now" => reading(Operation::Now, Some(0)),
            "variable" => reading(Operation::Variable, self.compiler.variable_index(name)),
            "item" if self.subject != Subject::NoItem => self.of_item(name),
            "batch" if self.subject == Subject::ItemInBatch => self.of_batch(name),
            "queue" => reading(Operation::Queue, self.compiler.pool_index(name, &[PlaceKind::Station])),
            "busy" => reading(Operation::Busy, pool),
            "free" => reading(Operation::Free, pool),
            "up" => reading(Operation::Up, pool),
            _ => None,
        };
        found.ok_or_else(|| {
            Error::new(Kind::UnknownName, format!("there is no {word} \"{name}\" to read here"))
                .with_value(name)
        })
    }
}
