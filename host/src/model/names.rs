//! Turns names into the engine's numbers.

use crate::model::diagnostic::{Diagnostic, MAX_DIAGNOSTICS, Place, quoted, suggestion};
use crate::model::document::Document;
use edgedag_core::planner::MAX_RESOURCES;
use indexmap::IndexSet;

const MAX_NAME_LENGTH: usize = 256;
const MAX_TAGS: usize = 64;

/// Collects faults, and stops doing the work of wording them once there are too many.
#[derive(Default)]
pub(crate) struct Faults(pub Vec<Diagnostic>);

impl Faults {
    pub fn add(&mut self, fault: impl FnOnce() -> Diagnostic) {
        if self.0.len() <= MAX_DIAGNOSTICS {
            self.0.push(fault());
        }
    }
}

/// The names of one kind of thing, in the engine's order.
#[derive(Clone, Debug)]
pub(crate) struct Namespace {
    kind: &'static str,
    names: IndexSet<String>,
}

impl Namespace {
    fn declare<'a>(
        kind: &'static str,
        names: impl Iterator<Item = &'a String>,
        place: impl Fn(usize) -> Place,
        faults: &mut Faults,
    ) -> Self {
        let mut known = IndexSet::new();
        for (index, name) in names.enumerate() {
            check_spelling(name, || place(index).key("name"), faults);
            if !known.insert(name.clone()) {
                faults.add(|| {
                    place(index)
                        .key("name")
                        .fault(format!("duplicate name: an earlier {kind} has it too"))
                });
            }
        }
        Self { kind, names: known }
    }

    /// The names that operators use under some keys, of which there may be at most `limit`.
    fn gather<'a>(
        (kind, limit): (&'static str, usize),
        used: impl Iterator<Item = (usize, &'static str, &'a String)>,
        document: &Document,
        faults: &mut Faults,
    ) -> Self {
        let mut names = IndexSet::new();
        for (operator, key, name) in used {
            let place = || document.operator_place(operator).key(key);
            check_spelling(name, place, faults);
            if names.insert(name.clone()) && names.len() == limit + 1 {
                faults.add(|| {
                    place().fault(format!("operators ask for more than {limit} different {kind}s"))
                });
            }
        }
        Self { kind, names }
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn name(&self, index: usize) -> &str {
        &self.names[index]
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        self.names.get_index_of(name).map(|index| index as u32)
    }

    /// The number of `name`, or a fault at `place`.
    pub fn resolve(
        &self,
        name: &str,
        place: impl FnOnce() -> Place,
        faults: &mut Faults,
    ) -> Option<u32> {
        let found = self.find(name);
        if found.is_none() {
            faults.add(|| {
                place().fault(format!(
                    "unknown {} {}{}",
                    self.kind,
                    quoted(name),
                    suggestion(name, self.iter())
                ))
            });
        }
        found
    }
}

/// Refuses the characters that some format could not write, or would read back as others.
pub(crate) fn check_printable(name: &str, place: impl FnOnce() -> Place, faults: &mut Faults) {
    let unprintable = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    if name.chars().any(unprintable) {
        faults
            .add(|| place().fault(format!("the name {} holds a control character", quoted(name))));
    }
}

pub(crate) fn check_spelling(name: &str, place: impl FnOnce() -> Place, faults: &mut Faults) {
    if name.trim().is_empty() {
        faults.add(|| place().fault("a name cannot be empty"));
    } else if name.chars().count() > MAX_NAME_LENGTH {
        faults.add(|| place().fault(format!("a name has at most {MAX_NAME_LENGTH} characters")));
    } else {
        check_printable(name, place, faults);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Names {
    pub nodes: Namespace,
    /// In alphabetical order, which settles ties between equally quick chains of links.
    pub sites: Namespace,
    pub operators: Namespace,
    /// Only those that some operator asks for, or has a speed-up for.
    pub tags: Namespace,
    /// Only those that some operator takes.
    pub resources: Namespace,
    pub applications: Namespace,
    pub scenarios: Namespace,
}

impl Names {
    pub fn of(document: &Document, faults: &mut Faults) -> Self {
        let nodes = Namespace::declare(
            "node",
            document.nodes.iter().map(|node| &node.name),
            |index| document.node_place(index),
            faults,
        );
        let mut sites = Namespace::declare(
            "site",
            document.sites.iter().map(|site| &site.name),
            |index| document.site_place(index),
            faults,
        );
        for (index, node) in document.nodes.iter().enumerate() {
            if let Some(site) = &node.site {
                check_spelling(site, || document.node_place(index).key("site"), faults);
                sites.names.insert(site.clone());
            }
        }
        sites.names.sort();
        let operators = document.operators.iter().map(|operator| &operator.name);
        let operators = Namespace::declare(
            "operator",
            operators,
            |index| document.operator_place(index),
            faults,
        );
        let numbered = || document.operators.iter().enumerate();
        let tags = numbered().flat_map(|(index, operator)| {
            let sought = operator.tags.iter().flatten().map(move |tag| (index, "tags", tag));
            sought.chain(
                operator.speedup.iter().flatten().map(move |(tag, _)| (index, "speedup", tag)),
            )
        });
        let resources = numbered().flat_map(|(index, operator)| {
            operator.resources.iter().flatten().map(move |(name, _)| (index, "resources", name))
        });
        let applications = document.applications.iter().map(|one| &one.name);
        let scenarios = document.scenarios.iter().map(|one| &one.name);
        Self {
            nodes,
            sites,
            operators,
            tags: Namespace::gather(("tag", MAX_TAGS), tags, document, faults),
            resources: Namespace::gather(
                ("resource", MAX_RESOURCES as usize),
                resources,
                document,
                faults,
            ),
            applications: Namespace::declare(
                "application",
                applications,
                |at| document.application_place(at),
                faults,
            ),
            scenarios: Namespace::declare(
                "scenario",
                scenarios,
                |at| document.scenario_place(at),
                faults,
            ),
        }
    }

    pub fn tag_bits(&self, tags: Option<&[String]>) -> u64 {
        let numbers = tags.into_iter().flatten().filter_map(|tag| self.tags.find(tag));
        numbers.filter_map(|number| 1u64.checked_shl(number)).fold(0, |bits, bit| bits | bit)
    }
}
