//! The files and the environment that the installer will give the package manager. `repo_stage` puts them into the
//! scratch folder, so that a run meets them and the node's own stay as they are.

use std::borrow::Cow;

use super::yum::reachability::Reachability;
use super::yum::{config, edits};
use crate::facts::Readings;
use crate::model::Fact;
use crate::plan::supply::{PackageSetup, ProxyEnvironment};

/// Names and their texts.
#[derive(Default)]
pub struct Staging(Vec<(String, String)>);

impl Staging {
    pub fn for_yum(readings: &Readings, setup: &PackageSetup, all: &Reachability, is_later: bool) -> Fact<Self> {
        let (mut staging, config) = (Self::default(), &all.config);
        // A proxy that the installer takes away is one fault, and need not hide those of the packages.
        if !all.needs_own_proxy() {
            staging.add_environment(setup.environment.as_ref());
            if let Some(line) = setup.proxy_line.as_ref().filter(|line| line.url != config.own_proxy) {
                let text = readings.file(config::main_file(readings, config.variables.manager)?)?.unwrap_or_default();
                staging.add("main.conf", edits::with_option(text, "main", "proxy", line.url.as_deref()));
            }
        }
        if setup.edits_by(is_later).next().is_some() {
            let files = edits::repository_files(readings, &config.folders, setup.edits_by(is_later))?;
            // The first file tells the script to use the folder, even if no other is left.
            staging.add("repos/0000.repo", "");
            for ((path, text), number) in files.into_iter().zip(1..) {
                match text {
                    Cow::Borrowed(_) => staging.add(format!("link:repos/{number:04}.repo"), path),
                    Cow::Owned(text) => staging.add(format!("repos/{number:04}.repo"), text),
                }
            }
        }
        Ok(staging)
    }

    pub fn arguments(self) -> Vec<String> {
        self.0.into_iter().flat_map(<[String; 2]>::from).chain(["--".to_owned()]).collect()
    }

    pub(super) fn add(&mut self, name: impl Into<String>, text: impl Into<String>) {
        self.0.push((name.into(), text.into()));
    }

    pub(super) fn add_environment(&mut self, environment: Option<&ProxyEnvironment>) {
        let Some(ProxyEnvironment { http, https, exempt }) = environment else { return };
        for (prefix, value) in [("http", http), ("https", https), ("no", exempt), ("all", &None)] {
            let name = format!("{prefix}_proxy");
            for name in [name.to_uppercase(), name] {
                self.add(format!("environment:{name}"), value.clone().unwrap_or_default());
            }
        }
    }
}
