//! What `plan` takes the nodes for, since it asks none of them.

use clap::ValueEnum;

use crate::facts::system::os::{Distribution, go_architecture};
use crate::plan::{AnsibleFacts, Installer, Plan, setting};
use crate::util::suggest::did_you_mean;

#[derive(clap::Args)]
pub struct AssumedSystem {
    /// The nodes' architecture, where the inventory gives none
    #[arg(long, value_name = "ARCH", default_value = "amd64")]
    arch: Architecture,
    /// The nodes' system as /etc/os-release names it, such as rocky:9.4 or ubuntu:22.04
    #[arg(long, value_name = "ID:VERSION", value_parser = parse_system)]
    os: Option<(String, String)>,
}

#[derive(Clone, Copy, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Architecture {
    #[value(alias = "x86_64")]
    Amd64,
    #[value(alias = "aarch64")]
    Arm64,
}

fn parse_system(text: &str) -> Result<(String, String), String> {
    let (id, version) =
        text.split_once(':').filter(|(_, version)| !version.is_empty()).ok_or("write it as rocky:9.4")?;
    let (id, known) = (id.to_lowercase(), AnsibleFacts::distributions());
    if known.clone().any(|known| known == id) {
        return Ok((id, version.to_owned()));
    }
    let hint = Some(did_you_mean(&id, known.clone())).filter(|hint| !hint.is_empty());
    Err(format!("unknown ID{}", hint.unwrap_or_else(|| format!(" (known: {})", Vec::from_iter(known).join(", ")))))
}

impl AssumedSystem {
    pub fn facts(&self, installer: &Installer, plan: &Plan, index: usize) -> AnsibleFacts {
        let mut facts = AnsibleFacts::default();
        let own = installer.vars(index, &facts).get("ansible_architecture").ok().flatten();
        let named = plan.nodes[index].settings.get(setting::ARCHITECTURE).ok().flatten();
        let assumed = match named.and_then(|name| Architecture::from_str(&name, true).ok()).unwrap_or(self.arch) {
            Architecture::Amd64 => "x86_64",
            Architecture::Arm64 => "aarch64",
        };
        facts.set("architecture", own.unwrap_or_else(|| assumed.into()));
        if let Some((id, version)) = &self.os {
            facts.assume_distribution(id, version);
        }
        facts
    }

    /// As Go spells it.
    pub fn architecture(facts: &AnsibleFacts) -> &str {
        go_architecture(facts.text("architecture").unwrap_or_default())
    }

    pub fn distribution(&self) -> Option<Distribution> {
        let (id, version) = self.os.clone()?;
        Some(Distribution { name: id.clone(), id, like: Vec::new(), version })
    }

    pub fn describe(&self) -> String {
        self.os.iter().fold(self.arch.to_string(), |arch, (id, version)| format!("{id} {version}, {arch}"))
    }
}
