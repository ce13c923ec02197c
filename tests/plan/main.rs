//! `gapcheck plan`, on the small installer in `tests/data/tree`. No node is contacted.

mod bundles;
#[path = "../common/mod.rs"]
mod common;
mod downloads;
mod installers;
mod own_folders;
mod packages;
mod playbook;
#[path = "../../src/control/bundle/samples.rs"]
mod samples;
mod site;
