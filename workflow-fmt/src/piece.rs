//! The stretches of a workflow that are Rust, and the plain Rust in which rustfmt gets to see each.
//!
//! | Piece | What rustfmt sees |
//! | --- | --- |
//! | `workflow Name(a: A) -> T {` | `fn zzzzzzzzzz(a: A) -> T { z; }` |
//! | `node name(a: A) -> T { … }` | `fn zzzzzz(a: A) -> T { … }` |
//! | `node name(a: A) -> T = path;` | `fn zzzzzzzzzzzz(a: A) -> T { z; }` and `path;` |
//! | `signal name: T;` | `static zzzz: T;` |
//! | `#[retry(3, backoff = 1s)]` | `zzzzzzz(3, backoff = 1s);` |
//! | `Some(n) if n > 0 =>` | `match z { Some(n) if n > 0 => {} }` |
//!
//! The made-up name takes the columns of what it stands for, and modules around the piece give it
//! its indentation. So rustfmt breaks lines in the right places, and no answer is indented again,
//! which would change a string of several lines.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::lexer::Source;
use crate::style::Style;
use crate::syntax::{Attribute, Block, Item, ItemKind, Stage};

#[derive(Clone)]
pub struct Piece {
    pub tokens: Range<usize>,
    /// The Rust that stands before the piece. With `after`, it makes one item.
    pub before: String,
    pub after: String,
    pub is_template: bool,
}

/// What rustfmt made of a piece.
pub struct Answer {
    pub tokens: Range<usize>,
    pub text: String,
}

/// By the first token of each piece.
pub type Answers = BTreeMap<usize, Answer>;

/// Gathers the pieces of one call of the macro.
pub struct Gatherer<'a> {
    pub source: &'a Source<'a>,
    pub style: &'a Style,
    pub is_template: bool,
    pub pieces: &'a mut Vec<Piece>,
}

impl Gatherer<'_> {
    pub fn block(&mut self, block: &Block, depth: usize) {
        for item in &block.items {
            item.attributes.iter().for_each(|attribute| self.attribute(attribute, depth));
            self.item(item, depth);
        }
    }

    fn attribute(&mut self, attribute: &Attribute, depth: usize) {
        match &attribute.arguments {
            Some(arguments) => {
                let name = "z".repeat(self.width(attribute.tokens.start..arguments.start));
                self.add(arguments, depth, &["fn z()"], &name, ";");
            }
            None => self.add(&attribute.tokens, depth, &[], "", "\nfn z() {}"),
        }
    }

    fn item(&mut self, item: &Item, depth: usize) {
        match &item.kind {
            ItemKind::Workflow { signature, block } => {
                let head = head("fn", self.head_width(item.first..signature.start));
                self.add(signature, depth, &[], &head, "z;}");
                self.block(block, depth + 1);
            }
            ItemKind::Node(rest) => {
                let head = head("fn", self.head_width(item.first..rest.start));
                self.add(rest, depth, &[], &head, "");
            }
            ItemKind::Call { signature, is_nested, path } => {
                let (name, tail) = (item.first..signature.start, signature.end..path.end);
                let head = head("fn", self.call_width(name, tail, depth));
                self.add(signature, depth, &[], &head, " {z;}");
                // As a type, `Inner::<T>` would lose its `::`.
                let words = Vec::from_iter(self.source.texts(path.clone()));
                let angle = words.iter().position(|&word| word == "<");
                if *is_nested && angle.is_some_and(|at| !words[..at].ends_with(&["::"])) {
                    self.add(path, depth, &[], "type Z = ", ";");
                } else {
                    self.add(path, depth, &["fn z()"], "", ";");
                }
            }
            ItemKind::Signal(rest) => {
                let head = head("static", self.head_width(item.first..rest.start));
                self.add(rest, depth, &[], &head, "");
            }
            ItemKind::Match(choice) => {
                for arm in &choice.arms {
                    self.add(&arm.pattern, depth + 1, &["fn z()", "match z"], "", " => {}");
                    arm.nodes.attributes().for_each(|it| self.attribute(it, depth + 2));
                }
            }
            ItemKind::Chain(chain) => {
                let stages = chain.hops.iter().map(|(_, stage)| stage).chain([&chain.sources]);
                stages.flat_map(Stage::attributes).for_each(|it| self.attribute(it, depth + 1));
            }
            ItemKind::Semicolon | ItemKind::Skipped(_) | ItemKind::Unreadable(..) => {}
        }
    }

    /// `blocks` are the heads of the innermost blocks around the piece. The others are modules.
    fn add(
        &mut self,
        tokens: &Range<usize>,
        depth: usize,
        blocks: &[&str],
        head: &str,
        tail: &str,
    ) {
        let modules = std::iter::repeat_n("mod z", depth - blocks.len());
        let opening = String::from_iter(modules.chain(blocks.to_vec()).flat_map(|it| [it, " {\n"]));
        self.pieces.push(Piece {
            tokens: tokens.clone(),
            before: format!("{opening}{}{head}", self.style.indentation(depth)),
            after: format!("{tail}{}\n", "\n}".repeat(depth)),
            is_template: self.is_template,
        });
    }

    /// The columns of some tokens, without spaces.
    fn width(&self, tokens: Range<usize>) -> usize {
        self.source.texts(tokens).map(|text| self.style.width(text)).sum()
    }

    /// The columns of `node name` or `pub(crate) workflow Name`.
    fn head_width(&self, head: Range<usize>) -> usize {
        let spaces = head.clone().filter(|&at| is_spaced_in_head(self.source, &head, at)).count();
        self.width(head) + spaces
    }

    /// The name also takes the columns of ` = path`, so that the ports get a line each if the whole
    /// node is too long for one. That is no help without ports, or if the path still does not fit.
    fn call_width(&self, head: Range<usize>, tail: Range<usize>, depth: usize) -> usize {
        let ports_end = self.source.last_of(head.end);
        let has_ports = ports_end > head.end + 1;
        let last_line = self.spaced_width(ports_end..tail.end);
        let alone = self.head_width(head);
        // rustfmt sees ` {`, which takes one column more than `;`.
        let whole = alone + self.spaced_width(tail) - 1;
        let fits =
            |width| self.style.width(&self.style.indentation(depth)) + width < self.style.max_width;
        // In the visual style, the ports would line up under the made-up name.
        let helps = has_ports && fits(whole) && fits(last_line) && !self.style.is_visual;
        if helps { whole } else { alone }
    }

    /// About the columns of `) -> Output = workflow Path`, or of a part of that.
    fn spaced_width(&self, tokens: Range<usize>) -> usize {
        let spaces = |text| match text {
            "->" | "=" | "+" => 2,
            "," | "workflow" | "mut" | "dyn" | "impl" => 1,
            _ => 0,
        };
        self.width(tokens.clone()) + self.source.texts(tokens).map(spaces).sum::<usize>()
    }
}

/// Whether a space comes before a token of a head, as in `pub(in a::b) workflow Name`.
pub fn is_spaced_in_head(source: &Source<'_>, head: &Range<usize>, at: usize) -> bool {
    at > head.start && (at + 2 >= head.end || source.token(at - 1) == "in")
}

/// A keyword and a made-up name, which take `width` columns together.
fn head(keyword: &str, width: usize) -> String {
    format!("{keyword} {}", "z".repeat(width.saturating_sub(keyword.len() + 1).max(1)))
}
