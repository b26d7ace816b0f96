//! Sending a signal without its type, as the command line does.
//!
//! A run is bound to take what it is sent, so a value that does not decode must never reach it. The
//! sender leaves an *offer* in the file. The first worker or running call that has the signal's
//! type sends the value or refuses it, and writes its verdict in the same commit. The sender then
//! deletes the offer, with or without a verdict.

use std::time::{Duration, Instant};

use serde::de::IgnoredAny;

use super::send::{address, refusal};
use super::store::{File, LARGEST_VALUE, Offer};
use super::{Journal, Result, clock};
use crate::durable::new_nonce;
use crate::model::{DurableErrorKind, Path, StoredValue, durable_error};
use crate::rules::signals::NotAwaited;

/// How often the sender looks for the verdict.
const PAUSE: Duration = Duration::from_millis(10);

/// Sends `json` to the signal at `path`, if someone accepts it within `patience`. It blocks.
pub fn offer(
    journal: &Journal,
    id: &str,
    path: &str,
    json: &str,
    patience: Duration,
) -> Result<()> {
    offer_if(journal, (id, |_| Ok(())), path, json, patience)
}

/// [`offer`], with a `check` that shares the offer's transaction, and may refuse.
pub(super) fn offer_if(
    journal: &Journal,
    (id, check): (&str, impl FnOnce(&File<'_>) -> Result<()>),
    path: &str,
    json: &str,
    patience: Duration,
) -> Result<()> {
    let (store, path, value) = (journal.store(), Path::parse(path), StoredValue::json(json.trim()));
    let (token, sent_at, began) = (new_nonce(), clock::now(), Instant::now());
    let unanswered = store.write(|file| {
        check(file)?;
        let run = file.run(id)?;
        let known = file.sent(&run, &address(&run, &path, None)?, sent_at)?;
        let known = known.map_err(|why| refusal(&run, &path, &why))?;
        check_text(&value.text, &path)?;
        if known.as_ref() == Some(&value) {
            return Ok(None);
        }
        let offer =
            Offer { token: token.clone(), run: run.number, path: path.clone(), sent_at, value };
        file.put_offer(&offer, patience)?;
        let nobody = format!(
            "no worker and no running call has accepted the value for the signal `{path}` of run \
             {id:?} within {patience:?}, so it was taken back; only they can check its type"
        );
        Ok(Some(match known {
            Some(_) => refusal(&run, &path, &NotAwaited::HasAnotherValue),
            None => durable_error(DurableErrorKind::Backend, nobody),
        }))
    })?;
    let Some(unanswered) = unanswered else { return Ok(()) };
    while began.elapsed() < patience && store.read(|file| file.verdict(&token))?.is_none() {
        std::thread::sleep(PAUSE);
    }
    let verdict = store.write(|file| {
        let verdict = file.verdict(&token)?;
        file.delete_offer(&token).map(|()| verdict)
    })?;
    verdict.unwrap_or(Err(unanswered))
}

fn check_text(text: &str, path: &Path) -> Result<()> {
    let error =
        |kind, why: String| durable_error(kind, format!("the value for the signal `{path}` {why}"));
    if text.len() > LARGEST_VALUE {
        return Err(error(
            DurableErrorKind::TooLarge,
            format!("is past the limit of {LARGEST_VALUE} bytes"),
        ));
    }
    serde_json::from_str(text).map(|IgnoredAny| ()).map_err(|why| {
        error(
            DurableErrorKind::Codec,
            format!("is no JSON: {why}; a string needs its own quotes, as in '\"Yes\"'"),
        )
    })
}
