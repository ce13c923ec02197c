//! `--profile`, for the commands that only describe checks.

use crate::checks;
use crate::plan::profile::Profile;
use crate::plan::profile_file;

#[derive(clap::Args)]
pub struct ProfileFlag {
    /// Include this profile's own checks
    #[arg(long, value_name = "NAME|FILE", default_value = profile_file::DEFAULT)]
    profile: String,
}

impl ProfileFlag {
    pub fn load(&self) -> anyhow::Result<Profile> {
        profile_file::load(&self.profile, &checks::ids_and_codes())
    }
}
