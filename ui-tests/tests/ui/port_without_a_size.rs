use workflow_runtime::workflow;

workflow! {
    workflow W(text: &str) {
        node show(text: str) { println!("{text}") }
        edge text -> show;
    }
}

fn main() {
    let _ = W::run("a");
}
