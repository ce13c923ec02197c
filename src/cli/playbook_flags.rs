//! The rest of a line that starts a playbook, which is taken so that `gapcheck check` can stand in its place.

#[derive(clap::Args)]
pub struct PlaybookFlags {
    #[arg(hide = true, value_name = "PLAYBOOK", value_parser = playbook)]
    playbooks: Vec<String>,
    #[arg(short, long, hide = true)]
    tags: Vec<String>,
    #[arg(long, hide = true)]
    skip_tags: Vec<String>,
    #[arg(long, hide = true, allow_hyphen_values = true)]
    scp_extra_args: Option<String>,
    #[arg(long, hide = true, allow_hyphen_values = true)]
    sftp_extra_args: Option<String>,
    #[arg(short = 'D', long, hide = true)]
    diff: bool,
    #[arg(long, hide = true)]
    flush_cache: bool,
}

/// Any other stray word is a mistake, such as an inventory without its `-i`.
fn playbook(word: &str) -> Result<String, &'static str> {
    let is_playbook = word.ends_with(".yml") || word.ends_with(".yaml");
    is_playbook.then(|| word.to_owned()).ok_or("an inventory needs -i before it")
}

impl PlaybookFlags {
    pub fn first_playbook(&self) -> Option<&str> {
        self.playbooks.first().map(String::as_str)
    }
}
