//! Nesting costs neither the compiler's depth nor the stack.

use std::hint::black_box;
use std::io;
use std::rc::Rc;

use futures::StreamExt;
use tokio::task::yield_now;
use workflow_runtime::workflow;

/// Declares workflows that each nest the one before, with the same attributes and signature.
macro_rules! tower {
    ($outer:tt $attributes:tt $generics:tt $signature:tt $edges:tt $last:ident) => {};
    (
        [$($outer:tt)*] [$($attributes:tt)*] [$($generics:tt)*] [$($signature:tt)*] [$($edges:tt)*]
        $inner:ident $name:ident $($rest:ident)*
    ) => {
        workflow! {
            $($outer)*
            workflow $name $($generics)* $($signature)* {
                $($attributes)*
                node inner $($signature)* = workflow $inner;
                $($edges)*
            }
        }
        tower!([$($outer)*] [$($attributes)*] [$($generics)*] [$($signature)*] [$($edges)*] $name $($rest)*);
    };
}

#[tokio::test]
async fn twelve_durable_levels_with_attributes_and_a_borrowed_context_can_be_spawned() {
    workflow! {
        #[durable]
        workflow L0(#[context] step: &u64, n: u64) -> io::Result<u64> {
            node add(step: &u64, n: u64) -> u64 { yield_now().await; n + step }
            edge n -> add -> return;
        }
    }
    tower! {
        [#[durable]] [#[retry(1)] #[timeout(9s)]] []
        [(step: &u64, n: u64) -> io::Result<u64>] [edge [step, n] -> inner -> return;]
        L0 L1 L2 L3 L4 L5 L6 L7 L8 L9 L10 L11 L12
    }
    let run = tokio::spawn(async { L12::run(&2, 1).await });
    assert_eq!(run.await.unwrap().unwrap(), 3);
}

#[tokio::test]
async fn twelve_distributed_levels_can_be_spawned() {
    workflow! {
        #[distributed]
        workflow L0(word: &str) -> io::Result<usize> {
            node count(word: &str) -> usize { yield_now().await; word.len() }
            edge word -> count -> return;
        }
    }
    tower! {
        [#[distributed]] [#[retry(1)] #[timeout(9s)]] []
        [(word: &str) -> io::Result<usize>] [edge word -> inner -> return;]
        L0 L1 L2 L3 L4 L5 L6 L7 L8 L9 L10 L11 L12
    }
    assert_eq!(tokio::spawn(L12::run("deep")).await.unwrap().unwrap(), 4);
}

#[tokio::test]
async fn twelve_generic_levels_that_each_spawn_can_be_spawned() {
    workflow! {
        workflow L0<T: Send + 'static>(value: T) -> T {
            node keep(value: T) -> T { yield_now().await; value }
            edge value -> keep -> return;
        }
    }
    tower! {
        [] [#[spawn]] [<T: Send + 'static>] [(value: T) -> T] [edge value -> inner -> return;]
        L0 L1 L2 L3 L4 L5 L6 L7 L8 L9 L10 L11 L12
    }
    assert_eq!(tokio::spawn(L12::run("deep")).await.unwrap(), "deep");
}

#[tokio::test]
async fn levels_with_every_attribute_can_be_spawned() {
    workflow! {
        #[durable]
        workflow L0(n: u8) -> anyhow::Result<u8> { edge n -> return; }
    }
    macro_rules! level {
        ($($name:ident $inner:ident,)*) => {$(workflow! {
            #[durable]
            #[testable]
            workflow $name(n: u8) -> anyhow::Result<u8> {
                node items(n: u8) -> [u8; 1] { [n] }
                #[when(true)] #[each(n, keep_going)] #[retry(1)] #[timeout(9s)] #[catch_panic]
                node inner(n: u8) -> anyhow::Result<u8> = workflow $inner;
                node add(inner: Option<Vec<anyhow::Result<u8>>>) -> anyhow::Result<u8> {
                    Ok(inner.unwrap().remove(0)? + 1)
                }
                edge n -> items -> inner -> add -> return;
            }
        })*};
    }
    level!(L1 L0, L2 L1, L3 L2, L4 L3,);
    assert_eq!(tokio::spawn(L4::run(0)).await.unwrap().unwrap(), 4);
}

#[tokio::test]
async fn a_generic_level_is_send_for_the_types_that_are_and_runs_for_the_others() {
    workflow! {
        workflow L0<T: Default>() -> T {
            node make() -> T { let value = T::default(); yield_now().await; value }
            edge make -> return;
        }
        workflow Local() -> Rc<u8> {
            // Only the output tells `T`.
            node inner() -> Rc<u8> = workflow L2;
            edge inner -> return;
        }
    }
    tower!([] [] [<T: Default>] [() -> T] [edge inner -> return;] L0 L1 L2);
    assert_eq!(tokio::spawn(L2::<u8>::run()).await.unwrap(), 0);
    assert_eq!(*Local::run().await, 0);
}

#[tokio::test]
async fn twelve_levels_that_are_not_send_run() {
    workflow! {
        workflow L0(count: Rc<u8>) -> u8 {
            node read(count: Rc<u8>) -> u8 { yield_now().await; *count }
            edge count -> read -> return;
        }
    }
    tower! {
        [] [] [] [(count: Rc<u8>) -> u8] [edge count -> inner -> return;]
        L0 L1 L2 L3 L4 L5 L6 L7 L8 L9 L10 L11 L12
    }
    assert_eq!(L12::run(Rc::new(7)).await, 7);
}

/// To spawn this body is an error about lifetimes, and not a plain lack of `Send`.
#[tokio::test]
async fn a_body_whose_send_cannot_be_proved_nests() {
    workflow! {
        workflow L0(numbers: Vec<u8>) -> Vec<u8> {
            node copy(numbers: Vec<u8>) -> Vec<u8> {
                let copies = numbers.iter().map(|number| async move { *number });
                futures::stream::iter(copies).buffered(2).collect().await
            }
            edge numbers -> copy -> return;
        }
    }
    tower!([] [] [] [(numbers: Vec<u8>) -> Vec<u8>] [edge numbers -> inner -> return;] L0 L1 L2 L3);
    assert_eq!(L3::run(vec![1, 2]).await, [1, 2]);
}

#[tokio::test]
async fn a_body_may_run_a_workflow_that_it_is_nested_in() {
    workflow! {
        workflow Count(n: u8) -> u8 {
            node middle(n: u8) -> u8 = workflow Middle;
            edge n -> middle -> return;
        }
        workflow Middle(n: u8) -> u8 {
            node rest(n: u8) -> u8 = workflow Rest;
            edge n -> rest -> return;
        }
        workflow Rest(n: u8) -> u8 {
            node again(n: u8) -> u8 { if n == 0 { 0 } else { Box::pin(Count::run(n - 1)).await + 1 } }
            edge n -> again -> return;
        }
    }
    assert_eq!(Count::run(3).await, 3);
}

#[tokio::test]
async fn a_body_may_run_its_outer_workflow_from_another_macro_call_or_through_a_function() {
    workflow! {
        workflow Named0(n: u8) -> u8 {
            node again(n: u8) -> u8 { if n == 0 { 0 } else { Box::pin(Named2::run(n - 1)).await + 1 } }
            edge n -> again -> return;
        }
    }
    tower!([] [] [] [(n: u8) -> u8] [edge n -> inner -> return;] Named0 Named1 Named2);
    assert_eq!(Named2::run(3).await, 3);

    async fn again(n: u8) -> u8 {
        if n == 0 { 0 } else { Box::pin(Hidden2::run(n - 1)).await + 1 }
    }
    workflow! {
        workflow Hidden0(n: u8) -> u8 {
            node again(n: u8) -> u8 = again;
            edge n -> again -> return;
        }
    }
    tower!([] [] [] [(n: u8) -> u8] [edge n -> inner -> return;] Hidden0 Hidden1 Hidden2);
    assert_eq!(Hidden2::run(3).await, 3);
}

/// Spawns on a worker, whose stack is 2 MiB whatever the test's own thread has.
fn on_a_worker<F: Future<Output: Send> + Send + 'static>(run: fn() -> F) -> F::Output {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime =
        builder.worker_threads(1).thread_stack_size(2 << 20).enable_time().build().unwrap();
    runtime.block_on(runtime.spawn(async move { run().await })).unwrap()
}

#[test]
fn a_body_with_a_large_buffer_nests_on_a_small_stack() {
    async fn copy() -> io::Result<()> {
        let mut buffer = [0_u8; 64 << 10];
        yield_now().await;
        black_box(&mut buffer);
        Ok(())
    }
    workflow! {
        workflow L0() -> io::Result<()> {
            #[retry(1)] #[timeout(9s)]
            node copy() -> io::Result<()> = copy;
        }
        #[durable]
        workflow D0() -> io::Result<()> {
            #[retry(1)] #[timeout(9s)]
            node copy() -> io::Result<()> = copy;
        }
    }
    tower!([] [#[retry(1)] #[timeout(9s)]] [] [() -> io::Result<()>] [] L0 L1 L2 L3);
    tower!([#[durable]] [#[retry(1)] #[timeout(9s)]] [] [() -> io::Result<()>] [] D0 D1);
    on_a_worker(L1::run).unwrap();
    on_a_worker(L3::run).unwrap();
    on_a_worker(D1::run).unwrap();
    assert!(size_of_val(&L1::run()) < 4 << 10);
}
