use workflow_runtime::workflow;

workflow! {
    #[deny(deprecated)]
    workflow W(files: Vec<u8>) -> Result<(), String> {
        #[each(file, keep_going)]
        node upload(file: u8) -> Result<(), String> { Err(file.to_string()) }
        #[each(_file, keep_going)]
        #[allow(deprecated)]
        node excused(_file: u8) {}
        #[each(_file, keep_going)]
        node read(_file: u8) {}
        node reader(_read: Vec<Result<(), String>>) {}
        node notify() {}
        edge files -> [upload, excused, read];
        edge read -> reader;
        edge upload => notify;
    }
}

fn main() {}
