//! JSON Schemas of the files, generated from the types, for editors to complete and check them.

use crate::model::document::VERSION;
use crate::{Document, Plan};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

fn schema<T: JsonSchema>(title: &str, required: &[&str]) -> Value {
    let mut schema =
        SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value();
    (schema["title"], schema["required"]) = (json!(title), json!(required));
    schema["properties"]["version"] = json!({"description": "The version of the format.", "type": "integer", "minimum": 1, "maximum": VERSION});
    schema["properties"]["$schema"] =
        json!({"description": "Where an editor finds this schema.", "type": "string"});
    schema
}

/// The schema of a problem, or of half of one.
pub fn problem() -> String {
    let mut schema = schema::<Document>("EdgeDAG problem", &[]);
    // The reader replaces a record that has a `count` by its copies, so no type has that key.
    let count = json!({"type": "integer", "minimum": 1});
    for record in ["Node", "Site", "Link", "Operator", "Stream", "Application"] {
        schema["definitions"][record]["properties"]["count"] = json!({
            "description": "Repeats it, with {i} or the named counters standing for 1, 2 and so on.",
            "anyOf": [count, {"type": "object", "additionalProperties": count}],
        });
    }
    format!("{schema:#}\n")
}

/// The schema of a plan.
pub fn plan() -> String {
    format!("{:#}\n", schema::<Plan>("EdgeDAG plan", &["placement"]))
}
