//! The cases in which the runtime is known to break the rules. The interpreter gives up on each as
//! it does on a race. To test a repair, delete the case's function and its one call.

use super::World;

/// A spawned nested run hears of a stop only in its own next poll. If the call is dropped before
/// that, the next call takes the stop for one that came before the nested run's nodes began.
pub(super) fn spawned_run_records_a_stop_late(world: &mut World<'_>) {
    world.instant.note_news();
}

/// An item whose next round a drain has denied cuts its `each` short at once on a resume, so the
/// later items do not make their interrupted attempts again.
pub(super) fn denied_round_keeps_later_items_from_resuming(world: &mut World<'_>) {
    world.instant.note_race();
}
