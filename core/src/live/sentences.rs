//! Refusals and limits in words, with the user's own names. A firmware that asks for none links none of this.

use super::kinds::{self, LINK, STREAM};
use super::{Advice, Catalog, Cause, Id, NOTHING, Refusal};
use crate::spec::Ends;
use crate::{Error, Resource, Subject, Usage};
use core::fmt::{self, Display, Formatter, Write};

/// Whatever a closure writes.
struct Text<F>(F);

impl<F: Fn(&mut Formatter) -> fmt::Result> Display for Text<F> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0(f)
    }
}

fn rounded(figure: f64) -> f64 {
    libm::round(figure * 1e3) / 1e3
}

impl Catalog<'_> {
    /// A thing's name, or else its id. A control character would break the line of a log.
    fn called(&self, id: Id) -> impl Display {
        Text(move |f: &mut Formatter| match self.name(id) {
            Ok(Some(name)) => name
                .chars()
                .try_for_each(|one| f.write_char(if one.is_control() { ' ' } else { one })),
            _ => write!(f, "#{id}"),
        })
    }

    /// Such as `node gate`, or `stream camera -> detect`.
    pub fn title(&self, id: Id) -> impl Display {
        Text(move |f: &mut Formatter| {
            let Ok(entry) = self.entry(id) else { return write!(f, "id {id}") };
            f.write_str(kinds::words(entry.kind).0)?;
            if kinds::is_named(entry.kind) {
                return write!(f, " {}", self.called(id));
            }
            let between = if matches!(entry.kind, LINK | STREAM) { " -> " } else { ", " };
            let mut ends = kinds::owners(entry.kind, entry.record).zip([" ", between]);
            ends.try_for_each(|((.., end), before)| write!(f, "{before}{}", self.called(end)))
        })
    }

    /// Why a call was refused. `key` is the one that it was about, or is empty.
    pub fn say_refusal(&self, Refusal { about, cause }: Refusal, key: &str) -> impl Display {
        Text(move |f: &mut Formatter| {
            if about != NOTHING {
                write!(f, "{}: ", self.title(about))?;
            }
            f.write_str(match cause {
                Cause::Engine(Error::TooMany { what, limit }) => {
                    return write!(f, "the limit of {limit} for `{what}` is passed");
                }
                Cause::Engine(error) => return error.fmt(f),
                Cause::UnknownKey => return write!(f, "it has no key `{key}` that can be set"),
                Cause::BadValue if !key.is_empty() => {
                    return write!(f, "`{key}` takes another kind of value, such as a finite or a whole number, a known choice or ids");
                }
                Cause::BadValue => "a name is not UTF-8, or a key has a value of the wrong kind",
                Cause::Stale => {
                    "nothing has this id: it was removed or rolled back, or never given out"
                }
                Cause::WrongKind => "it is not of the kind that is needed here",
                Cause::DuplicateName => "that name is taken",
                Cause::Stranded => "it is pinned, and none of its `nodes` is left",
                Cause::Unnamed => "it needs a name for this",
                Cause::ForeignChange => "the change is about a thing that does not exist here",
            })
        })
    }

    fn say_subject(&self, f: &mut Formatter, subject: Subject) -> fmt::Result {
        match subject {
            Subject::Node(node) | Subject::Offer { node, .. } => self.title(node.0).fmt(f),
            Subject::Site(site) => self.title(site.0).fmt(f),
            Subject::Link(ends) => {
                let (from, to) = match ends {
                    Ends::Nodes(from, to) => (from.0, to.0),
                    Ends::Sites(from, to) => (from.0, to.0),
                };
                write!(f, "link {} -> {}", self.called(from), self.called(to))
            }
            Subject::Replica { operator, node, .. } => {
                write!(f, "{} on {}", self.title(operator.0), self.called(node.0))
            }
            Subject::Operator(operator) | Subject::Operators(operator, _) => {
                self.title(operator.0).fmt(f)
            }
            Subject::Stream { stream, .. } => self.title(stream.0).fmt(f),
            Subject::Plan => f.write_str("the plan"),
        }
    }

    fn say_demand(&self, f: &mut Formatter, usage: &Usage) -> fmt::Result {
        let (needed, has, key) =
            (rounded(usage.needed), rounded(usage.available), usage.resource.key());
        let unit = match (usage.subject, usage.resource) {
            (Subject::Operators(_, other), _) => {
                return write!(
                    f,
                    "{needed} of its replicas break the rule `{key}` with {}",
                    self.called(other.0)
                );
            }
            (Subject::Offer { resource, .. }, _) => {
                return write!(f, "it needs {needed} of {}, and has {has}", self.called(resource));
            }
            (Subject::Stream { from, to, .. }, _) => {
                return write!(
                    f,
                    "no chain of links leads from {} to {}",
                    self.called(from.0),
                    self.called(to.0)
                );
            }
            (_, Resource::Deadline | Resource::Mean) => {
                return write!(f, "it takes {needed} ms, and its `{key}` is {has}");
            }
            (_, Resource::Busy) => {
                return write!(f, "it needs {}% of its time", rounded(100.0 * needed));
            }
            (_, Resource::Frozen) => return f.write_str("it is `frozen`"),
            (_, Resource::Pin) => return f.write_str("its `nodes` do not allow that node"),
            (_, Resource::Tags) => return f.write_str("that node lacks one of its `tags`"),
            (_, Resource::Standby) => {
                return f.write_str("after its loss, no standby keeps all limits");
            }
            (_, Resource::Sites) => {
                return write!(f, "it must be at {needed} sites, and is at {has}");
            }
            (_, Resource::Cpu) => "MIPS",
            (_, Resource::Memory) => "MB of memory",
            (_, Resource::Operators) => "places for operators",
            (_, Resource::BandwidthIn) => "Mbit/s in",
            (_, Resource::BandwidthOut) => "Mbit/s out",
            (_, Resource::Bandwidth | Resource::Medium) => "Mbit/s",
            _ => return write!(f, "it needs {needed}, and its `{key}` is {has}"),
        };
        match has.is_finite() {
            true => write!(f, "it needs {needed} {unit}, and has {has}"),
            false => write!(f, "it needs {needed} {unit}, with no limit"),
        }
    }

    /// What a plan needs of one limit, and what would mend it.
    pub fn say_usage(&self, usage: Usage, advice: Advice) -> impl Display {
        Text(move |f: &mut Formatter| {
            usage.scenario.map_or(Ok(()), |id| write!(f, "in {}, ", self.title(id)))?;
            self.say_subject(f, usage.subject)?;
            f.write_str(": ")?;
            self.say_demand(f, &usage)?;
            if usage.broken
                && usage.needed <= usage.available
                && usage.resource as u32 <= Resource::Busy as u32
            {
                f.write_str(", which leaves too little free")?;
            }
            match (usage.resource, advice.lower_bound, advice.nearest) {
                (Resource::Busy, _, Some(replicas)) => {
                    write!(f, "; it takes at least {replicas} `replicas`")
                }
                (resource, bound, Some(nearest)) => {
                    if let Some(bound) = bound.filter(|&bound| bound > usage.available) {
                        write!(f, "; no plan takes less than {} ms", rounded(bound))?;
                    }
                    write!(f, "; this plan would meet a `{}` of {nearest}", resource.key())
                }
                _ => Ok(()),
            }
        })
    }
}
