use workflow_runtime::workflow;

workflow! {
    workflow W(#[context] log: &mut String) {
        node a(log: &mut String) { log.push('a') }
        node b(log: &mut String) { log.push('b') }
        edge a => b;
    }
}

fn main() {
    let _ = W::run(&mut String::new());
}
