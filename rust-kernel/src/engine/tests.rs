//! Runs with no chance in them, against event lists worked out on paper.

use serde_json::json;

use crate::test_models::{desk, events_of, facts, header, source, station};
use crate::{Header, Kind};

fn of_type(events: &[String], name: &str) -> Vec<String> {
    events.iter().filter(|event| event.ends_with(name)).cloned().collect()
}

#[test]
fn a_queue_is_first_in_first_out_and_a_run_stops_short_of_its_horizon() {
    let expected = [
        "2 1 in",
        "2 1 desk_start",
        "4 2 in",
        "5 1 desk_done",
        "5 2 desk_start",
        "6 3 in",
        "8 2 desk_done",
        "8 3 desk_start",
        "8 4 in",
    ];
    assert_eq!(events_of(&desk(json!({}))), expected);
}

#[test]
fn a_lower_priority_number_is_served_first() {
    let mut urgent = source("urgent", 4.5, "desk");
    urgent["priority"] = json!(-1);
    let model =
        header(json!([source("in", 2.0, "desk"), urgent]), json!([station("desk", 3.0, "out", json!({}))]));
    assert_eq!(of_type(&events_of(&model), "start"), ["2 1 desk_start", "5 3 desk_start", "8 2 desk_start"]);
}

#[test]
fn an_item_balks_at_a_full_queue() {
    let events = events_of(&desk(json!({"queue_limit": 0, "when_full": "lost"})));
    assert_eq!(of_type(&events, "full"), ["4 2 desk_full", "8 4 desk_full"]);
}

#[test]
fn an_item_reneges_unless_it_starts_in_time() {
    let events = events_of(&desk(json!({"patience": {"fixed": 1.5}, "on_timeout": "lost"})));
    assert_eq!(of_type(&events, "timeout"), ["7.5 3 desk_timeout"]);
    assert_eq!(of_type(&events, "start"), ["2 1 desk_start", "5 2 desk_start", "8 4 desk_start"]);
}

#[test]
fn a_blocked_item_keeps_its_server_until_there_is_room() {
    let stations =
        json!([station("a", 0.5, "b", json!({})), station("b", 5.0, "out", json!({"queue_limit": 0}))]);
    let events = events_of(&header(json!([source("in", 2.0, "a")]), stations));
    assert_eq!(of_type(&events, "blocked"), ["4.5 2 a_blocked", "8 3 a_blocked"]);
    assert_eq!(of_type(&events, "a_start"), ["2 1 a_start", "4 2 a_start", "7.5 3 a_start"]);
}

#[test]
fn a_visit_limit_ends_a_loop() {
    let looping = station("desk", 1.0, "desk", json!({"max_visits": 2, "on_max_visits": "lost"}));
    let events = events_of(&header(json!([source("in", 6.0, "desk")]), json!([looping])));
    assert_eq!(events, ["6 1 in", "6 1 desk_start", "7 1 desk_done", "7 1 desk_start", "8 1 desk_gave_up"]);
}

#[test]
fn a_server_finishes_its_item_after_its_shift() {
    let events = events_of(&desk(json!({"servers": {"shifts": [[0, 1], [3, 0], [7, 2]]}})));
    assert_eq!(of_type(&events, "done"), ["5 1 desk_done"]);
    assert_eq!(of_type(&events, "start"), ["2 1 desk_start", "7 2 desk_start", "7 3 desk_start"]);
}

#[test]
fn a_crash_puts_the_item_in_service_back_at_the_head_of_the_queue() {
    let mut model = desk(json!({}));
    model["actions"] = json!([{"at": 4, "action": "crash", "args": ["desk"]}, {"at": 4.5, "action": "restore", "args": ["desk"]}]);
    let expected = [
        "4 2 in",
        "4 0 desk_servers",
        "4 1 desk_interrupted",
        "4.5 1 desk_servers",
        "4.5 1 desk_start",
        "6 3 in",
        "7.5 1 desk_done",
    ];
    assert_eq!(events_of(&model)[2..9], expected);
}

#[test]
fn a_run_stops_at_its_limit_and_when_its_clock_is_stuck() {
    let failure = |model: serde_json::Value, limit| {
        facts(crate::run(&Header::parse(&model.to_string()).unwrap(), limit, std::io::sink()).unwrap_err())
    };
    assert_eq!(failure(desk(json!({})), 8), (Kind::Limit, String::new(), Some("8".into())));
    let endless =
        header(json!([source("in", 2.0, "desk")]), json!([station("desk", 0.0, "desk", json!({}))]));
    assert_eq!(failure(endless, u64::MAX), (Kind::Stalled, String::new(), Some("2.000000".into())));
}
