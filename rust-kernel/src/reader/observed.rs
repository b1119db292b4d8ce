//! The moves of a traced or imported log, where an item may be at several stations at once.

use super::{Checker, EventForm};
use crate::model::Effect;
use crate::sink::Event;
use crate::tally::Track;

const MOST_CLAIMS: usize = 255;

impl Checker<'_, '_> {
    pub(super) fn accept_observed(&mut self, form: &EventForm, kind: usize) -> Result<(), String> {
        let (model, id, now) = (self.model, form.id, self.now);
        let (effect, name) = (model.kinds[kind].effect, &form.kind);
        let state = |track: &Track| track.kind().map(|latest| model.kinds[latest].effect);
        let (source, first) = self.take_item(form)?;
        let mut claims = self.further.remove(&id).unwrap_or_default();
        claims.insert(0, first);
        let find = |wanted: &[Effect]| {
            wanted.iter().find_map(|&effect| claims.iter().position(|track| state(track) == Some(effect)))
        };
        let is_timeout = model.kinds[kind].detour.is_some_and(|it| it.0 == crate::model::Detour::Timeout);
        let own = match effect {
            Effect::Serve(at) => find(&[Effect::Requeue(at), Effect::Queue(at)]),
            Effect::Release(at) if is_timeout => find(&[Effect::Queue(at)]),
            Effect::Release(at) => find(&[Effect::Serve(at), Effect::Queue(at)]),
            Effect::Hold(at) | Effect::Requeue(at) => find(&[Effect::Serve(at), Effect::Hold(at)]),
            _ => None,
        };
        let joins = matches!(effect, Effect::Queue(_) | Effect::Serve(_));
        let is_release = matches!(effect, Effect::Release(_));
        let index = match own {
            Some(index) if !is_release || claims.len() > 1 => index,
            None if joins
                && model.kinds[kind].keeps
                && state(&first).is_some()
                && claims.len() < MOST_CLAIMS =>
            {
                claims.push(self.sink.as_mut().fork(first, now));
                claims.len() - 1
            }
            None if claims.len() == 1 && (joins || matches!(effect, Effect::Exit(_))) => 0,
            _ => return Err(format!("\"{name}\" cannot happen to item {id} where it is now")),
        };
        if own.is_none() {
            claims[index].since = now;
        }
        self.sink.record(Event { t: now, id, kind, source: None }, &mut claims[index]);
        if is_release {
            claims.remove(index);
            self.sink.as_mut().join();
        }
        if !matches!(effect, Effect::Exit(_)) {
            self.items.insert(id, (source, claims.remove(0)));
        }
        if !claims.is_empty() && !matches!(effect, Effect::Exit(_)) {
            self.further.insert(id, claims);
        }
        Ok(())
    }
}
