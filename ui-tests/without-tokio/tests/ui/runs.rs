#![deny(warnings)]

async fn words(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}

flows::workflow! {
    workflow Lengths(text: &str) -> Result<Option<usize>, std::io::Error> {
        // From edition 2024 on, an `impl Future` may borrow what it was given.
        node words(text: &str) -> Vec<String> = words;
        #[when(!word.is_empty())]
        #[each(word)]
        #[catch_panic]
        node lengths(word: &str) -> usize { word.len() }
        // `gen` is reserved from edition 2024 on.
        node sum(lengths: &[usize]) -> usize { let gen = lengths.iter().sum(); gen }
        #[finally]
        node last() {}
        edge text -> words -> lengths -> sum -> return;
    }
}

fn main() {
    assert_eq!(futures::executor::block_on(Lengths::run("a bc")).unwrap(), Some(3));
}
