//! What a header compiles to.

use serde_json::{Value, json};

use super::compile;
use crate::test_models::{desk, facts};
use crate::{Header, Kind, Result};

fn compiled(header: &Value) -> Result<(Value, Value)> {
    let (program, catalog) = compile(&Header::parse(&header.to_string())?)?;
    Ok((serde_json::to_value(program)?, serde_json::to_value(catalog)?))
}

#[test]
fn a_station_is_a_step_and_a_resource_with_its_parameters_worked_out() {
    let mut header = desk(json!({"servers": "clerks", "service": {"normal": ["work", 0]}}));
    header["params"] = json!({"clerks": 3, "work": 4});
    let (program, catalog) = compiled(&header).unwrap();
    let servers = &program["resources"][0];
    assert_eq!(json!([servers["name"], servers["units"], servers["steps"]]), json!(["desk", 3, [0]]));
    assert_eq!(
        program["steps"][0]["work"][0]["service"],
        json!({"kind": "fixed", "expressions": [], "is_signed": false, "args": [4.0]})
    );
    let start = &catalog["events"][program["steps"][0]["start_event"].as_u64().unwrap() as usize];
    assert_eq!(
        *start,
        json!({"name": "desk_start", "effect": "serve", "place": 1, "detour": null, "keeps": false, "is_lost": false})
    );
}

#[test]
fn every_optional_key_is_a_feature_but_no_name_of_the_authors_is() {
    let keys = json!({
        "servers": {"shifts": [[0, 1]], "cycle": 5},
        "by_source": {"in": {"service": {"weibull": [1, 1]}}},
        "max_visits": 2, "on_max_visits": "lost",
    });
    let (program, _) = compiled(&desk(keys)).unwrap();
    assert_eq!(program["features"], json!(["by_source", "fixed", "max_visits", "shifts", "weibull"]));
}

#[test]
fn an_error_has_its_kind_place_and_value() {
    let clashing = desk(json!({"next": [{"to": "out", "event": "desk_start"}]}));
    assert_eq!(
        facts(compiled(&clashing).unwrap_err()),
        (Kind::EventClash, "header/desk".into(), Some("desk_start".into()))
    );
    let mut acted_upon = desk(json!({}));
    acted_upon["actions"] = json!([{"at": 1, "action": "crash", "args": ["out"]}]);
    assert_eq!(
        facts(compiled(&acted_upon).unwrap_err()),
        (Kind::UnknownName, "header/action 1".into(), Some("out".into()))
    );
}
