//! The agent's settings, its installed tools and its environment.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files::json::{Json, Object};
use crate::run::Setting;

const LONGEST_VALUE: usize = 200;
/// Short names and numbers, which may be shown wherever runs differ.
pub const PUBLIC: [&str; 5] = ["type", "permission_mode", "max_turns", "max_budget_usd", "effort"];
/// These can hold paths and prompt text.
const PRIVATE: [&str; 8] =
    ["model", "allowed_tools", "disallowed_tools", "plugins", "thinking", "mcp_servers", "betas", "system_prompt"];
const NOT_ENVIRONMENT: [&str; 4] = ["installed_tools", "command_base_path", "reference_digest", "container_contract"];

#[derive(Default, Serialize, Deserialize)]
pub struct Setup {
    pub agent: Vec<Setting>,
    pub tools: Vec<Setting>,
    pub environment: Vec<Setting>,
}

pub fn of(record: &Object, installed_tools: Json) -> Setup {
    let sources = ["sdk_options", "agent_config"].map(|key| record.get(key).object().unwrap_or_default());
    let setting = |key: &str| {
        let value = sources.iter().map(|source| source.get(key)).find(|value| !value.is_null());
        let text = match (key, value) {
            // A server's entry can hold a token.
            ("mcp_servers", Some(servers)) => servers.fields().map(|(name, _)| name).join(", "),
            (_, value) => value.map(brief).unwrap_or_default(),
        };
        let all = key == "allowed_tools" && text.is_empty() && sources.iter().any(|source| !source.0.is_empty());
        Some(Setting::new(key.replace('_', " "), if all { "all" } else { &text }))
            .filter(|setting| !setting.value.is_empty())
    };
    Setup {
        agent: PUBLIC.into_iter().chain(PRIVATE).filter_map(setting).collect(),
        tools: listed(installed_tools),
        environment: listed(record.get("environment_info")),
    }
}

pub fn listed(settings: Json) -> Vec<Setting> {
    let wanted = settings.fields().filter(|(name, _)| !NOT_ENVIRONMENT.contains(&&**name));
    wanted.map(|(name, value)| Setting::new(name, brief(value))).filter(|setting| !setting.value.is_empty()).collect()
}

fn brief(value: Json) -> String {
    let part = |part: Json| if part.get("path").is_null() { part.display() } else { part.get("path").display() };
    let text = if value.is_array() {
        value.items().map(part).join(", ")
    } else if value.is_object() {
        value.fields().map(|(name, part)| format!("{name} {}", part.display())).join(", ")
    } else {
        value.display()
    };
    text.chars().take(LONGEST_VALUE).collect()
}

/// One list for many attempts, with all the values that a setting took.
pub fn merged<'a>(lists: impl Iterator<Item = &'a Vec<Setting>>) -> Vec<Setting> {
    let distinct = lists.dedup().flatten().unique_by(|setting| (&setting.name, &setting.value)).collect_vec();
    let values = |name: &String| {
        distinct.iter().filter(|setting| setting.name == *name).map(|setting| &setting.value).take(5).join(" | ")
    };
    distinct.iter().map(|setting| &setting.name).unique().map(|name| Setting::new(name, values(name))).collect()
}
