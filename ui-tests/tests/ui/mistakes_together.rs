use workflow_runtime::workflow;

workflow! {
    workflow W() {
        #[timout(1s)]
        node a() {}
        node b() {}
        node c(lonely: u8) {}
        node summary() {}
        edge a => b => a;
        edge b => sumary;
    }
}

fn main() {
    let _ = W::run();
}
