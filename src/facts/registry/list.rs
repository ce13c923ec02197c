//! The `images` setting: names, or a file of names on the control machine.

use anyhow::anyhow;
use serde_json::Value;

use super::name::{Image, Registry};
use crate::facts::{Reading, Readings};
use crate::model::{Fact, Message, Missing, msg};
use crate::plan::{NodePlan, Plan, Settings, setting};

pub const LARGEST_FILE_MIB: u64 = 4;
/// EFBIG
const TOO_LARGE: i32 = 27;

/// What the control machine found at a name that is meant as a file.
pub enum File {
    Text(String),
    Absent,
    TooLarge,
    /// With the system's words.
    Unreadable(String),
}

impl File {
    pub fn record(self, name: &str, control: &mut Readings) {
        let (code, text) = match self {
            Self::Text(text) => (0, text),
            Self::Absent => (Reading::ABSENT, String::new()),
            Self::TooLarge => (TOO_LARGE, String::new()),
            Self::Unreadable(why) => (1, why),
        };
        control.insert(key(name), code, text);
    }
}

fn key(name: &str) -> String {
    format!("image-list:{name}")
}

/// The setting, where it is one piece of text.
pub fn possible_file(settings: &Settings) -> Option<&str> {
    settings.value(setting::IMAGES).ok()?.and_then(Value::as_str).map(str::trim)
}

pub fn images(plan: &Plan, settings: &Settings, control: &Readings) -> Fact<Vec<Image>> {
    let variable = plan.variable_for(setting::IMAGES);
    let parse =
        |name: &str, place: &str| name.parse().map_err(|why: Message| Missing::new(msg!("{place}: {why}", place, why)));
    let Some((file, reading)) = possible_file(settings).and_then(|file| Some((file, control.raw(&key(file)).ok()?)))
    else {
        return settings.get(setting::IMAGES)?.iter().flatten().map(|name| parse(name, variable)).collect();
    };
    let text = text_of(reading)
        .map_err(|why| Missing::new(msg!("{variable}: cannot read {file}: {why}", variable, file, why)))?;
    let names = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()).zip(1..);
    let images = names.filter(|(name, _)| !name.is_empty()).map(|(name, line)| parse(name, &format!("{file}:{line}")));
    Some(images.collect::<Fact<Vec<_>>>()?)
        .filter(|images| !images.is_empty())
        .ok_or_else(|| Missing::new(msg!("{variable}: {file} lists no image", variable, file)))
}

/// As `images`, before a run, where a list that cannot be used is bad input.
pub fn usable_images(plan: &Plan, node: &NodePlan, control: &Readings) -> anyhow::Result<Vec<Image>> {
    images(plan, &node.settings, control)
        .map_err(|missing| anyhow!("{} (for the host {})", missing.message.english(), node.name))
}

/// The `registry` setting, or else the one registry that every listed image names.
pub fn registry(plan: &Plan, settings: &Settings, control: &Readings) -> Fact<Option<Registry>> {
    if let Some(registry) = settings.parsed(setting::REGISTRY)? {
        return Ok(Some(registry));
    }
    let images = images(plan, settings, control)?;
    let first = images.first().and_then(|image| image.named_host.as_deref());
    let common = first.filter(|host| images.iter().all(|image| image.named_host.as_deref() == Some(host)));
    Ok(common.and_then(|host| host.parse().ok()))
}

fn text_of(reading: &Reading) -> Result<&str, Message> {
    Err(match reading.code {
        0 => return Ok(&reading.text),
        Reading::ABSENT => msg!("there is no such file on the control machine"),
        TOO_LARGE => msg!("it is over {limit} MiB, and should hold one image name a line", limit = LARGEST_FILE_MIB),
        _ => Message::verbatim(&reading.text),
    })
}
