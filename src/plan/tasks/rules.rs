//! The `tasks` section of a profile: what gapcheck must be told to make sense of an installer's playbook.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value as Json;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// A task's command or path -> what it registers, as templates over the node's facts.
    pub results: IndexMap<String, Json>,
    /// Role -> lists of groups. The playbook must find a host of that role in one group of each list.
    pub groups: IndexMap<String, Vec<Vec<String>>>,
    /// Words of an assertion -> the check, or the cause, that says the same in more detail.
    pub judged_by: IndexMap<String, String>,
    /// The play variable that holds the oldest ansible-core that will do.
    pub ansible_from: Option<String>,
    /// The play variable that holds the first ansible-core that is too new.
    pub ansible_below: Option<String>,
    /// Words of an assertion -> the Python module that it tries on the control machine.
    pub python_modules: IndexMap<String, String>,
}
