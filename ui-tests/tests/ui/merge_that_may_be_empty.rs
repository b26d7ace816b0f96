use workflow_runtime::workflow;

workflow! {
    workflow W(size: u8) -> u8 {
        node small() -> u8 { 1 }
        node medium() -> u8 { 2 }
        edge match size { 0 => small, 1 => medium, _ => [] }
        edge small | medium -> return;
    }
}

fn main() {}
