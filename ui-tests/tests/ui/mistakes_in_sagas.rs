use workflow_runtime::workflow;

workflow! {
    workflow MisspeltStep() {
        node charge() {}
        #[undo(chrage)]
        node refund() {}
    }
    workflow TwoUndos() {
        node charge() {}
        #[undo(charge)]
        node refund() {}
        #[undo(charge)]
        node apologise() {}
    }
    workflow StepThatRepeats() {
        #[repeat(max = 3)]
        node charge() {}
        #[undo(charge)]
        node refund() {}
    }
    workflow StepInARace() {
        node near() {}
        node far() {}
        node done() {}
        #[finally(near)]
        node hang_up() {}
        edge first [near, far] => done;
    }
    workflow UndoOfAnUndo() {
        #[undo]
        node alert() {}
        #[undo(alert)]
        node retract() {}
    }
    workflow CommitThatIsWithdrawn() {
        node other() {}
        #[commit] #[withdraw_on(other)]
        node ship() {}
    }
    workflow UndoAndFinally() {
        node charge() {}
        #[undo(charge)] #[finally]
        node refund() {}
    }
    workflow UndoFeedsAnOrdinaryNode() {
        node charge() {}
        #[undo(charge)]
        node refund() {}
        node email() {}
        edge refund => email;
    }
    workflow UndosInTheWrongOrder() {
        node reserve() {}
        node charge() {}
        #[undo(reserve)]
        node release() {}
        #[undo(charge)]
        node refund() {}
        edge reserve => charge;
        edge release => refund;
    }
    workflow EachOnTheUndoOfAnEach(nights: Vec<u8>) {
        #[each(night)]
        node book(night: u8) -> u8 { night }
        #[undo(book)] #[each(book)]
        node cancel(book: u8) { println!("{book}") }
        edge nights -> book -> cancel;
    }
    workflow ConditionOnAnItem(nights: Vec<u8>) {
        #[each(night)]
        node book(night: u8) -> u8 { night }
        #[undo(book)] #[when(book > 1)]
        node cancel(book: u8) { println!("{book}") }
        edge nights -> book -> cancel;
    }
    #[durable]
    workflow KeyOfAnotherNode() {
        node reserve() {}
        node charge() {}
        #[undo(charge)]
        node refund(#[idempotency_key(reserve)] _key: String) {}
    }
}

fn main() {}
