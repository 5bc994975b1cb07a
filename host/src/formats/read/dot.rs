//! A Graphviz graph to a tree: its nodes are operators, and its edges streams.

use super::dot_tokens::{DRAWING, Token};
use super::tree::{FIGURE_MAPS, Fault, MAX_DEPTH, MAX_NAMED, MAX_VALUES, NAME_LISTS, Node, Parsed};
use crate::model::diagnostic::quoted;
use indexmap::{IndexMap, IndexSet};
use logos::{Lexer, Logos};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// The graph attribute that holds the rest of a problem, as JSON.
pub(crate) const MACHINES: &str = "machines";
/// The attributes of a drawing that the reader looks at, though they are in no record.
const NOTED: [&str; 2] = ["style", "size"];
/// A node or an edge takes as much memory as this many values of another format.
const RECORD_VALUES: usize = 8;

type Attributes<'t> = IndexMap<Cow<'t, str>, Node<'t>>;

#[derive(Clone, Default)]
struct Defaults<'t> {
    node: Attributes<'t>,
    edge: Attributes<'t>,
}

/// A subgraph goes on where its name comes again within the same parent.
#[derive(Default)]
struct Subgraph<'t> {
    defaults: Defaults<'t>,
    members: IndexSet<usize>,
    children: HashMap<Cow<'t, str>, Subgraph<'t>>,
}

/// The subgraph that is being read, and the defaults that hold there with those that it inherits.
struct Scope<'s, 't> {
    subgraph: &'s mut Subgraph<'t>,
    defaults: Defaults<'t>,
    depth: usize,
}

struct Parser<'t> {
    lexer: Lexer<'t, Token<'t>>,
    next: Option<Token<'t>>,
    offset: usize,
    drawing: HashSet<&'static str>,
    operators: IndexMap<Cow<'t, str>, (usize, Attributes<'t>)>,
    streams: Vec<(usize, [usize; 2], Attributes<'t>)>,
    /// In a strict graph, the one stream between two operators.
    only_stream: Option<HashMap<[usize; 2], usize>>,
    machines: Option<Node<'t>>,
    values: usize,
}

pub(super) fn parse(text: &str) -> Result<Parsed<'_>, Fault> {
    let mut parser = Parser {
        lexer: Token::lexer(text),
        next: None,
        offset: 0,
        drawing: DRAWING.split_whitespace().collect(),
        operators: IndexMap::new(),
        streams: Vec::new(),
        only_stream: None,
        machines: None,
        values: 0,
    };
    parser.graph()?;
    // An invisible edge is only there for the layout.
    parser.streams.retain(|(.., attributes)| {
        !attributes.get("style").and_then(Node::text).is_some_and(|style| style.contains("invis"))
    });
    let name = |offset, index| {
        Node::scalar(
            offset,
            parser.operators.get_index(index).map(|(name, _)| name.clone()).unwrap_or_default(),
        )
    };
    let record = |offset, own: Vec<(&'static str, _)>, attributes: &Attributes<'_>| {
        let given = attributes
            .iter()
            .filter(|(key, value)| value.text() != Some("") && !NOTED.contains(&&***key))
            .map(|(key, value)| (key.to_string().into(), typed(key, value)));
        Node::map::<Cow<str>>(
            offset,
            own.into_iter().map(|(key, value)| (key.into(), value)).chain(given),
        )
    };
    let operators = parser.operators.values().enumerate().map(|(index, (offset, attributes))| {
        record(*offset, vec![("name", name(*offset, index))], attributes)
    });
    let streams = parser.streams.iter().map(|(offset, [from, to], attributes)| {
        record(
            *offset,
            vec![("from", name(*offset, *from)), ("to", name(*offset, *to))],
            attributes,
        )
    });
    let mut entries = vec![
        ("operators".to_owned(), Node::list(0, operators)),
        ("streams".to_owned(), Node::list(0, streams)),
    ];
    if let Some(machines) = &parser.machines {
        let rest = super::json::parse(machines.text().unwrap_or_default()).map_err(|fault| {
            Fault::new(machines.offset, format!("`{MACHINES}` is {}", fault.message))
        })?;
        entries.extend(
            rest.entries().map(|(key, value)| (key.to_owned(), value.owned(machines.offset))),
        );
    }
    Ok(Parsed { warnings: parser.doubts(), ..Node::map(0, entries).into() })
}

/// An attribute is always a text. A list or a map has commas or is JSON, and a range is `MIN..MAX`.
fn typed(key: &str, value: &Node) -> Node<'static> {
    let (text, offset) = (value.text().unwrap_or_default(), value.offset);
    let is_list = NAME_LISTS.contains(&key);
    let json = || {
        super::json::parse(text)
            .ok()
            .filter(|_| text.starts_with(['[', '{']))
            .map(|json| json.owned(offset))
    };
    match text.split_once("..") {
        _ if is_list => json().unwrap_or_else(|| Node::names(offset, text)),
        _ if FIGURE_MAPS.contains(&key) => json().unwrap_or_else(|| Node::figures(offset, text)),
        Some((min, max)) if key == "replicas" => Node::map(
            offset,
            [("min", min), ("max", max)]
                .map(|(key, text)| (key, Node::scalar(offset, text.to_owned()))),
        ),
        _ => json().unwrap_or_else(|| value.owned(offset)),
    }
}

impl<'t> Parser<'t> {
    /// The attributes that mean one thing to Graphviz and may have been meant as another. A graph
    /// with `machines` was written for this reader.
    fn doubts(&self) -> Vec<Fault> {
        let of_streams = || self.streams.iter().map(|(.., attributes)| attributes);
        let weight = of_streams().filter_map(|all| all.get("weight")).find_map(|value| {
            let whole = value.text()?.parse::<u32>().ok().filter(|&whole| whole > 1 && self.machines.is_none())?;
            let cause = format!(
                "`weight` is read as the stream's share of the messages, or under `broadcast` as {whole} copies of each, and not as a hint for the layout; write {whole}.0 if that is meant"
            );
            Some(Fault::new(value.offset, cause))
        });
        let all = self.operators.values().map(|(_, attributes)| attributes).chain(of_streams());
        let size = all
            .filter_map(|all| all.get("size"))
            .find(|value| value.text().is_some_and(|text| text.parse::<f64>().is_ok()));
        let size = size.map(|value| {
            let cause = "`size` is read as Graphviz's size of a drawing, and ignored; work is `instructions_m`, and data `message_bytes`";
            Fault::new(value.offset, cause)
        });
        weight.into_iter().chain(size).collect()
    }

    fn advance(&mut self) -> Result<Option<Token<'t>>, Fault> {
        let next = self.lexer.next().transpose();
        self.offset = self.lexer.span().start;
        let next = next.map_err(|()| {
            let rest = &self.lexer.source()[self.offset..];
            self.fault(match rest.chars().next() {
                Some('"' | '<') => "this text is never closed".into(),
                Some('/') if rest.starts_with("/*") => "this comment is never closed".into(),
                Some('`') => "remove the Markdown fence around it".into(),
                first => format!(
                    "a name with {} in it needs double quotes",
                    quoted(&first.map(String::from).unwrap_or_default())
                ),
            })
        })?;
        Ok(std::mem::replace(&mut self.next, next))
    }

    fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::new(self.offset, format!("not valid DOT: {cause}"))
    }

    fn expected(&self, what: &str) -> Fault {
        let found = if self.next.is_some() {
            quoted(self.lexer.slice())
        } else {
            "the end of the file".into()
        };
        self.fault(format!("expected {what}, not {found}"))
    }

    fn take_if(&mut self, wanted: impl FnOnce(&Token) -> bool) -> Result<bool, Fault> {
        Ok(self.next.as_ref().is_some_and(wanted) && self.advance()?.is_some())
    }

    fn mark(&mut self, mark: char) -> Result<bool, Fault> {
        self.take_if(|token| *token == Token::Mark(mark))
    }

    fn keyword(&mut self, keyword: &str) -> Result<bool, Fault> {
        self.take_if(|token| token.is_keyword(keyword))
    }

    fn name(&mut self) -> Result<Cow<'t, str>, Fault> {
        let (mut name, end) = match &self.next {
            Some(Token::Word(word)) => (Cow::from(*word), Some(self.lexer.span().end)),
            Some(Token::Text(text)) => (text.clone(), None),
            _ => return Err(self.expected("a name")),
        };
        self.advance()?;
        // Graphviz would take gate-1 for two names.
        if let Some(Token::Word(more)) = self.next.as_ref().filter(|_| end == Some(self.offset)) {
            return Err(self.fault(format!(
                "the name {} needs double quotes",
                quoted(&format!("{name}{more}"))
            )));
        }
        while self.mark('+')? {
            let Some(Token::Text(more)) = self.advance()? else {
                return Err(self.fault("only quoted texts can be joined with +"));
            };
            name.to_mut().push_str(&more);
        }
        Ok(name)
    }

    fn spend(&mut self, values: usize) -> Result<(), Fault> {
        self.values = self.values.saturating_add(values);
        if self.values > MAX_VALUES { Err(Fault::too_many(self.offset)) } else { Ok(()) }
    }

    fn graph(&mut self) -> Result<(), Fault> {
        self.advance()?;
        self.only_stream = self.keyword("strict")?.then(HashMap::new);
        if !self.keyword("digraph")? {
            return Err(self.expected("digraph, since streams have a direction"));
        }
        let subgraph = &mut Subgraph::default();
        self.block(&mut Scope { subgraph, defaults: Defaults::default(), depth: 0 })?;
        self.next
            .as_ref()
            .map_or(Ok(()), |_| Err(self.expected("the end of the file, since it holds one graph")))
    }

    /// A graph's or a subgraph's name and body. Returns the operators that it mentions.
    fn block(&mut self, outer: &mut Scope<'_, 't>) -> Result<Vec<usize>, Fault> {
        if outer.depth == MAX_DEPTH {
            return Err(Fault::too_deep(self.offset));
        }
        let name = if self.next == Some(Token::Mark('{')) { None } else { self.name().ok() };
        if !self.mark('{')? {
            return Err(self.expected("{"));
        }
        let mut nameless = Subgraph::default();
        let subgraph =
            name.map_or(&mut nameless, |name| outer.subgraph.children.entry(name).or_default());
        let mut defaults = outer.defaults.clone();
        defaults.node.extend(subgraph.defaults.node.clone());
        defaults.edge.extend(subgraph.defaults.edge.clone());
        self.spend(1 + weight(&defaults.node) + weight(&defaults.edge) + subgraph.members.len())?;
        let mut scope = Scope { subgraph, defaults, depth: outer.depth + 1 };
        while !self.mark('}')? {
            if self.next.is_none() {
                return Err(self.expected("}"));
            } else if self.keyword("node")? {
                let given = self.attributes()?;
                scope.subgraph.defaults.node.extend(given.clone());
                scope.defaults.node.extend(given);
            } else if self.keyword("edge")? {
                let given = self.attributes()?;
                scope.subgraph.defaults.edge.extend(given.clone());
                scope.defaults.edge.extend(given);
            } else if self.keyword("graph")? {
                self.machines = self.attributes()?.swap_remove(MACHINES).or(self.machines.take());
            } else if !self.mark(';')? {
                let members = self.statement(&mut scope)?;
                scope.subgraph.members.extend(members);
            }
        }
        Ok(scope.subgraph.members.iter().copied().collect())
    }

    fn statement(&mut self, scope: &mut Scope<'_, 't>) -> Result<Vec<usize>, Fault> {
        let (mut members, mut edges) = (Vec::new(), Vec::new());
        let mut senders = self.ends(scope)?;
        let mut is_edge = false;
        while self.take_if(|token| *token == Token::Arrow)? {
            let (offset, receivers) = (self.offset, self.ends(scope)?);
            self.spend(
                senders
                    .len()
                    .saturating_mul(receivers.len())
                    .saturating_mul(RECORD_VALUES + weight(&scope.defaults.edge)),
            )?;
            edges.extend(
                senders
                    .iter()
                    .flat_map(|&from| receivers.iter().map(move |&to| (offset, [from, to]))),
            );
            members.extend(std::mem::replace(&mut senders, receivers));
            is_edge = true;
        }
        if self.next == Some(Token::Line) {
            return Err(self.expected("->, since streams have a direction"));
        }
        let attributes = self.attributes()?;
        self.spend(weight(&attributes).saturating_mul(if is_edge {
            edges.len()
        } else {
            senders.len()
        }))?;
        for &operator in senders.iter().filter(|_| !is_edge) {
            self.operators[operator].1.extend(attributes.clone());
        }
        for (offset, ends) in edges {
            let index = self.only_stream.as_mut().map_or(self.streams.len(), |known| {
                *known.entry(ends).or_insert(self.streams.len())
            });
            if index == self.streams.len() {
                self.streams.push((offset, ends, scope.defaults.edge.clone()));
            }
            self.streams[index].2.extend(attributes.clone());
        }
        members.extend(senders);
        Ok(members)
    }

    /// A subgraph, or operators with commas between them. An attribute of the graph stands for none.
    fn ends(&mut self, scope: &mut Scope<'_, 't>) -> Result<Vec<usize>, Fault> {
        if self.keyword("subgraph")? || self.next == Some(Token::Mark('{')) {
            return self.block(scope);
        }
        let mut ends = Vec::new();
        loop {
            let (offset, name) = (self.offset, self.name()?);
            if self.mark('=')? {
                let value = Node::scalar(self.offset, self.name()?);
                self.machines = Some(value).filter(|_| name == MACHINES).or(self.machines.take());
                return Ok(ends);
            }
            while self.mark(':')? {
                self.name()?;
            }
            self.spend(if self.operators.contains_key(&name) {
                1
            } else {
                RECORD_VALUES + weight(&scope.defaults.node)
            })?;
            let entry = self.operators.entry(name);
            if entry.index() == MAX_NAMED {
                return Err(Fault::too_many_of(offset, MAX_NAMED, "operators"));
            }
            ends.push(entry.index());
            entry.or_insert_with(|| (offset, scope.defaults.node.clone()));
            if !self.mark(',')? {
                return Ok(ends);
            }
        }
    }

    /// Those that only say how to draw are left out.
    fn attributes(&mut self) -> Result<Attributes<'t>, Fault> {
        let mut attributes = Attributes::new();
        while self.mark('[')? {
            while !self.mark(']')? {
                let (offset, key) = (self.offset, self.name()?.to_lowercase());
                if !self.mark('=')? {
                    return Err(self.expected(
                        "= and a value (a value with a comma or a space needs double quotes)",
                    ));
                }
                let value = self.name()?;
                self.spend(1)?;
                if NOTED.contains(&&*key) || !self.drawing.contains(&*key) {
                    attributes.insert(key.into(), Node::scalar(offset, value));
                }
                let _ = self.mark(',')? || self.mark(';')?;
            }
        }
        Ok(attributes)
    }
}

/// A long text counts for more, or defaults could multiply it without limit.
fn weight(attributes: &Attributes) -> usize {
    attributes
        .iter()
        .map(|(key, value)| 2 + (key.len() + value.text().map_or(0, str::len)) / 16)
        .sum()
}
