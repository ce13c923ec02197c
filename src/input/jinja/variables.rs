//! What the engine needs to know of an input.

use std::sync::Arc;

use indexmap::IndexSet;

use crate::input::text::Decoded;
use crate::input::value::Value;

/// One host's variables before rendering. An input that has no `hostvars`, `groups`, vault or files for its templates
/// implements only the first two methods.
pub trait Variables: Send + Sync {
    /// A variable as it was written, as the installer supplies it, or from `Conventions::defaults`.
    fn written(&self, name: &str) -> Option<Value>;

    /// The variables that the user has set.
    fn names(&self) -> IndexSet<&str>;

    /// The keys of `hostvars`.
    fn hosts(&self) -> Box<dyn ExactSizeIterator<Item = &Arc<str>> + '_> {
        Box::new(std::iter::empty())
    }

    fn of_host(&self, _name: &str) -> Option<Arc<dyn Variables>> {
        None
    }

    /// The keys of `groups`.
    fn groups(&self) -> Vec<&str> {
        Vec::new()
    }

    fn members(&self, _group: &str) -> Option<Vec<&str>> {
        None
    }

    fn decrypt(&self, _ciphertext: &Arc<str>) -> Result<String, String> {
        Err("only an Ansible inventory can hold a !vault value".into())
    }

    /// For `lookup('file')`; `None` when there is no such file.
    fn file(&self, _name: &str) -> Option<anyhow::Result<Decoded>> {
        None
    }
}
