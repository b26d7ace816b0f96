use workflow_runtime::workflow;

#[derive(serde::Serialize)]
struct Day;

workflow! {
    #[durable]
    workflow W(day: Day) {
        node fetch(_day: Day) {}
        edge day -> fetch;
    }
}

fn main() {
    let _ = W::run(Day);
}
