//! Results by place, written as a JSON object in the model's order.

use serde::{Serialize, Serializer};

#[derive(Debug, PartialEq)]
pub(crate) struct Named<T>(Vec<(String, T)>);

impl<T> Named<T> {
    pub(crate) fn new<'a>(
        names: impl Iterator<Item = &'a String>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        Self(names.cloned().zip(values).collect())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &(String, T)> {
        self.0.iter()
    }
}

impl<T: Serialize> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
