use anyhow::Result;
use foundation::access::Access;
use foundation::config::Settings;
use library::Library;
use library::activity::{ActivityFilter, Event};
use serde::{Deserialize, Serialize};

use super::output;
use crate::daemon::control::{Operation, perform};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    filter: ActivityFilter,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ListActivity(ActivityFilter);

impl Operation for ListActivity {
    const NAME: &str = "activity";
    type Reply = Vec<Event>;

    fn run(self, library: &Library) -> Result<Vec<Event>> {
        library.activity.list(&Access::operator(), &self.0)
    }
}

pub fn run(settings: &Settings, arguments: Arguments) -> Result<()> {
    if !settings.config.activity.enabled {
        eprintln!("Recording is switched off by activity.enabled in the config.");
    }
    let events = perform(settings, ListActivity(arguments.filter))?;
    if arguments.json {
        return output::json(&events);
    }
    let row = |mut event: Event| {
        let missed = event.is_miss() && event.paths.is_empty();
        event.paths.retain(|path| path.as_str() != event.subject);
        let more = event.paths.split_off(event.paths.len().min(3)).len();
        let result = if missed {
            "nothing found".into()
        } else {
            output::paths(&event.paths) + if more > 0 { ", …" } else { "" }
        };
        [output::time(Some(event.time)), event.author, event.action, event.subject, result]
    };
    output::table(["TIME", "KEY", "ACTION", "SUBJECT", "RESULT"], events.into_iter().map(row))
}
