#![deny(unused_variables)]

use workflow_runtime::workflow;

workflow! {
    workflow W(enabled: bool, forgotten: u8) {
        #[when(enabled)]
        node a(enabled: bool) {}
        edge enabled -> a;
    }
}

fn main() {
    let _ = W::run(true, 1);
}
