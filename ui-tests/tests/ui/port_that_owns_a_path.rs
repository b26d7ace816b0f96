use std::path::Path;

use workflow_runtime::workflow;

workflow! {
    workflow W(path: &Path) {
        node open(path: Path) { println!("{}", path.display()) }
        edge path -> open;
    }
}

fn main() {
    let _ = W::run(Path::new("a"));
}
