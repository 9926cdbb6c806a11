//! The values of a server's entry as text, whatever their type in the file.

use serde_json::Value;

pub(super) fn string(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

pub(super) fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(string).collect()
}
