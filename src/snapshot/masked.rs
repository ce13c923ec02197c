//! A snapshot without the remembered secrets. Only one node at a time is copied to be masked.

#![allow(non_camel_case_types, reason = "`view!` names type parameters after fields")]

use serde::ser::{Error, Serialize, Serializer};
use serde_json::Value;

use super::Snapshot;
use crate::plan::Plan;
use crate::rehearsal::record::Record;
use crate::util::secret;

/// Serialises as an object of these fields. A field that the type gains and the list lacks does not compile.
macro_rules! view {
    ($source:expr => $type:ident { $($field:ident: $wrap:expr),* $(,)? }) => {{
        #[derive(serde::Serialize)]
        struct View<$($field),*> { $($field: $field),* }
        let $type { $($field),* } = $source;
        View { $($field: $wrap($field)),* }
    }};
}

pub fn masked_view(snapshot: &Snapshot) -> impl Serialize {
    view!(snapshot => Snapshot {
        format: Whole,
        version: Whole,
        started_at: Whole,
        seconds: Whole,
        interrupted: Whole,
        selection: Whole,
        plan: plan_view,
        nodes: OneByOne,
        control: Whole,
        control_fetcher: Whole,
        rehearsal: record_view,
    })
}

fn plan_view(plan: &Plan) -> impl Serialize {
    view!(plan => Plan { profile: Whole, nodes: OneByOne, syntax_notes: OneByOne, has_roles: Whole, tree: Whole, takes_no_tree: Whole })
}

fn record_view(record: &Record) -> impl Serialize {
    view!(record => Record {
        listeners_allowed: Whole,
        live_cluster: Whole,
        absent: Whole,
        api_stand_ins: Whole,
        timeout_seconds: Whole,
        paths: OneByOne,
        endpoint_dials: Whole,
        virtual_address_dials: Whole,
        round_trips: Whole,
    })
}

struct Whole<'a, T>(&'a T);

impl<T: Serialize> Serialize for Whole<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        masked(serde_json::to_value(self.0).map_err(S::Error::custom)?).serialize(serializer)
    }
}

struct OneByOne<'a, T>(&'a [T]);

impl<T: Serialize> Serialize for OneByOne<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Whole))
    }
}

/// Masks passwords and vault values. Of the keys, only those of readings can hold one, after their colon.
fn masked(value: Value) -> Value {
    let masked_key = |key: String| if key.contains(':') { secret::redact(&key).into_owned() } else { key };
    match value {
        Value::String(text) => secret::redact(&text).into(),
        Value::Array(items) => items.into_iter().map(masked).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, field)| (masked_key(key), masked(field))).collect(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_view_is_the_snapshot_but_for_the_secret() {
        let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/broken-fleet.facts.json");
        let mut snapshot = Snapshot::read(sample.as_ref()).unwrap();
        let password = "Masked-view-0nly";
        secret::remember(password);
        snapshot.nodes[0].as_mut().unwrap().readings.insert(format!("file:/{password}"), 0, password);
        snapshot.plan.nodes[1].settings.values.insert("registry".into(), password.into());
        snapshot.control.insert("said", 0, password);
        snapshot.rehearsal.absent.insert(0, password.into());
        let written = serde_json::to_string(&masked_view(&snapshot)).unwrap();
        assert!(!written.contains(password));
        let all_at_once = masked(serde_json::to_value(&snapshot).unwrap()).to_string();
        assert!(written == all_at_once);
    }
}
