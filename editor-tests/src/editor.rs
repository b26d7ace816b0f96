//! What a user does in an editor. A place in the text is its offset in bytes.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::connection::Connection;
use crate::project;

/// rust-analyzer, and the text of the one file of a package that depends on the runtime.
pub struct Editor {
    connection: Connection,
    uri: String,
    text: String,
    version: u32,
}

/// An error or a warning of the server's own, without a run of cargo.
#[derive(Debug)]
pub struct Diagnostic {
    /// The text that is underlined.
    pub on: String,
    /// What is said of it.
    pub message: String,
}

impl Editor {
    /// Makes the package under `scratch`, and waits until the server has loaded it.
    pub fn start(scratch: &Path) -> Self {
        let folder = project::create(scratch);
        let mut connection = Connection::open(project::server(&folder));
        let root = format!("file://{}", folder.to_str().unwrap().replace(' ', "%20"));
        let capabilities = json!({
            "general": { "positionEncodings": ["utf-8"] },
            "experimental": { "serverStatusNotification": true },
            "textDocument": {
                "completion": { "completionItem": { "snippetSupport": true } },
                "definition": { "linkSupport": true },
                "diagnostic": {},
            },
        });
        let options = json!({
            "cachePriming": { "enable": false },
            "checkOnSave": false,
            "diagnostics": { "experimental": { "enable": true } },
        });
        let start = json!({ "rootUri": root, "capabilities": capabilities, "initializationOptions": options });
        connection.request("initialize", start).unwrap();
        connection.notify("initialized", json!({}));
        let status = connection.wait_for(|message| message["params"]["quiescent"] == true);
        assert_ne!(status["params"]["health"], "error", "{status}");

        let uri = format!("{root}/src/lib.rs");
        let document = json!({ "uri": uri, "languageId": "rust", "version": 0, "text": "" });
        connection.notify("textDocument/didOpen", json!({ "textDocument": document }));
        Self { connection, uri, text: String::new(), version: 0 }
    }

    /// Replaces the file's text.
    pub fn set_text(&mut self, text: &str) {
        (self.text, self.version) = (text.to_owned(), self.version + 1);
        let document = json!({ "uri": self.uri, "version": self.version });
        let change = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        self.connection.notify("textDocument/didChange", change);
    }

    /// The text that a rename would leave, or why the server refuses.
    pub fn rename(&mut self, at: usize, name: &str) -> Result<String, String> {
        let reply = self.ask("rename", at, json!({ "newName": name }))?;
        let mut edits = Vec::new();
        for file in list(&reply["documentChanges"]) {
            assert_eq!(file["textDocument"]["uri"], self.uri, "another file would change");
            edits.extend(list(&file["edits"]));
        }
        edits.sort_by_key(|edit| self.range(&edit["range"]).start);
        let mut text = self.text.clone();
        for edit in edits.into_iter().rev() {
            text.replace_range(self.range(&edit["range"]), edit["newText"].as_str().unwrap());
        }
        Ok(text)
    }

    /// Where the declaration and the uses begin, in rising order.
    pub fn references(&mut self, at: usize) -> Vec<usize> {
        let reply =
            self.ask("references", at, json!({ "context": { "includeDeclaration": true } }));
        let mut places = self.places(&reply.unwrap(), "uri", "range");
        places.sort_unstable();
        places
    }

    /// Where "go to definition" leads.
    pub fn definitions(&mut self, at: usize) -> Vec<usize> {
        let reply = self.ask("definition", at, json!({})).unwrap();
        self.places(&reply, "targetUri", "targetSelectionRange")
    }

    /// The text of the tooltip.
    pub fn hover(&mut self, at: usize) -> String {
        let reply = self.ask("hover", at, json!({})).unwrap();
        reply["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// What each offered completion would insert, in alphabetical order.
    pub fn completions(&mut self, at: usize) -> Vec<String> {
        let reply = self.ask("completion", at, json!({})).unwrap();
        let texts = list(&reply["items"]).map(|item| item["textEdit"]["newText"].as_str().unwrap());
        let mut texts = Vec::from_iter(texts.map(str::to_owned));
        texts.sort_unstable();
        texts
    }

    /// The errors and warnings in the file, those that the server calls experimental too.
    pub fn diagnostics(&mut self) -> Vec<Diagnostic> {
        let document = json!({ "textDocument": { "uri": self.uri } });
        let reply = self.connection.request("textDocument/diagnostic", document).unwrap();
        let grave = list(&reply["items"]).filter(|item| item["severity"].as_u64() <= Some(2));
        let diagnostic = |item: &Value| Diagnostic {
            on: self.text[self.range(&item["range"])].to_owned(),
            message: item["message"].as_str().unwrap().to_owned(),
        };
        grave.map(diagnostic).collect()
    }

    /// The processor time that the server and the program that runs its macros have taken, on Linux.
    pub fn processor_time(&self) -> Option<Duration> {
        let server = u64::from(self.connection.process());
        let ticks = std::fs::read_dir("/proc").ok()?.filter_map(|process| {
            let status = std::fs::read_to_string(process.ok()?.path().join("stat")).ok()?;
            let (id, rest) = (status.split(' ').next()?, status.rsplit_once(") ")?.1);
            let field = |number: usize| rest.split(' ').nth(number - 3)?.parse::<u64>().ok();
            let [parent, user, system] = [4, 14, 15].map(field);
            (id.parse() == Ok(server) || parent? == server).then_some(user? + system?)
        });
        Some(Duration::from_millis(10 * ticks.sum::<u64>()))
    }

    fn ask(&mut self, question: &str, at: usize, mut parameters: Value) -> Result<Value, String> {
        let before = &self.text[..at];
        let column = before.rsplit('\n').next().unwrap().len();
        parameters["position"] =
            json!({ "line": before.matches('\n').count(), "character": column });
        parameters["textDocument"] = json!({ "uri": self.uri });
        self.connection.request(&format!("textDocument/{question}"), parameters)
    }

    fn places(&self, locations: &Value, uri: &str, range: &str) -> Vec<usize> {
        let place = |location: &Value| {
            assert_eq!(location[uri], self.uri, "this is in another file");
            self.range(&location[range]).start
        };
        list(locations).map(place).collect()
    }

    fn range(&self, range: &Value) -> Range<usize> {
        let offset = |position: &Value| {
            let [line, column] =
                ["line", "character"].map(|it| position[it].as_u64().unwrap() as usize);
            self.text.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
        };
        offset(&range["start"])..offset(&range["end"])
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
