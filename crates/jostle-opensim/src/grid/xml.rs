//! A small document as a tree, which is all that XML-RPC and LLSD need.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

/// A login's reply nests about 15 deep. Dropping a tree recurses, so depth must be bounded.
const MOST_DEPTH: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Element {
    name: String,
    text: String,
    pub(super) children: Vec<Element>,
}

impl Element {
    /// The document's root, if it is well-formed.
    pub(super) fn parse(document: &str) -> Option<Self> {
        let mut reader = Reader::from_str(document);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Self> = Vec::new();
        loop {
            match (reader.read_event().ok()?, open.last_mut()) {
                (Event::Start(tag), _) => {
                    let name = tag.local_name().into_inner().to_owned();
                    open.push(Self { name, ..Self::default() });
                }
                (Event::End(_), _) => match (open.pop()?, open.last_mut()) {
                    (child, Some(parent)) => parent.children.push(child),
                    (root, None) => return Some(root),
                },
                (Event::Text(text), Some(inner)) => inner.text += &text,
                (Event::CData(text), Some(inner)) => inner.text += &text,
                (Event::GeneralRef(name), Some(inner)) => {
                    inner.text += &unescape(&format!("&{};", &*name)).ok()?;
                }
                (Event::Eof, _) => return None,
                _ => {}
            }
            if open.len() > MOST_DEPTH {
                return None;
            }
        }
    }

    /// The first descendant that is reached through elements of these names.
    pub(super) fn find(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |parent, name| parent.children.iter().find(|c| c.name == *name))
    }

    /// The text of a value, whether or not it is wrapped in its type.
    pub(super) fn text(&self) -> &str {
        self.children.first().unwrap_or(self).text.trim()
    }

    /// The value of a member of this XML-RPC `struct`.
    pub(super) fn member(&self, name: &str) -> Option<&Self> {
        let is_named = |member: &&Self| member.find(&["name"]).is_some_and(|n| n.text() == name);
        self.children.iter().find(is_named)?.find(&["value"])
    }

    /// The value of an entry of this LLSD `map`, in which keys and values alternate.
    pub(super) fn entry(&self, key: &str) -> Option<&Self> {
        let mut entries = self.children.as_chunks().0.iter();
        entries.find(|[name, _]| name.text() == key).map(|[_, value]| value)
    }
}
