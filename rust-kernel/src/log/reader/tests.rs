//! Logs that are wrong in one way each.

use serde_json::{Value, json};

use crate::test_models::{desk, facts, log_of};
use crate::{Kind, measure};

fn recorded() -> Value {
    let vectors: Value = serde_json::from_str(include_str!("../../../../tests/vectors/visits.json")).unwrap();
    vectors["header"].clone()
}

#[test]
fn the_first_impossible_event_is_named_with_its_value() {
    let cases: [(&[&str], &str); 9] = [
        (&["11 1 in"], "11"),
        (&["2 1 in", "1 1 desk_start"], "1"),
        (&["1 2 in"], "2"),
        (&["1 1 desk_start"], "desk_start"),
        (&["1 1 in", "2 1 desk_done"], "desk_done"),
        (&["1 1 in", "1 1 desk_start", "2 1 desk_start"], "desk_start"),
        (&["1 1 in", "1 1 desk_start", "2 1 desk_done", "3 1 in"], "1"),
        (&["1 1 in", "1 1 desk_start", "2 2 in", "2 2 desk_start"], "desk"),
        (&["1 1 in 5"], "in"),
    ];
    for (events, value) in cases {
        let expected = (Kind::ImpossibleEvent, format!("event {}", events.len()), Some(value.to_owned()));
        assert_eq!(facts(measure(&log_of(&desk(json!({})), events)).unwrap_err()), expected);
        assert!(measure(&log_of(&desk(json!({})), &events[..events.len() - 1])).is_ok());
    }
}

#[test]
fn an_unknown_event_and_broken_text_have_kinds_of_their_own() {
    let unknown = measure(&log_of(&desk(json!({})), &["1 1 vanish"])).unwrap_err();
    assert_eq!(facts(unknown), (Kind::UnknownName, "event 1".into(), Some("vanish".into())));
    assert_eq!(facts(measure(b"{\"events\":[").unwrap_err()), (Kind::Syntax, String::new(), None));
}

#[test]
fn only_a_model_with_patience_lets_an_item_leave_a_queue_unserved() {
    let events = ["1 1 in", "2 1 desk_timeout"];
    let patient = desk(json!({"patience": {"fixed": 1}, "on_timeout": "lost"}));
    assert_eq!(measure(&log_of(&patient, &events)).unwrap().lost, 1);
    assert!(measure(&log_of(&desk(json!({})), &events)).is_err());
}

#[test]
fn a_recorded_item_is_always_somewhere_and_leaves_from_one_place() {
    for events in [&["1 1 a_start", "2 1 a_release"][..], &["1 1 a_start", "2 1 b_start_too", "3 1 to_out"]] {
        let (kind, place, _) = facts(measure(&log_of(&recorded(), events)).unwrap_err());
        assert_eq!((kind, place), (Kind::ImpossibleEvent, format!("event {}", events.len())));
    }
}

#[test]
fn a_recorded_item_at_two_stations_counts_once() {
    let stats = measure(&log_of(&recorded(), &["0 1 a_start", "2 1 b_queue_too", "5 1 b_start"])).unwrap();
    let stations: Vec<_> =
        stats.stations.iter().map(|(_, station)| (station.mean_in_service, station.mean_wait)).collect();
    assert_eq!((stats.in_system, &stations[..]), (1, &[(1.0, Some(0.0)), (0.5, Some(3.0))][..]));
}
