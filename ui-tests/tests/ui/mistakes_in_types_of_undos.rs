use workflow_runtime::workflow;

struct Booking;

workflow! {
    workflow UndoTakesAllItems(nights: Vec<u8>) {
        #[each(_night)]
        node book(_night: u8) -> Booking { Booking }
        #[undo(book)]
        node cancel(_book: &Vec<Booking>) {}
        edge nights -> book -> cancel;
    }
    workflow UndoOwnsAnItemThatIsNotClone(nights: Vec<u8>) {
        #[each(_night)]
        node book(_night: u8) -> Booking { Booking }
        #[undo(book)]
        node cancel(_book: Booking) {}
        edge nights -> book -> cancel;
    }
    workflow UndoOwnsAnErrorThatIsNotClone(nights: Vec<u8>) -> std::io::Result<()> {
        #[each(_night)]
        node book(_night: u8) -> Booking { Booking }
        #[undo(book)]
        node cancel(_book: Result<&Booking, std::io::Error>) {}
        edge nights -> book -> cancel;
    }
}

fn main() {}
