//! Results for each place, written as a JSON object in the model's order.

use serde::{Serialize, Serializer};

#[derive(Debug, PartialEq)]
pub(crate) struct ByName<T>(Vec<(String, T)>);

impl<T> ByName<T> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &(String, T)> {
        self.0.iter()
    }
}

impl<'a, T> FromIterator<(&'a String, T)> for ByName<T> {
    fn from_iter<I: IntoIterator<Item = (&'a String, T)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.clone(), value)).collect())
    }
}

impl<T: Serialize> Serialize for ByName<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

#[cfg(feature = "schema")]
impl<T: schemars::JsonSchema> schemars::JsonSchema for ByName<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        std::collections::BTreeMap::<String, T>::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        std::collections::BTreeMap::<String, T>::json_schema(generator)
    }
}
