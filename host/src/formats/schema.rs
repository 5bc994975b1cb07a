//! JSON Schemas of the files, generated from the types, for editors to complete and check them.

use crate::model::document::VERSION;
use crate::{Document, Plan};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::json;

fn text<T: JsonSchema>(title: &str, required: &[&str]) -> String {
    let mut schema =
        SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value();
    (schema["title"], schema["required"]) = (json!(title), json!(required));
    schema["properties"]["version"] = json!({"description": "The version of the format.", "type": "integer", "minimum": 1, "maximum": VERSION});
    schema["properties"]["$schema"] =
        json!({"description": "Where an editor finds this schema.", "type": "string"});
    format!("{schema:#}\n")
}

/// The schema of a problem, or of half of one.
pub fn problem() -> String {
    text::<Document>("EdgeDAG problem", &[])
}

/// The schema of a plan.
pub fn plan() -> String {
    text::<Plan>("EdgeDAG plan", &["placement"])
}
