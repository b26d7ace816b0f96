use workflow_runtime::workflow;

workflow! {
    workflow W() -> u8 {
        node cache() -> u8 { 1 }
        node origin() -> u8 { 2 }
        node store(_origin: u8) {}
        edge first [cache, origin] -> return;
        edge origin -> store;
    }
}

fn main() {}
