//! The line of every value in a TOML file, for error messages. Python's own parser keeps no positions.

use std::collections::BTreeMap;

use toml::de::{DeTable, DeValue};

/// Maps paths such as `station/0/servers` to lines, counted from 1.
pub(crate) fn toml_lines(text: &str) -> BTreeMap<String, usize> {
    let breaks: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let root = DeValue::Table(DeTable::parse_recoverable(text).0.into_inner());
    let mut lines = BTreeMap::new();
    let mut pending = vec![(String::new(), &root)];
    while let Some((path, value)) = pending.pop() {
        let children: Vec<(String, usize, &DeValue)> = match value {
            DeValue::Table(table) => table
                .iter()
                .map(|(key, child)| (key.get_ref().to_string(), key.span().start, child.get_ref()))
                .collect(),
            DeValue::Array(array) => array
                .iter()
                .enumerate()
                .map(|(index, child)| (index.to_string(), child.span().start, child.get_ref()))
                .collect(),
            _ => continue,
        };
        for (key, offset, child) in children {
            let path = if path.is_empty() { key } else { format!("{path}/{key}") };
            lines.insert(path.clone(), breaks.partition_point(|&at| at < offset) + 1);
            pending.push((path, child));
        }
    }
    lines
}
