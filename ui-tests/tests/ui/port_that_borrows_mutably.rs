use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node load() -> Vec<u8> { vec![] }
        node sort(rows: &mut Vec<u8>) { rows.sort() }
        edge load -> sort;
    }
}

fn main() {
    let _ = W::run();
}
