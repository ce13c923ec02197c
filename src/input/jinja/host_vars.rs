//! One host's variables, and what templates make of them.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value as Json;

use super::variables::{Overlay, Rank, Variables};
use super::{Engine, RenderError, evaluate, follow};
use crate::input::value::{Map, Value};

/// A host's variables, rendered when they are asked for. A profile's templates see them, whatever the input.
#[derive(Clone)]
pub struct HostVars {
    pub(super) engine: Arc<Engine>,
    pub(super) variables: Arc<dyn Variables>,
}

impl HostVars {
    pub fn new(engine: &Arc<Engine>, variables: impl Variables + 'static) -> Self {
        Self { engine: engine.clone(), variables: Arc::new(variables) }
    }

    /// These variables and some more, which beat those of the same rank or a lower one.
    pub fn with(&self, rank: Rank, map: Arc<Map>) -> Self {
        Self::new(&self.engine, Overlay { base: self.variables.clone(), rank, map })
    }

    /// A variable, decrypted and rendered; `None` when it is not set. Of a dotted path, only that part is rendered.
    pub fn get(&self, name: &str) -> Result<Option<Json>, RenderError> {
        evaluate(self, name, |scope| follow(scope, name))
    }

    /// A value that is no variable, such as a task's argument. Null stands for `omit`.
    pub fn render(&self, value: &Value) -> Result<Json, RenderError> {
        let realise = |scope: &super::Scope| Some(scope.realise(value)).filter(|it| !super::functions::is_omitted(it));
        Ok(evaluate(self, "the template", realise)?.unwrap_or_default())
    }

    /// An expression without braces, as a task's `when` has it.
    pub fn holds(&self, expression: &str) -> Result<bool, RenderError> {
        let template = format!("{{% if {expression} %}}yes{{% endif %}}");
        Ok(self.render(&Value::text(&template))? == "yes")
    }

    pub fn variables(&self) -> &Arc<dyn Variables> {
        &self.variables
    }

    /// A variable before rendering.
    pub fn written(&self, name: &str) -> Option<Value> {
        self.variables.written(name)
    }

    /// Whether the user has set it, and nothing of the installer's beats that.
    pub fn is_set_by_user(&self, name: &str) -> bool {
        matches!(self.variables.rank(name), Rank::Inventory | Rank::Extra)
    }

    /// The variables that are set for this host, without the installer's defaults.
    pub fn names(&self) -> IndexSet<&str> {
        self.variables.names()
    }

    /// The file and line of the variable in which rendering failed.
    pub fn place_of(&self, error: &RenderError) -> Option<String> {
        self.variables.place(error.blamed.as_deref()?.split('.').next()?)
    }
}
