//! What an installer takes from its own folders and not from a server: the `bundle` section of a profile.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use regex::regex;
use serde::{Deserialize, Serialize};

use crate::input::jinja::RenderError;
use crate::input::tree::Tree;
use crate::input::value::Value;
use crate::input::{HostVars, text};
use crate::util::location::file_name;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Templates: the folders to read, from the top of the tree unless they are absolute.
    folders: Vec<String>,
    /// By a name of the profile's choosing; null removes an inherited one.
    pub needs: IndexMap<String, Option<Rule>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    kind: Kind,
    /// Templates of paths, in which `*` stands for any text and `**/` for any folder, or of image names. One that comes
    /// out empty is not needed, and one that comes out as a list is several.
    items: Vec<Item>,
    /// With none, every host.
    #[serde(default)]
    pub roles: Vec<String>,
    /// A Jinja expression.
    when: Option<String>,
    /// A file of the tree. An item counts only if that names it, so that one profile serves every release.
    named_in: Option<String>,
    /// A template: the version that the inventory states for these Kubernetes programs.
    version: Option<String>,
    /// The path of the program whose version these must have.
    version_of: Option<String>,
    /// The first version that these must not have, and why.
    too_new: Option<TooNew>,
    /// A template: the path of a list of SHA-256 sums, against which the installer holds these files.
    listed_in: Option<String>,
    #[serde(default)]
    warn_only: bool,
    remedy: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "a path, or a list of paths of which one is enough")]
enum Item {
    One(String),
    AnyOf(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    File,
    /// Runs on the node.
    Program,
    /// Runs on the control machine.
    ControlProgram,
    /// An image of a disc, or an archive, with the packages for the node's system.
    Packages,
    ImageArchive,
    Image,
    /// One that the node imports from an archive at start. After its name, with or without a tag, come the patterns of
    /// the archives that are known to hold it.
    ImportedImage,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TooNew {
    pub from: String,
    pub because: String,
}

/// The rules as they apply to one host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shipped {
    pub folders: Vec<String>,
    pub needs: Vec<Need>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Need {
    /// The rule's.
    pub name: String,
    pub kind: Kind,
    /// Each is met by any one of its names. The error says why they could not be worked out.
    pub items: Result<Vec<Vec<String>>, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version_of: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub too_new: Option<TooNew>,
    /// A file's name -> `sha256:...`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub checksums: BTreeMap<String, String>,
    pub warn_only: bool,
    pub remedy: String,
}

impl Shipped {
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty() && self.needs.is_empty()
    }

    /// Whatever the host's roles.
    pub fn render(rules: &Rules, tree: Option<&Tree>, vars: &HostVars) -> Self {
        // A folder that cannot be worked out is not read; the items in it have the same flaw, and tell it.
        let paths = |all: &[String]| {
            Vec::from_iter(
                all.iter().filter_map(|path| rendered_list(path, vars).ok()).flatten().filter(|it| !it.is_empty()),
            )
        };
        let need = |(name, rule): (&String, &Option<Rule>)| rule.as_ref()?.need(name, tree, vars);
        Self { folders: paths(&rules.folders), needs: rules.needs.iter().filter_map(need).collect() }
    }

    pub fn for_roles(&self, rules: &Rules, is_among: impl Fn(&[String]) -> bool) -> Self {
        let applies = |need: &&Need| rules.needs[&need.name].as_ref().is_some_and(|rule| is_among(&rule.roles));
        Self { needs: self.needs.iter().filter(applies).cloned().collect(), ..self.clone() }
    }
}

impl Rule {
    fn need(&self, name: &str, tree: Option<&Tree>, vars: &HostVars) -> Option<Need> {
        let items = match self.when.as_ref().map_or(Ok(true), |condition| vars.holds(condition)) {
            Ok(false) => return None,
            Ok(true) => self.items(tree, vars),
            Err(error) => Err(error.cause),
        };
        let version = self.version.as_ref().and_then(|version| rendered(version, vars).ok());
        (items != Ok(Vec::new())).then(|| Need {
            name: name.to_owned(),
            kind: self.kind,
            items,
            version: version.filter(|version| !version.is_empty()),
            version_of: self.version_of.clone(),
            too_new: self.too_new.clone(),
            checksums: self.checksums(vars).unwrap_or_default(),
            warn_only: self.warn_only,
            remedy: rendered(&self.remedy, vars).unwrap_or_else(|_| self.remedy.clone()),
        })
    }

    /// A list that cannot be read is a needed file of its own, and told as that.
    fn checksums(&self, vars: &HostVars) -> Option<BTreeMap<String, String>> {
        let list = text::decode(&text::read(rendered(self.listed_in.as_ref()?, vars).ok()?.as_ref()).ok()?).ok()?;
        let lines = regex!(r"(?m)^([0-9a-f]{64}) +\*?(\S+)$").captures_iter(&list.text);
        Some(lines.map(|line| (file_name(&line[2]).to_owned(), format!("sha256:{}", &line[1]))).collect())
    }

    fn items(&self, tree: Option<&Tree>, vars: &HostVars) -> Result<Vec<Vec<String>>, String> {
        let naming = match self.named_in.as_ref().map(|file| tree.map(|tree| tree.root().join(file))) {
            None => None,
            Some(Some(file)) if file.exists() => Some(text::read(&file).map_err(|error| format!("{error:#}"))?),
            Some(_) => return Ok(Vec::new()),
        };
        let is_named = |template: &String| {
            let name = template.rsplit('/').next().unwrap_or(template).split(['{', '*']).next().unwrap_or_default();
            naming.as_ref().is_none_or(|text| memchr::memmem::find(text, name.as_bytes()).is_some())
        };
        let choices = self.items.iter().map(|item| match item {
            Item::One(name) => std::slice::from_ref(name),
            Item::AnyOf(names) => names,
        });
        let mut items: Vec<Vec<String>> = Vec::new();
        for templates in choices.filter(|names| names.iter().any(is_named)) {
            let names = templates.iter().map(|name| rendered_list(name, vars)).collect::<Result<Vec<_>, _>>();
            match names.map_err(|error| error.cause)?.concat() {
                several if templates.len() == 1 => items.extend(several.into_iter().map(|name| vec![name])),
                choices => items.push(choices),
            }
        }
        Ok(items.into_iter().filter(|names| names.iter().any(|name| !name.is_empty())).collect())
    }
}

fn rendered(template: &str, vars: &HostVars) -> Result<String, RenderError> {
    let value = Some(vars.render(&Value::text(template))?).filter(|value| !value.is_null());
    Ok(value.and_then(|value| Value::from(&value).python_text()).unwrap_or_default())
}

fn rendered_list(template: &str, vars: &HostVars) -> Result<Vec<String>, RenderError> {
    Ok(match vars.render(&Value::text(template))? {
        serde_json::Value::Array(items) => items.iter().filter_map(|item| item.as_str().map(String::from)).collect(),
        _ => vec![rendered(template, vars)?],
    })
}
