//! What the targets in `fuzz/` call. A test calls them too, so that they keep compiling.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use crate::collect::frames::Decoder;
use crate::control::bundle::Bundle;
use crate::facts::haproxy::Config;
use crate::input::ansible::{AnsibleConfig, Inventory, Request};
use crate::input::tree::Tree;
use crate::input::{ClusterFile, Input};
use crate::model::Selection;
use crate::plan::profile::Profile;
use crate::plan::profile_file::{self, Recognised};
use crate::plan::{AnsibleFacts, Installer, Plan};
use crate::util::threads::lock;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));

fn written(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.path().join(name);
    let made = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, bytes));
    made.expect("the folder is writable");
    path
}

/// The frames must not depend on how the bytes arrive. The first byte is the size of a read.
pub fn frames(bytes: &[u8]) {
    let Some((&size, reply)) = bytes.split_first() else { return };
    let mut decoder = Decoder::new("N");
    let in_pieces: Vec<_> = reply.chunks(usize::from(size) + 1).flat_map(|piece| decoder.feed(piece)).collect();
    assert_eq!(in_pieces, Decoder::new("N").feed(reply));
}

pub fn haproxy(bytes: &[u8]) {
    let config = Config::parse(&String::from_utf8_lossy(bytes));
    for bind in config.proxies.iter().filter(|proxy| proxy.accepts).flat_map(|proxy| &proxy.binds) {
        let Some(port) = bind.ports.clone().next() else { continue };
        let frontend = config.frontend_on(&bind.host, port).expect("a bound port has a frontend");
        for server in config.backends_of(frontend).flat_map(|backend| &backend.servers) {
            assert!(server.checked || server.seconds_to_rise() == 0);
        }
    }
}

/// Gives the same bytes to the INI, YAML and TOML readers, and prints what they make of them.
pub fn inventory(bytes: &[u8]) {
    for name in ["hosts.ini", "hosts.yml", "hosts.toml"] {
        let sources = [written(name, bytes)];
        let request = Request { sources: &sources, ..Request::default() };
        if let Ok(inventory) = Inventory::load(&request, &AnsibleConfig::default()) {
            let hosts = inventory.host_names();
            let _ = inventory.write_list(&hosts, &mut std::io::sink());
            let _ = inventory.write_graph(&hosts, &mut std::io::sink());
        }
    }
}

/// With the number of files that the installer would fetch for the first host.
fn planned(name: &str, input: Box<dyn Input>, tree: Option<&Path>) -> anyhow::Result<(Plan, usize)> {
    static PROFILES: LazyLock<Mutex<HashMap<String, Profile>>> = LazyLock::new(Mutex::default);
    let load = || profile_file::load(name, &crate::checks::ids_and_codes()).expect("a built-in profile");
    let profile = lock(&PROFILES).entry(name.to_owned()).or_insert_with(load).clone();
    let tree = tree.map(|folder| Tree::open(folder, &profile.tree)).transpose()?;
    let hosts = input.hosts(&profile.conventions(tree.as_ref(), false), &Default::default(), Default::default())?;
    let mut plan = Plan::make(profile, &hosts)?;
    let (installer, mut facts) = (Installer::new(tree, &hosts.hosts, &mut plan), AnsibleFacts::default());
    facts.assume_distribution("rocky", "9.4");
    facts.set("architecture", "x86_64");
    let files = if plan.nodes.is_empty() { 0 } else { installer.supply(&plan, 0, &facts).files.len() };
    Ok((plan, files))
}

fn one_host() -> Box<dyn Input> {
    let sources = [written("one.ini", b"[kube_control_plane]\nm1\n[etcd]\nm1\n[kube_node]\nm1\n")];
    let request = Request { sources: &sources, ..Request::default() };
    Box::new(Inventory::load(&request, &AnsibleConfig::default()).expect("the inventory is valid"))
}

/// KubeKey's, sealos's and k0sctl's, as far as the plan.
pub fn cluster_file(bytes: &[u8]) {
    if let Ok(Some(file)) = ClusterFile::load(&[written("cluster.yaml", bytes)], &[])
        && let Some(Recognised::Selected(name, _)) = profile_file::recognise(&file)
    {
        let _ = planned(name, Box::new(file), None);
    }
}

/// The first byte chooses the file's name.
pub fn archive(bytes: &[u8]) {
    const NAMES: [&str; 6] = ["images.tar", "images.tar.gz", "a.rpm", "a.deb", "a.iso", "kubelet"];
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let path = written(NAMES[usize::from(choice) % NAMES.len()], bytes);
    let selection =
        Selection { bundles: vec![path.display().to_string()], hashes_layers: true, ..Selection::default() };
    static PLAN: LazyLock<Plan> = LazyLock::new(|| planned(profile_file::DEFAULT, one_host(), None).expect("a plan").0);
    Bundle::list(&PLAN, &selection, &[], &indicatif::ProgressBar::hidden());
}

/// The small kubespray of the tests, with these bytes for one of its files. The first byte chooses which.
pub fn tree(bytes: &[u8]) -> Option<usize> {
    static FILES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
        let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/tree"));
        let (mut unread, mut files) = (vec![root.to_owned()], Vec::new());
        while let Some(path) = unread.pop() {
            unread.extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
            files.extend(
                std::fs::read(&path)
                    .ok()
                    .zip(path.strip_prefix(root).ok())
                    .map(|(text, name)| (format!("tree/{}", name.display()), text)),
            );
        }
        files.sort();
        files
    });
    let (&choice, bytes) = bytes.split_first()?;
    for (position, (name, text)) in FILES.iter().enumerate() {
        written(name, if position == usize::from(choice) % FILES.len() { bytes } else { text });
    }
    planned("kubespray", one_host(), Some(&FOLDER.path().join("tree"))).ok().map(|(_, files)| files)
}

#[test]
fn the_targets_hold_on_ordinary_input() {
    frames(b"\x02\nN begin 5 key\ntext\nN end 0\n");
    haproxy(b"listen api\n bind :6443\n server a 10.0.0.1:6443\n");
    inventory(include_bytes!("../inventory/kubespray/inventory.ini"));
    cluster_file(include_bytes!("../inventory/k0s/k0sctl.yaml"));
    archive(b"\x01\x1f\x8b\x08");
    assert_eq!(tree(b"\0# Another README"), Some(3));
}
