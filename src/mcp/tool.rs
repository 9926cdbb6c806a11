//! What every tool shares: a compact schema, the check of scope, and the shape of replies and failures.

use anyhow::{Result, anyhow};
use foundation::access::{Access, Scope};
use foundation::reply_limit::ReplyLimit;
use library::Library;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::errors::worded;

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    Adds,
    /// Changes what exists, and loses nothing: the earlier state can be put back.
    Revises,
    /// May overwrite or remove. Clients ask before each such call, so one that runs unattended cannot make it.
    Destroys,
}

pub struct Reply {
    text: String,
    /// What `text` says, when that is JSON.
    structured: Option<Value>,
}

impl Reply {
    pub fn text(text: String) -> Self {
        Self { text, structured: None }
    }

    pub fn fits(&self, limit: ReplyLimit) -> bool {
        self.text.len() <= limit.bytes()
    }
}

pub fn json(value: impl Serialize) -> Result<Reply> {
    Ok(Reply { text: serde_json::to_string(&value)?, structured: Some(serde_json::to_value(value)?) })
}

type Run = Box<dyn Fn(&Library, &Access, Value, ReplyLimit) -> Result<Reply> + Send + Sync>;

pub struct Tool {
    pub definition: rmcp::model::Tool,
    pub scope: Scope,
    /// Without this argument, a call changes nothing.
    changing_argument: Option<&'static str>,
    run: Run,
}

impl Tool {
    /// The doc comments of `A`'s fields describe the arguments.
    pub fn new<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        run: fn(&Library, &Access, A) -> Result<Reply>,
    ) -> Self {
        Self::fitting(name, effect, description, move |library, access, arguments, _| run(library, access, arguments))
    }

    /// As `new`, for a tool that has more to say than one reply may hold.
    pub fn fitting<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        run: impl Fn(&Library, &Access, A, ReplyLimit) -> Result<Reply> + Send + Sync + 'static,
    ) -> Self {
        let mut annotations = ToolAnnotations::new().read_only(effect == Effect::Reads).open_world(false);
        annotations.destructive_hint = (effect != Effect::Reads).then_some(effect == Effect::Destroys);
        Self {
            definition: rmcp::model::Tool::new(name, description, schema::<A>()).with_annotations(annotations),
            scope: if effect == Effect::Reads { Scope::Read } else { Scope::Write },
            changing_argument: None,
            run: Box::new(move |library, access, arguments, limit| {
                let arguments = serde_path_to_error::deserialize(arguments)
                    .map_err(|error| anyhow!("bad arguments for {name}: {error}"))?;
                run(library, access, arguments, limit)
            }),
        }
    }

    /// Has Claude Code load it at the start of a conversation, rather than on demand.
    pub fn always_loaded(mut self) -> Self {
        self.definition.meta = Some(JsonObject::from_iter([("anthropic/alwaysLoad".into(), true.into())]).into());
        self
    }

    pub fn changing_only_with(self, argument: &'static str) -> Self {
        Self { changing_argument: Some(argument), ..self }
    }

    /// Agents send `null` or `""` for an argument that they mean to leave out. Only free text can be empty.
    pub fn given(&self, mut arguments: JsonObject) -> JsonObject {
        let schema_of = |name: &str| self.definition.input_schema.get("properties")?.get(name);
        let is_free_text = |schema: &Value| schema["type"] == "string" && schema.get("enum").is_none();
        arguments.retain(|name, value| match value {
            Value::Null => false,
            Value::String(text) if text.trim().is_empty() => schema_of(name).is_none_or(is_free_text),
            _ => true,
        });
        arguments
    }

    pub fn only_reads(&self, arguments: &JsonObject) -> bool {
        self.scope == Scope::Read || self.changing_argument.is_some_and(|name| !arguments.contains_key(name))
    }

    /// A tool that is hidden from the list can still be named, so the scope is checked here.
    pub fn call(&self, library: &Library, access: &Access, arguments: JsonObject, limit: ReplyLimit) -> CallToolResult {
        match access.require(self.scope).and_then(|()| (self.run)(library, access, arguments.into(), limit)) {
            Ok(Reply { text, structured }) => {
                let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
                result.structured_content = structured;
                result
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(worded(&error))]),
        }
    }
}

/// Every byte of a schema is paid for in every conversation, so only what guides the agent stays.
fn schema<A: JsonSchema>() -> JsonObject {
    let trim = |schema: &mut schemars::Schema| {
        for key in ["title", "format", "minimum", "additionalProperties"] {
            schema.remove(key);
        }
        if schema.get("default").is_some_and(|default| default.is_null() || default == "") {
            schema.remove("default");
        }
        for key in ["type", "enum"] {
            if let Some(Value::Array(mut items)) = schema.get(key).cloned() {
                items.retain(|item| item != "null" && !item.is_null());
                schema
                    .insert(key.into(), if key == "type" && items.len() == 1 { items.remove(0) } else { items.into() });
            }
        }
    };
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| (settings.meta_schema, settings.inline_subschemas) = (None, true));
    let schema = settings.with_transform(RecursiveTransform(trim)).into_generator().into_root_schema_for::<A>();
    schema.as_object().cloned().unwrap_or_default()
}
