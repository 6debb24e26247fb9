//! From the parser's events to JSON values: anchors, aliases and merge keys.
//!
//! A serde deserializer cannot do this as kubectl does, since it hides how a scalar was spelled and
//! where in its mapping a merge key stood.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Parser, ScanError, StrInput};
use serde_json::{Map, Value};

use super::limits::{self, Expansion, MAX_DEPTH};
use super::scalar::{BAD_KEY, Scalar};
use super::{Document, Error, FirstDocument, NonFinite};

pub(super) fn documents(text: &str, non_finite: NonFinite) -> Result<Vec<Document>, Error> {
    let mut reader = Reader::new(text, non_finite);
    let mut documents = Vec::new();
    loop {
        match reader.next_event()? {
            Event::StreamEnd { .. } => return Ok(documents),
            event if event.is_node() => {
                let line = reader.line;
                documents.push(Document::new(line, reader.value(event, 0)?));
            }
            _ => reader.anchors.clear(),
        }
    }
}

pub(super) fn first_document(text: &str) -> Result<FirstDocument, Error> {
    let mut reader = Reader::new(text, NonFinite::Refuse);
    let value = match reader.next_event()? {
        event if event.is_node() => reader.value(event, 0)?,
        _ => Value::Null,
    };
    Ok(FirstDocument {
        value,
        repeats_a_key: reader.has_repeated_a_key,
    })
}

/// A scalar stays one until it is known to be a key or a value.
enum Node {
    Scalar(Scalar),
    Container(Value),
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// Of the last event.
    line: usize,
    anchors: HashMap<usize, Node>,
    expansion: Expansion,
    non_finite: NonFinite,
    has_repeated_a_key: bool,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, non_finite: NonFinite) -> Self {
        Self {
            parser: Parser::new_from_str(text),
            line: 1,
            anchors: HashMap::new(),
            expansion: Expansion::default(),
            non_finite,
            has_repeated_a_key: false,
        }
    }

    /// The next event that is more than a comment.
    fn next_event(&mut self) -> Result<Event<'a>, Error> {
        while let Some(next) = self.parser.next_event() {
            let (event, span) = next.map_err(explain)?;
            self.line = span.start.line();
            let is_boundary = matches!(
                event,
                Event::SequenceEnd { .. }
                    | Event::MappingEnd { .. }
                    | Event::DocumentEnd { .. }
                    | Event::StreamEnd { .. }
            );
            if is_boundary || event.is_node() {
                return Ok(event);
            }
        }
        Err(self.error("the text ends too soon"))
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::at(self.line, cause)
    }

    /// The value that starts with `event`, inside `depth` containers.
    fn value(&mut self, event: Event<'_>, depth: usize) -> Result<Value, Error> {
        match self.node(event, depth)? {
            Node::Container(value) => Ok(value),
            Node::Scalar(scalar) => scalar
                .into_value(self.non_finite)
                .map_err(|cause| self.error(cause)),
        }
    }

    fn node(&mut self, event: Event<'_>, depth: usize) -> Result<Node, Error> {
        let node = match &event {
            Event::Alias { anchor_id, .. } => return self.alias(*anchor_id, depth),
            Event::Scalar {
                value, style, tag, ..
            } => Scalar::resolve(value, *style, tag.as_deref())
                .map(Node::Scalar)
                .map_err(|cause| self.error(cause))?,
            _ if depth >= MAX_DEPTH => return Err(self.error(limits::too_deep())),
            Event::SequenceStart { .. } => Node::Container(self.sequence(depth + 1)?.into()),
            Event::MappingStart { .. } => Node::Container(self.mapping(depth + 1)?.into()),
            _ => return Err(self.error("expected a value")),
        };
        if let Some(anchor) = event.anchor_id() {
            let copy = node.copy(&mut self.expansion, depth);
            let copy = copy.map_err(|cause| self.error(cause))?;
            self.anchors.insert(anchor, copy);
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Node, Error> {
        let Some(node) = self.anchors.get(&anchor) else {
            return Err(self.error("this alias is inside the value that it names"));
        };
        let copy = node.copy(&mut self.expansion, depth);
        copy.map_err(|cause| self.error(cause))
    }

    fn sequence(&mut self, depth: usize) -> Result<Vec<Value>, Error> {
        let mut items = Vec::new();
        loop {
            match self.next_event()? {
                Event::SequenceEnd { .. } => return Ok(items),
                event => items.push(self.value(event, depth)?),
            }
        }
    }

    /// What comes later wins, whether it is a repeated key or a merge.
    fn mapping(&mut self, depth: usize) -> Result<Map<String, Value>, Error> {
        let mut entries = Map::new();
        loop {
            let key = match self.next_event()? {
                Event::MappingEnd { .. } => return Ok(entries),
                event => self.node(event, depth)?,
            };
            match key {
                Node::Container(_) => return Err(self.error(BAD_KEY)),
                Node::Scalar(Scalar::Merge) => self.merge_into(&mut entries, depth)?,
                Node::Scalar(key) => {
                    let key = key.into_key().map_err(|cause| self.error(cause))?;
                    let event = self.next_event()?;
                    let value = self.value(event, depth)?;
                    self.insert(&mut entries, key, value);
                }
            }
        }
    }

    fn insert(&mut self, entries: &mut Map<String, Value>, key: String, value: Value) {
        self.has_repeated_a_key |= entries.insert(key, value).is_some();
    }

    fn merge_into(&mut self, entries: &mut Map<String, Value>, depth: usize) -> Result<(), Error> {
        let line = self.line;
        let event = self.next_event()?;
        let is_alias = event.is_alias();
        let sources = match self.value(event, depth)? {
            Value::Array(sources) if !is_alias => sources,
            source => vec![source],
        };
        // Within one merge, the first source wins.
        for source in sources.into_iter().rev() {
            let Value::Object(source) = source else {
                let cause = "`<<` takes a mapping, or a list of mappings written in place";
                return Err(Error::at(line, cause));
            };
            for (key, value) in source {
                self.insert(entries, key, value);
            }
        }
        Ok(())
    }
}

impl Node {
    fn copy(&self, expansion: &mut Expansion, depth: usize) -> Result<Self, String> {
        match self {
            Self::Container(value) => {
                expansion.count_value(value, depth)?;
                Ok(Self::Container(value.clone()))
            }
            Self::Scalar(Scalar::Text(text)) => {
                expansion.count_node(text.len())?;
                Ok(Self::Scalar(Scalar::Text(text.clone())))
            }
            // An alias of `<<` is no merge key.
            Self::Scalar(Scalar::Merge) => Ok(Self::Scalar(Scalar::Text("<<".to_owned()))),
            Self::Scalar(scalar) => Ok(Self::Scalar(scalar.clone())),
        }
    }
}

fn explain(error: ScanError) -> Error {
    let place = error.marker();
    let cause = match error.kind() {
        ErrorKind::RecursionLimitExceeded => return Error::at(place.line(), limits::too_deep()),
        // The parser's own message shows the character, which may start a password.
        ErrorKind::UnexpectedCharacter { .. } => {
            "a value that starts with this character needs quotes".to_owned()
        }
        _ => error.info(),
    };
    Error::at(
        place.line(),
        format_args!("invalid YAML in column {}: {cause}", place.col() + 1),
    )
}
