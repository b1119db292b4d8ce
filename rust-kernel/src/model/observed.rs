//! The model of a traced or imported log: places and the effects of events, and nothing that can be run.

use serde_json::Value;

use super::resolve::{MOST_KINDS, MOST_PLACES, MOST_SOURCES, require};
use super::*;
use crate::time::MAX_TIME;
use crate::{Error, Result};

/// A route that items were seen to take. `from` counts the sources and then the stations.
pub(crate) struct Seen {
    pub(crate) from: usize,
    pub(crate) to: Place,
    pub(crate) share: f64,
    pub(crate) detour: Option<Detour>,
}

fn list<'a>(form: &'a Value, key: &str) -> Result<&'a [Value]> {
    match &form[key] {
        Value::Array(all) => Ok(all),
        other if other.is_null() => Ok(&[]),
        _ => Err(Error::Invalid(format!("{key} is not a list"))),
    }
}

fn detour(why: &Value) -> Result<Option<Detour>> {
    Ok(Some(match why.as_str() {
        None if why.is_null() => return Ok(None),
        Some("full") => Detour::Full,
        Some("timeout") => Detour::Timeout,
        Some("gave_up") => Detour::GaveUp,
        Some("unbound") => Detour::Unbound,
        Some("interrupted") => Detour::Interrupted,
        _ => return Err(Error::invalid("a why is unknown")),
    }))
}

/// Every name, in the order sources, stations, exits, levels, and where each kind ends.
struct Names {
    all: Vec<String>,
    ends: [usize; 4],
}

impl Names {
    fn new(form: &Value) -> Result<Self> {
        let mut names = Self { all: Vec::new(), ends: [0; 4] };
        for (kind, key) in ["source", "station", "exit", "level"].into_iter().enumerate() {
            for place in list(form, key)? {
                let name = place["name"].as_str().ok_or_else(|| Error::invalid("a place has no name"))?;
                require(names.all.len() < MOST_PLACES, "the model has more than 1000 places")?;
                require(names.all.iter().all(|known| known != name), "two places have one name")?;
                require(place["label"].is_null() || place["label"].is_string(), "a label is not text")?;
                names.all.push(name.to_owned());
            }
            names.ends[kind] = names.all.len();
        }
        require(names.ends[0] <= MOST_SOURCES, "the model has more than 100 sources").map(|()| names)
    }

    fn of(&self, kind: usize) -> &[String] {
        &self.all[kind.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[kind]]
    }

    fn index(names: &[String], name: &Value) -> Result<usize> {
        let unknown =
            || Error::Invalid(format!("\"{}\" is no such place", name.as_str().unwrap_or_default()));
        names.iter().position(|known| name == known).ok_or_else(unknown)
    }
}

impl Model {
    pub(super) fn observed(header: &Value) -> Result<Self> {
        require(header["schema"] == 1, "its schema is not one that this release reads (1)")?;
        require(header["origin"] == "traced" || header["origin"] == "imported", "its origin is unknown")?;
        require(header["engine"].is_string() && header["params"].is_object(), "it has no engine or params")?;
        require(header.get("actions").is_none(), "only a model file takes actions")?;
        let form = &header["model"];
        let horizon = form["horizon"].as_f64().unwrap_or(0.0);
        require(horizon > 0.0 && horizon <= MAX_TIME, "the horizon is out of range")?;
        require(list(form, "items")?.iter().all(Value::is_string), "an item's label is not text")?;
        let names = Names::new(form)?;
        let mut model = Self {
            unit: serde::Deserialize::deserialize(&form["time_unit"])?,
            horizon,
            exits: names.of(2).to_vec(),
            levels: names.of(3).to_vec(),
            seen: Some(Vec::new()),
            ..Self::default()
        };
        let events = form["events"].as_object().filter(|events| events.len() <= MOST_KINDS);
        for (name, kind) in events.ok_or_else(|| Error::invalid("its events are missing, or too many"))? {
            model.kinds.push(event_kind(name, kind, &names)?);
        }
        for name in names.of(0) {
            let arrivals = Arrivals::Every(Distribution::Fixed(0.0));
            model.sources.push(Source {
                name: name.clone(),
                arrivals,
                rank: 0,
                next: Routes::default(),
                key: 0,
            });
        }
        for (name, station) in names.of(1).iter().zip(list(form, "station")?) {
            let servers = &station["servers"];
            require(
                servers.is_null() || servers.is_u64() || servers == "unlimited",
                "servers is not a number",
            )?;
            model.stations.push(Station {
                name: name.clone(),
                servers: servers.as_u64(),
                uncounted: station["most"].as_u64().or(Some(1)).filter(|_| servers.is_null()),
                ..Station::default()
            });
        }
        for route in list(form, "routes")? {
            let station = Names::index(names.of(1), &route["to"]).map(Place::Station);
            let seen = Seen {
                from: Names::index(&names.all[..names.ends[1]], &route["from"])?,
                to: station.or_else(|_| Names::index(names.of(2), &route["to"]).map(Place::Exit))?,
                share: route["share"].as_f64().unwrap_or(1.0).clamp(0.0, 1.0),
                detour: if route["why"] == "also" { Some(Detour::Also) } else { detour(&route["why"])? },
            };
            let all = model.seen.get_or_insert_default();
            require(all.len() < 4 * MOST_PLACES, "the model has more than 4000 routes")?;
            all.push(seen);
        }
        Ok(model)
    }
}

fn event_kind(name: &str, form: &Value, names: &Names) -> Result<EventKind> {
    let among = |kind: usize| Names::index(names.of(kind), &form["place"]);
    let effect = match form["effect"].as_str().unwrap_or_default() {
        "queue" => Effect::Queue(among(1)?),
        "requeue" => Effect::Requeue(among(1)?),
        "serve" => Effect::Serve(among(1)?),
        "hold" => Effect::Hold(among(1)?),
        "release" => Effect::Release(among(1)?),
        "capacity" => Effect::Capacity(among(1)?),
        "exit" => Effect::Exit(among(2)?),
        "level" => Effect::Level(among(3)?),
        _ => return Err(Error::Invalid(format!("the effect of \"{name}\" is unknown"))),
    };
    let detour = match detour(&form["why"])? {
        Some(why) => {
            let at = Names::index(&names.all[..names.ends[1]], &form["at"])?;
            Some((why, at.wrapping_sub(names.ends[0])))
        }
        None => None,
    };
    Ok(EventKind { name: name.to_owned(), effect, detour, keeps: form["keeps"] == true })
}
