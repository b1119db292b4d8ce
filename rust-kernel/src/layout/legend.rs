//! What the marks on a stage mean. It lists only those that the model can show.

use serde::Serialize;

use super::Subject;
use crate::log::catalog::Effect;

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Mark {
    /// The class that draws it.
    kind: &'static str,
    text: String,
}

pub(super) fn of(subject: &Subject) -> Vec<Mark> {
    let Subject { catalog, key, backlogs, .. } = subject;
    let has = |effect: Effect| catalog.events.iter().any(|event| event.effect == effect);
    // With several colours of item, its place and not its colour says whether one waits.
    let has_one_colour = key.item_class(0).is_empty();
    let marks = [
        (has_one_colour && backlogs.longest() > 0, "waiting", "Waiting"),
        (has_one_colour, "served", "In service"),
        (has(Effect::Fork), "copy", "A copy"),
        (has(Effect::Hold), "blocked", "Blocked"),
        (has(Effect::Pause), "paused", "Paused"),
        (has(Effect::Fail), "failed", "Failed"),
        (has(Effect::Capacity), "off", "Off duty"),
        (catalog.events.iter().any(|event| event.is_lost && event.effect == Effect::Exit), "lost", "Lost"),
    ];
    let shown =
        marks.into_iter().filter(|mark| mark.0).map(|(_, kind, text)| Mark { kind, text: text.into() });
    let worst = backlogs.worst.map(|place| format!("Longest queue: {}", key.label(&catalog.places[place])));
    let mut marks: Vec<Mark> = shown.chain(worst.map(|text| Mark { kind: "worst", text })).collect();
    for log in subject.look.logs.values() {
        let named = ["mark-0", "mark-1", "mark-2"].into_iter().zip(log.marks.iter().map(|mark| &mark.1));
        for (kind, text) in
            named.chain([("cell", &log.rest), ("stray", &log.stray)]).filter(|(_, text)| !text.is_empty())
        {
            let mark = Mark { kind, text: text.clone() };
            marks.extend((!marks.contains(&mark)).then_some(mark));
        }
    }
    marks
}
