//! Markdown as a tree that is safe to show: its tags come from a closed list, raw HTML is text, and only web links link.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use crate::{Claim, Fault, Pointer, Script};

const DEEPEST: usize = 32;

#[derive(Clone, Debug)]
pub enum Node {
    Text(String),
    /// Named as in HTML. `aside` is a note on another version of ClickHouse.
    Element(&'static str, Vec<Node>),
    /// To an `http` or `https` address.
    Link(String, Vec<Node>),
    /// To a glossary entry, by its anchor.
    Term {
        anchor: String,
        offset: usize,
        children: Vec<Node>,
    },
    Pointer(Box<Pointer>, Vec<Node>),
    Claim(Claim),
    /// A fenced block, with the words after its fence.
    Fence(String, Script),
    /// The box of a task list.
    Tick(bool),
}

impl Node {
    pub fn children(&self) -> &[Node] {
        match self {
            Node::Element(_, children)
            | Node::Link(_, children)
            | Node::Pointer(_, children)
            | Node::Term { children, .. } => children,
            _ => &[],
        }
    }

    /// The nodes and all their descendants, in reading order.
    pub fn walk(nodes: &[Node]) -> Vec<&Node> {
        nodes.iter().flat_map(|node| [node].into_iter().chain(Node::walk(node.children()))).collect()
    }

    pub fn claims(nodes: &[Node]) -> impl Iterator<Item = &Claim> {
        Node::walk(nodes).into_iter().filter_map(|node| if let Node::Claim(claim) = node { Some(claim) } else { None })
    }

    pub fn plain(nodes: &[Node]) -> String {
        let text = |node| match node {
            &Node::Text(ref text) | &Node::Claim(Claim { ref text, .. }) => text.as_str(),
            _ => "",
        };
        Node::walk(nodes).into_iter().map(text).collect::<String>().replace('\n', " ")
    }
}

/// The top-level blocks of `source` from `start` on, each with its offset.
pub(crate) fn blocks(source: &str, start: usize) -> Result<Vec<(usize, Node)>, Fault> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut open: Vec<(Tag, Vec<Node>)> = Vec::new();
    let mut blocks = Vec::new();
    for (event, range) in Parser::new_ext(&source[start..], options).into_offset_iter() {
        let offset = start + range.start;
        let node = match event {
            Event::Start(_) if open.len() == DEEPEST => {
                return Err(Fault::new(source, offset, format!("Nested deeper than the limit of {DEEPEST} levels")));
            }
            Event::Start(tag) => {
                open.push((tag, Vec::new()));
                continue;
            }
            Event::End(_) => {
                let Some((tag, children)) = open.pop() else { continue };
                let in_head = matches!(open.last(), Some((Tag::TableHead, _)));
                element(tag, children, in_head, source, offset)
                    .map_err(|message| Fault::new(source, offset, message))?
            }
            Event::Code(code) => Node::Element("code", vec![Node::Text(code.to_string())]),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => Node::Text(text.to_string()),
            Event::SoftBreak => Node::Text("\n".into()),
            Event::HardBreak => Node::Element("br", Vec::new()),
            Event::Rule => Node::Element("hr", Vec::new()),
            Event::TaskListMarker(ticked) => Node::Tick(ticked),
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => continue,
        };
        match open.last_mut() {
            Some((_, children)) => children.push(node),
            None => blocks.push((offset, node)),
        }
    }
    Ok(blocks)
}

fn element(tag: Tag, children: Vec<Node>, in_head: bool, source: &str, offset: usize) -> Result<Node, String> {
    let name = match tag {
        Tag::Link { dest_url, title, .. } => return link(&dest_url, &title, children, offset),
        Tag::CodeBlock(kind) => {
            let info = if let CodeBlockKind::Fenced(info) = kind { info.to_string() } else { String::new() };
            let text =
                children.iter().filter_map(|node| if let Node::Text(text) = node { Some(&**text) } else { None });
            let offset = source[offset..].find('\n').map_or(offset, |end| offset + end + 1);
            return Ok(Node::Fence(info, Script { text: text.collect::<String>().trim_end().into(), offset }));
        }
        Tag::Heading { level, .. } => ["h1", "h2", "h3"][(level as usize).min(3) - 1],
        Tag::Paragraph | Tag::HtmlBlock => "p",
        Tag::BlockQuote(_) => "blockquote",
        Tag::List(None) => "ul",
        Tag::List(Some(_)) => "ol",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell if in_head => "th",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "s",
        // An image would be a request to another origin, so its description stands in for it.
        _ => "span",
    };
    Ok(Node::Element(name, children))
}

fn link(target: &str, title: &str, children: Vec<Node>, offset: usize) -> Result<Node, String> {
    Ok(match (target, target.split_once("glossary.md#")) {
        ("=", _) => Node::Claim(Claim { text: Node::plain(&children), query: title.into(), offset }),
        ("stage", _) => Node::Pointer(Box::new(Pointer::parse(title.split(';'), offset)?), children),
        (_, Some((_, anchor))) => Node::Term { anchor: anchor.into(), offset, children },
        _ if target.starts_with("https://") || target.starts_with("http://") => Node::Link(target.into(), children),
        _ => Node::Element("span", children),
    })
}
