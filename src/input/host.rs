//! A host, as every input gives it.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;

use super::jinja::{self, Engine, Variables};
use crate::access::Login;
use crate::util::secret::redact;

pub struct Host {
    pub name: String,
    /// The file that first names it.
    pub origin: Option<Arc<Path>>,
    /// False when `--limit` leaves it out.
    pub in_scope: bool,
    /// A login that cannot be used is an error on this host alone.
    pub login: Result<Login, String>,
    /// All that it is in, directly or not. The profile maps them to roles.
    pub groups: Vec<Arc<str>>,
    pub vars: HostVars,
}

impl Host {
    /// Its name and file, for an error.
    pub fn label(&self) -> String {
        self.origin.as_ref().map_or_else(|| self.name.clone(), |file| format!("{} of {}", self.name, file.display()))
    }
}

/// A host's variables, rendered when they are asked for. A profile's templates see them, whatever the input.
pub struct HostVars {
    engine: Arc<Engine>,
    variables: Arc<dyn Variables>,
}

/// Never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot work out {variable}: {cause}")]
pub struct RenderError {
    pub variable: String,
    pub cause: String,
}

impl HostVars {
    pub fn new(engine: &Arc<Engine>, variables: impl Variables + 'static) -> Self {
        Self { engine: engine.clone(), variables: Arc::new(variables) }
    }

    /// A variable, decrypted and rendered; `None` when it is not set. Of a dotted path, only that part is rendered.
    pub fn get(&self, name: &str) -> Result<Option<serde_json::Value>, RenderError> {
        jinja::evaluate(&self.engine, &self.variables, name)
            .map_err(|cause| RenderError { variable: name.into(), cause: redact(&cause).into_owned() })
    }

    /// The variables that are set for this host, without the installer's defaults.
    pub fn names(&self) -> IndexSet<&str> {
        self.variables.names()
    }
}
