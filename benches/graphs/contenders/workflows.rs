//! The graphs as `workflow!` blocks.

macro_rules! graphs {
    ($module:ident, $yields:literal) => {
        pub mod $module {
            use workflow_benches::step;

            const YIELDS: bool = $yields;

            workflow_runtime::workflow! {
                pub workflow Diamond(seed: u64) -> u64 {
                    node top(value: u64) -> u64 = step::<YIELDS>;
                    node left(value: u64) -> u64 = step::<YIELDS>;
                    node right(value: u64) -> u64 = step::<YIELDS>;
                    node bottom(left: u64, right: u64) -> u64 { step::<YIELDS>(left + right).await }
                    edge seed -> top -> [left, right] -> bottom -> return;
                }
            }

            include!(concat!(env!("OUT_DIR"), "/workflows_100.rs"));
        }
    };
}

graphs!(ready, false);
graphs!(yielding, true);
