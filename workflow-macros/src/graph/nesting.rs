//! Workflows of one macro call that run themselves.

use std::collections::VecDeque;
use std::collections::hash_map::{Entry, HashMap};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

use crate::syntax::{Body, Declaration, Node, Workflow};
use crate::text;

/// Reports the workflows that nest themselves, and marks those that recur through a body.
pub fn check_nesting(declarations: &mut [Declaration]) {
    let nests = |it: &Declaration| matches!(it, Declaration::Read(workflow, _) if workflow.nests());
    if !declarations.iter().any(nests) {
        return;
    }
    report_circles(declarations);
    let calls = Nesting::of(declarations, |workflow, node| match &node.body {
        Body::Block(block) => words(block.stream()),
        Body::Call(function) => words(function.to_token_stream()),
        Body::Signal => Vec::new(),
        Body::Workflow(_) => Vec::from_iter(inner_name(workflow, node)),
    });
    for (number, declaration) in declarations.iter_mut().enumerate() {
        if let Declaration::Read(workflow, _) = declaration {
            workflow.may_recur = calls.circle_from(number).is_some();
        }
    }
}

/// Each circle is one error, on the first workflow in it.
fn report_circles(declarations: &mut [Declaration]) {
    let mut nesting =
        Nesting::of(declarations, |workflow, node| Vec::from_iter(inner_name(workflow, node)));
    for (first, declaration) in declarations.iter_mut().enumerate() {
        let Declaration::Read(workflow, errors) = declaration else { continue };
        let Some(circle) = nesting.circle_from(first) else { continue };
        let names = circle.iter().map(|&(workflow, _)| &*nesting.names[workflow]);
        let (names, name) = (Vec::from_iter(names).join(" -> "), &nesting.names[first]);
        errors.on(
            workflow.nodes[circle[0].1].body.workflow(),
            format!("workflow `{name}` nests itself: {names} -> {name}"),
            "a graph has a fixed size; to run work again, use `#[repeat]`, or loop inside a node",
        );
        for (node, _) in nesting.inner[first].drain(..) {
            workflow.nodes[node].is_flawed = true;
        }
    }
}

/// Who runs whom, with each workflow numbered by its declaration.
struct Nesting {
    names: Vec<String>,
    /// The `cfg`s of each workflow.
    conditions: Vec<Vec<String>>,
    /// For each workflow, the numbers of a node and of the workflow that the node may run.
    inner: Vec<Vec<(usize, usize)>>,
}

impl Nesting {
    /// `runs` gives the names of the workflows that a node may run.
    fn of(declarations: &[Declaration], runs: fn(&Workflow, &Node) -> Vec<String>) -> Self {
        let workflows = Vec::from_iter(declarations.iter().map(|declaration| match declaration {
            Declaration::Read(workflow, _) => Some(&**workflow),
            Declaration::Broken(_) => None,
        }));
        let name = |workflow: &Workflow| text::name(&workflow.name);
        let names = Vec::from_iter(workflows.iter().map(|it| it.map(name).unwrap_or_default()));
        // Under different `cfg`s, several workflows may have one name.
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (number, name) in names.iter().enumerate() {
            by_name.entry(name).or_default().push(number);
        }
        let inner_of = |workflow: &Workflow| {
            let mut inner = Vec::new();
            for (index, node) in workflow.nodes.iter().enumerate() {
                for name in runs(workflow, node) {
                    inner.extend(by_name.get(&*name).into_iter().flatten().map(|&it| (index, it)));
                }
            }
            inner
        };
        let inner = workflows.iter().map(|it| it.map(inner_of).unwrap_or_default()).collect();
        let conditions =
            workflows.iter().map(|it| it.map(conditions).unwrap_or_default()).collect();
        Self { names, conditions, inner }
    }

    /// The shortest way from `first` back to itself, as each workflow with the node that goes on.
    /// The way leads only through workflows that exist whenever `first` does.
    fn circle_from(&self, first: usize) -> Option<Vec<(usize, usize)>> {
        let exists = |workflow: usize| {
            self.conditions[workflow].iter().all(|cfg| self.conditions[first].contains(cfg))
        };
        let (mut reached_from, mut queue) = (HashMap::new(), VecDeque::from([first]));
        while !reached_from.contains_key(&first) {
            let outer = queue.pop_front()?;
            for &(node, inner) in self.inner[outer].iter().filter(|&&(_, inner)| exists(inner)) {
                if let Entry::Vacant(entry) = reached_from.entry(inner) {
                    entry.insert((outer, node));
                    queue.push_back(inner);
                }
            }
        }
        let back = |&(outer, _): &(usize, usize)| (outer != first).then(|| reached_from[&outer]);
        let mut circle = Vec::from_iter(std::iter::successors(Some(reached_from[&first]), back));
        circle.reverse();
        Some(circle)
    }
}

/// The name of the workflow that `node` runs, unless a longer path may lead to another module.
fn inner_name(workflow: &Workflow, node: &Node) -> Option<String> {
    let path = node.body.workflow()?;
    let only = path.segments.first().filter(|_| path.segments.len() == 1)?;
    Some(text::name(if only.ident == "Self" { &workflow.name } else { &only.ident }))
}

fn conditions(workflow: &Workflow) -> Vec<String> {
    let scoped = workflow.attributes.scoped.iter();
    scoped.filter(|attribute| attribute.path().is_ident("cfg")).map(text::compact).collect()
}

/// Every name in `code`.
fn words(code: TokenStream) -> Vec<String> {
    let words = code.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) => words(group.stream()),
        TokenTree::Ident(ident) => vec![text::name(&ident)],
        TokenTree::Literal(_) | TokenTree::Punct(_) => Vec::new(),
    });
    words.collect()
}
