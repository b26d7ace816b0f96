//! The traits that the public types promise, which a release of the SDK could take away.

use std::fmt::Debug;

use workflow_temporal::{Client, Run, Worker};

use crate::workflows::Retries;

const fn is_shared<T: Clone + Debug + Send + Sync + 'static>() {}
const fn is_sendable<T: Debug + Send + 'static>() {}

const _: () = {
    is_shared::<Client>();
    is_sendable::<(Worker, Run<'static, Retries>)>();
};
