use workflow_runtime::workflow;

workflow! {
    workflow W(draft: String) {
        #[repeat(draft, max = 3)]
        node refine(draft: String) -> usize { draft.len() }
        edge draft -> refine;
    }
}

fn main() {}
