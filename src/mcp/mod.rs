//! How is the core offered to an agent? One file for each group of tools.

mod arguments;
mod batch;
mod errors;
mod filters;
mod header;
mod instructions;
mod notes;
mod prompts;
mod reading;
mod searching;
mod several;
mod tasks;
mod todos;
mod tool;

use std::sync::{Arc, LazyLock};

use foundation::access::Access;
use foundation::reply_limit::{self, ReplyLimit};
use library::Library;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, DiscoverResult, GetPromptRequestParams, GetPromptResponse,
    Implementation, InitializeRequestParams, InitializeResult, ListPromptsResult, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};

pub use self::batch::answer;
pub use self::searching::SearchReply;
use self::tool::Tool;
use crate::lanes::Lane;

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    [searching::tools(), reading::tools(), notes::tools(), todos::tools()].into_iter().flatten().collect()
});

pub type Service = StreamableHttpService<Server, NeverSessionManager>;

/// Each request must carry an `Access` among its extensions.
pub fn service(library: Arc<Library>, longest_body: usize) -> Service {
    // The door checks Host and Origin for every route, against names that may arrive later.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(longest_body)
        .disable_allowed_hosts()
        .disable_allowed_origins();
    StreamableHttpService::new(move || Ok(Server(library.clone())), Arc::default(), config)
}

pub struct Server(Arc<Library>);

fn caller(context: &RequestContext<RoleServer>) -> Result<&Access, ErrorData> {
    let parts = context.extensions.get::<axum::http::request::Parts>();
    parts
        .and_then(|parts| parts.extensions.get())
        .ok_or_else(|| ErrorData::invalid_request("the caller is unknown", None))
}

fn asked_limit(context: &RequestContext<RoleServer>) -> Result<ReplyLimit, ErrorData> {
    let parts = context.extensions.get::<axum::http::request::Parts>();
    let Some(asked) = parts.and_then(|parts| parts.headers.get(reply_limit::HEADER)) else {
        return Ok(ReplyLimit::default());
    };
    let refusal = |cause| ErrorData::invalid_request(format!("in the header {}, {cause}", reply_limit::HEADER), None);
    asked.to_str().unwrap_or_default().parse().map_err(refusal)
}

fn find(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.definition.name == name)
}

impl Server {
    /// Runs `work` for the caller in its turn, unless the client leaves first.
    async fn run<T: Send + 'static>(
        &self,
        context: &RequestContext<RoleServer>,
        lane: fn(&Access) -> Lane,
        work: impl FnOnce(&Library, &Access) -> T + Send + 'static,
    ) -> Result<T, ErrorData> {
        let (library, access) = (self.0.clone(), caller(context)?.clone());
        let done = lane(&access).run(move || work(&library, &access));
        match context.ct.run_until_cancelled(done).await {
            Some(outcome) => outcome.map_err(|bug| ErrorData::internal_error(bug.to_string(), None)),
            None => Err(ErrorData::internal_error("the call was cancelled", None)),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().build())
            .with_server_info(Implementation::new("alexandria", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        Ok(self
            .negotiate_initialize(&request)?
            .with_instructions(self.run(&context, Lane::reads, instructions::write).await?))
    }

    async fn discover(&self, context: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        let info = self.get_info().with_instructions(self.run(&context, Lane::reads, instructions::write).await?);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let scope = caller(&context)?.scope;
        let shown = TOOLS.iter().filter(|tool| tool.scope <= scope).map(|tool| tool.definition.clone());
        Ok(ListToolsResult::with_all_items(shown.collect()).with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::all()).with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if request.name != prompts::BRIEF {
            return Err(ErrorData::invalid_params("there is no such prompt; see prompts/list", None));
        }
        let arguments = request.arguments.unwrap_or_default();
        let brief = self.run(&context, Lane::reads, move |library, access| prompts::brief(library, access, &arguments));
        Ok(brief.await?.map_err(|error| ErrorData::internal_error(errors::worded(&error), None))?.into())
    }

    fn get_tool(&self, name: &str) -> Option<rmcp::model::Tool> {
        find(name).map(|tool| tool.definition.clone())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = find(&request.name)
            .ok_or_else(|| ErrorData::invalid_params("there is no such tool; see tools/list", None))?;
        let (arguments, limit) = (tool.given(request.arguments.unwrap_or_default()), asked_limit(&context)?);
        let lane = if tool.only_reads(&arguments) { Lane::reads } else { Lane::writes };
        Ok(self.run(&context, lane, move |library, access| tool.call(library, access, arguments, limit)).await?.into())
    }
}
