use workflow_runtime::workflow;

struct JsonArray;

workflow! {
    workflow W() {
        node search() -> String { String::new() }
        node stats(results: JsonArray) { drop(results) }
        edge search -> stats.results;
    }
}

fn main() {
    let _ = W::run();
}
