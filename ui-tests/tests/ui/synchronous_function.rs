use workflow_runtime::workflow;

fn parse() -> u8 { 1 }

workflow! {
    workflow W() {
        node parse() -> u8 = parse;
    }
}

fn main() {
    let _ = W::run();
}
