//! A playbook's plays, and the roles and task files that they lead to. Each is parsed once, when a walk first needs it.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::task::{self, Action, Keywords, Task, listed, mapping, short_name};
use crate::input::tree::Tree;
use crate::input::value::{Map, Value};
use crate::util::threads::lock;

/// Of playbooks, roles and includes together. kubespray reaches 12.
pub const MAX_NESTING: usize = 40;

/// The error names the file.
type Read<T> = Result<Arc<T>, String>;

pub struct Playbook {
    pub tree: Arc<Tree>,
    pub plays: Vec<Play>,
    roles: Mutex<HashMap<String, Read<Role>>>,
    files: Mutex<HashMap<PathBuf, Read<Vec<Task>>>>,
}

pub struct Play {
    pub place: Arc<str>,
    pub folder: Arc<Path>,
    pub hosts: String,
    pub keywords: Keywords,
    /// Its roles are among them, as imports.
    pub tasks: Vec<Task>,
    /// Of its roles, their dependencies and the roles that these import: every task of the play sees them.
    pub role_defaults: Arc<Map>,
    pub role_vars: Arc<Map>,
    pub role_names: Vec<String>,
}

pub struct Role {
    pub folder: Arc<Path>,
    pub defaults: Arc<Map>,
    pub vars: Arc<Map>,
    /// As imports.
    pub dependencies: Vec<Task>,
    /// The YAML files below `tasks` and `vars`.
    listing: OnceLock<Vec<PathBuf>>,
}

impl Playbook {
    pub fn read(tree: &Arc<Tree>, file: &str) -> Result<Self, String> {
        let (roles, files) = Default::default();
        let mut playbook = Self { tree: tree.clone(), plays: Vec::new(), roles, files };
        playbook.import(&tree.root().join(file), &Keywords::default(), &mut Vec::new())?;
        Ok(playbook)
    }

    fn import(&mut self, path: &Path, outer: &Keywords, importers: &mut Vec<PathBuf>) -> Result<(), String> {
        let (path, file) = (normalised(path), self.shown(path));
        if importers.contains(&path) || importers.len() > MAX_NESTING {
            return Err(format!("{file}: the playbook imports itself"));
        }
        let Value::List(entries) = self.yaml(&path)? else { return Err(format!("{file}: it is no list of plays")) };
        let folder: Arc<Path> = path.parent().unwrap_or(&path).into();
        importers.push(path);
        for entry in entries.iter().map(|entry| mapping(Some(entry))) {
            let mut keywords = Keywords::of(&entry);
            keywords.when = outer.when.iter().chain(&*keywords.when).cloned().collect();
            Arc::make_mut(&mut keywords.vars).extend(Map::clone(&outer.vars));
            match entry.iter().find(|(key, _)| short_name(&key.name) == "import_playbook") {
                Some((_, name)) => self.import(&folder.join(name.as_str().unwrap_or("")), &keywords, importers)?,
                None => self.plays.push(self.play(&entry, &file, &folder, keywords)?),
            }
        }
        importers.pop();
        Ok(())
    }

    fn play(&self, entry: &Map, file: &str, folder: &Arc<Path>, mut keywords: Keywords) -> Result<Play, String> {
        let place = task::place_of(file, entry);
        let hosts = listed(entry.get("hosts")).iter().filter_map(Value::as_str).collect::<Vec<_>>().join(":");
        if hosts.is_empty() {
            return Err(format!("{place}: the play names no hosts"));
        }
        for name in listed(entry.get("vars_files")).iter() {
            let path = name.as_str().map(|name| folder.join(name)).filter(|path| path.is_file());
            let path = path.ok_or_else(|| format!("{place}: one of its vars_files is missing, or is a template"))?;
            Arc::make_mut(&mut keywords.vars).extend(Map::clone(&mapping(Some(&self.yaml(&path)?))));
        }
        let mut tasks = task::parse(entry.get("pre_tasks"), file)?;
        tasks.extend(role_entries(entry.get("roles"), file, &place));
        tasks.extend(task::parse(entry.get("tasks"), file)?);
        tasks.extend(task::parse(entry.get("post_tasks"), file)?);

        let mut roles = Vec::new();
        self.imported_roles(&tasks, folder, &mut roles, &mut Vec::new());
        let merged = |part: fn(&Role) -> &Map| roles.iter().flat_map(|(_, role)| part(role).clone()).collect::<Map>();
        let (role_defaults, role_vars) = (merged(|role| &role.defaults).into(), merged(|role| &role.vars).into());
        let role_names = roles.into_iter().map(|(name, _)| name).collect();
        Ok(Play { place, folder: folder.clone(), hosts, keywords, tasks, role_defaults, role_vars, role_names })
    }

    /// What cannot be read is passed over here; a walk that gets there says so.
    fn imported_roles(
        &self,
        tasks: &[Task],
        folder: &Path,
        found: &mut Vec<(String, Arc<Role>)>,
        seen: &mut Vec<PathBuf>,
    ) {
        let enter = |path: Option<PathBuf>, found: &mut _, seen: &mut Vec<PathBuf>| {
            if let Some(path) = path.filter(|path| !seen.contains(path))
                && let Ok(tasks) = self.tasks(&path)
            {
                seen.push(path.clone());
                self.imported_roles(&tasks, path.parent().unwrap_or(folder), found, seen);
            }
        };
        for task in tasks.iter().flat_map(Task::flattened) {
            match &task.action {
                Action::Tasks { file: Value::Text(file), is_import: true } => {
                    enter(Some(normalised(&folder.join(&**file))), found, seen);
                }
                Action::Role { name: Value::Text(name), tasks_from, is_import: true } => {
                    let Ok(role) = self.role(name) else { continue };
                    if !seen.iter().any(|path| **path == *role.folder) {
                        seen.push(role.folder.to_path_buf());
                        self.imported_roles(&role.dependencies, folder, found, seen);
                        found.push((name.to_string(), role.clone()));
                    }
                    enter(role.file("tasks", tasks_from.as_str().unwrap_or("")), found, seen);
                }
                _ => {}
            }
        }
    }

    pub fn role(&self, name: &str) -> Read<Role> {
        lock(&self.roles).entry(name.to_owned()).or_insert_with(|| self.read_role(name).map(Arc::new)).clone()
    }

    fn read_role(&self, name: &str) -> Result<Role, String> {
        // A collection's role is `namespace.collection.role`.
        let folder = self.tree.role(name).or_else(|| self.tree.role(short_name(name)));
        let folder = folder.ok_or_else(|| format!("the installer's folder has no role {name}"))?;
        let variables = |kind| self.tree.role_variables(&folder, kind).map_err(|error| format!("{error:#}"));
        let (defaults, vars) = (variables("defaults")?, variables("vars")?);
        let mut role =
            Role { folder: folder.into(), defaults, vars, dependencies: Vec::new(), listing: OnceLock::new() };
        if let Some(path) = role.file("meta", "main") {
            let (meta, file) = (mapping(Some(&self.yaml(&path)?)), self.shown(&path));
            role.dependencies = role_entries(meta.get("dependencies"), &file, &task::place_of(&file, &meta));
        }
        // A dependency may also lie beside the role that names it.
        for dependency in &mut role.dependencies {
            if let Action::Role { name: Value::Text(own), .. } = &mut dependency.action
                && let Some((parent, _)) = name.rsplit_once('/').filter(|_| self.tree.role(own).is_none())
            {
                *own = format!("{parent}/{own}").into();
            }
        }
        Ok(role)
    }

    pub fn tasks(&self, path: &Path) -> Read<Vec<Task>> {
        let read = || task::parse(Some(&self.yaml(path)?), &self.shown(path)).map(Arc::new);
        lock(&self.files).entry(path.to_owned()).or_insert_with(read).clone()
    }

    pub fn yaml(&self, path: &Path) -> Result<Value, String> {
        if !path.is_file() {
            return Err(format!("the installer's folder has no file {}", self.shown(path)));
        }
        self.tree.yaml(path).map_err(|error| format!("{error:#}"))
    }

    /// From the tree's top.
    pub fn shown(&self, path: &Path) -> String {
        let path = normalised(path);
        path.strip_prefix(normalised(self.tree.root())).unwrap_or(&path).display().to_string()
    }
}

impl Role {
    /// A file in one of its folders, whose extension may be left out.
    pub fn file(&self, folder: &str, name: &str) -> Option<PathBuf> {
        let paths = [".yml", ".yaml", ""].map(|extension| self.folder.join(folder).join(format!("{name}{extension}")));
        paths.into_iter().find(|path| path.is_file())
    }

    /// All the YAML files below `tasks` or `vars`.
    pub fn files_in(&self, folder: &str) -> Vec<&Path> {
        let list = || ["tasks", "vars"].iter().flat_map(|folder| yaml_files(&self.folder.join(folder), 3)).collect();
        let folder = self.folder.join(folder);
        self.listing.get_or_init(list).iter().filter(|path| path.starts_with(&folder)).map(PathBuf::as_path).collect()
    }
}

fn yaml_files(path: &Path, depth: usize) -> Vec<PathBuf> {
    if path.extension().is_some_and(|extension| extension == "yml" || extension == "yaml") {
        return vec![path.to_owned()];
    }
    let entries = path.read_dir().into_iter().flatten().flatten().filter(|_| depth > 0);
    entries.flat_map(|entry| yaml_files(&entry.path(), depth - 1)).collect()
}

/// The `roles` of a play, or the `dependencies` of a role.
fn role_entries(list: Option<&Value>, file: &str, place: &Arc<str>) -> Vec<Task> {
    let import = |entry: &Value| {
        let map = mapping(Some(entry));
        let name = map.get("role").or(map.get("name")).unwrap_or(entry).clone();
        let parameters = map.iter().filter(|(key, _)| !task::is_keyword(&key.name));
        let parameters = Arc::new(parameters.map(|(key, value)| (key.clone(), value.clone())).collect());
        Task {
            name: Arc::default(),
            place: if map.is_empty() { place.clone() } else { task::place_of(file, &map) },
            keywords: Keywords { parameters, ..Keywords::of(&map) },
            repeat: None,
            register: None,
            action: Action::Role { name, tasks_from: Value::text("main"), is_import: true },
        }
    };
    listed(list).iter().map(import).collect()
}

/// Without `.` and `..`, so that one file has one name.
pub fn normalised(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir if clean.file_name().is_some() => drop(clean.pop()),
            Component::CurDir => {}
            _ => clean.push(part),
        }
    }
    clean
}
