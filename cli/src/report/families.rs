//! Names that differ only in their numbers, such as `camera-1` to `camera-200`. A large plan is told in these.

use edgedag_host::{Document, some_of};
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};

/// Fewer names than this are no family.
const FEWEST: usize = 10;
const MOST_LISTED: usize = 12;

fn pattern(name: &str) -> String {
    let characters: Vec<_> = name.chars().collect();
    let runs = characters.chunk_by(|one, other| one.is_ascii_digit() && other.is_ascii_digit());
    runs.map(|run| if run[0].is_ascii_digit() { '*' } else { run[0] }).collect()
}

/// The patterns that enough names of one kind share.
pub struct Families(HashSet<String>);

impl Families {
    /// There are none if all names together are `few`.
    fn of<'n>(names: impl Iterator<Item = &'n String>, few: usize) -> Self {
        let (names, mut sizes) = (names.collect::<HashSet<_>>(), HashMap::new());
        for name in names.iter().filter(|_| names.len() > few) {
            *sizes.entry(pattern(name)).or_insert(0) += 1;
        }
        Self(
            sizes
                .into_iter()
                .filter(|(_, size)| *size >= FEWEST)
                .map(|(pattern, _)| pattern)
                .collect(),
        )
    }

    pub fn of_operators(document: &Document) -> Self {
        Self::of(document.operators.iter().map(|one| &one.name), 30)
    }

    pub fn of_nodes(document: &Document) -> Self {
        Self::of(document.nodes.iter().map(|one| &one.name), 12)
    }

    pub fn of_sites(document: &Document) -> Self {
        Self::of(document.nodes.iter().filter_map(|one| one.site.as_ref()), FEWEST)
    }

    /// The name's family, or else the name.
    pub fn label(&self, name: &str) -> String {
        Some(pattern(name))
            .filter(|pattern| self.0.contains(pattern))
            .unwrap_or_else(|| name.into())
    }

    /// Some items by the families of their names, each family with its title.
    pub fn group<'n, T>(&self, named: impl Iterator<Item = (&'n str, T)>) -> Vec<(String, Vec<T>)> {
        let mut groups = IndexMap::<_, (indexmap::IndexSet<_>, Vec<_>)>::new();
        for (name, item) in named {
            let (names, items) = groups.entry(self.label(name)).or_default();
            names.insert(name);
            items.push(item);
        }
        let titled = groups.into_iter().map(|(label, (names, items))| match names.len() {
            1..=3 => (Vec::from_iter(names).join(", "), items),
            count => (format!("{label} ({count})"), items),
        });
        titled.collect()
    }

    /// Some names in a line.
    pub fn list<'n>(&self, names: impl ExactSizeIterator<Item = &'n str>) -> String {
        if names.len() <= MOST_LISTED {
            return Vec::from_iter(names).join(", ");
        }
        some_of(self.group(names.map(|name| (name, ()))).into_iter().map(|(title, _)| title))
    }
}
