use workflow_runtime::workflow;

type AppResult<T> = Result<T, std::io::Error>;

workflow! {
    workflow W(given: AppResult<u8>) -> AppResult<u8> {
        node check() -> AppResult<()> { Ok(()) }
        edge given -> return;
    }
}

fn main() {
    let _ = W::run(Ok(1));
}
