//! Plans for tests.

use serde_json::Value;

use super::*;

impl Profile {
    pub fn sample() -> Self {
        profile_file::load(profile_file::DEFAULT, &[]).unwrap()
    }
}

impl Plan {
    /// These nodes under the default profile.
    pub fn sample(nodes: Vec<NodePlan>) -> Self {
        Self {
            profile: Profile::sample(),
            nodes,
            syntax_notes: Vec::new(),
            has_roles: true,
            tree: None,
            takes_no_tree: false,
        }
    }
}

impl NodePlan {
    /// A node under the default profile, with these settings on top of the profile's plain defaults.
    pub fn sample(name: &str, roles: &[&str], settings: Value) -> Self {
        static PROFILE: std::sync::LazyLock<Profile> = std::sync::LazyLock::new(Profile::sample);
        let mut node = Self {
            name: name.to_owned(),
            in_scope: true,
            has_joined: false,
            own_files: Vec::new(),
            roles: roles.iter().map(|role| (*role).to_owned()).collect(),
            login: LoginSummary { address: name.to_owned(), ..LoginSummary::default() },
            settings: Settings::default(),
            ports: Ok(Vec::new()),
            unfilled: Default::default(),
        };
        for (name, source) in &PROFILE.settings {
            let default =
                source.from.iter().find_map(|variable| PROFILE.defaults.get(variable)).unwrap_or(&source.default);
            if !default.is_null() && !default.to_string().contains("{{") {
                node.settings.values.insert(name.clone(), default.clone());
            }
        }
        assert!(
            settings.as_object().unwrap().keys().all(|name| PROFILE.settings.contains_key(name) || name.contains(':')),
            "{settings}"
        );
        node.settings.values.extend(settings.as_object().unwrap().clone());
        node.ports = ports::ports_of(&node.roles, &node.settings, &PROFILE, &|_| Ok(None))
            .map_err(|missing| missing.message.english());
        node
    }
}
