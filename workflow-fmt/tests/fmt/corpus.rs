//! The workflows of the repository, as read by another lexer than the program's.

use std::fs;
use std::path::Path;

use rustc_lexer::TokenKind;

pub struct Sample {
    pub file: String,
    /// From `workflow!` to its closing brace.
    pub text: String,
}

impl Sample {
    pub fn is_template(&self) -> bool {
        lex(&self.text).any(|(kind, _)| kind == TokenKind::Dollar)
    }

    /// Whether the macro accepts it, as far as its place tells.
    pub fn is_right(&self) -> bool {
        let shows_mistakes = ["ui-tests", "errors.md", "workflow-macros", "editor"];
        !self.is_template() && !shows_mistakes.iter().any(|name| self.file.contains(name))
    }

    /// `text` as an item of a file.
    pub fn item(&self, text: &str) -> String {
        match self.is_template() {
            true => format!("macro_rules! template {{\n    () => {{\n{text}\n    }};\n}}\n"),
            false => format!("{text}\n"),
        }
    }
}

pub fn samples() -> Vec<Sample> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut samples = Vec::new();
    for entry in
        ignore::WalkBuilder::new(root).require_git(false).sort_by_file_name(Ord::cmp).build()
    {
        let path = entry.unwrap().into_path();
        let texts = match path.extension().and_then(|extension| extension.to_str()) {
            Some("md") => code_blocks(&fs::read_to_string(&path).unwrap()),
            Some("rs") => {
                let text = fs::read_to_string(&path).unwrap();
                [code_blocks(&doc_comments(&text)), vec![text]].concat()
            }
            _ => continue,
        };
        let file = path.strip_prefix(root).unwrap().display().to_string();
        let found = texts.iter().flat_map(|text| invocations(text));
        samples.extend(found.map(|text| Sample { file: file.clone(), text }));
    }
    assert!(samples.len() > 400, "only {} workflows were found", samples.len());
    assert!(samples.iter().any(|sample| sample.file == "README.md"));
    samples
}

fn doc_comments(text: &str) -> String {
    let lines = text.lines().map(str::trim_start);
    let docs = lines.filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
    docs.flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
}

fn code_blocks(page: &str) -> Vec<String> {
    let blocks = page.split("\n```").skip(1).step_by(2).filter(|block| !block.starts_with("text"));
    blocks.map(|block| block.replace("\n# ", "\n")).collect()
}

fn invocations(text: &str) -> Vec<String> {
    let (mut found, mut at, mut start, mut depth) = (Vec::new(), 0, None, 0);
    for (kind, token) in lex(text) {
        match kind {
            TokenKind::Ident if start.is_none() && text[at..].starts_with("workflow! {") => {
                start = Some(at)
            }
            TokenKind::OpenBrace if start.is_some() => depth += 1,
            TokenKind::CloseBrace if start.is_some() => {
                depth -= 1;
                found
                    .extend(start.take_if(|_| depth == 0).map(|start| text[start..=at].to_owned()));
            }
            _ => {}
        }
        at += token.len();
    }
    found
}

pub fn lex(mut text: &str) -> impl Iterator<Item = (TokenKind, &str)> {
    rustc_lexer::tokenize(text).map(move |token| {
        let (first, rest) = text.split_at(token.len);
        text = rest;
        (token.kind, first)
    })
}

pub fn is_comment(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::LineComment | TokenKind::BlockComment { .. })
}
