//! What the targets in `fuzz/` call. A test calls them too, so that they keep compiling.

use std::sync::LazyLock;

use crate::collect::frames::Decoder;
use crate::facts::haproxy::Config;
use crate::input::ansible::{AnsibleConfig, Inventory, Request};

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
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));
    for name in ["hosts.ini", "hosts.yml", "hosts.toml"] {
        let sources = [FOLDER.path().join(name)];
        std::fs::write(&sources[0], bytes).expect("the folder is writable");
        let request = Request { sources: &sources, ..Request::default() };
        if let Ok(inventory) = Inventory::load(&request, &AnsibleConfig::default()) {
            let hosts = inventory.host_names();
            let _ = inventory.write_list(&hosts, &mut std::io::sink());
            let _ = inventory.write_graph(&hosts, &mut std::io::sink());
        }
    }
}

#[test]
fn the_targets_hold_on_ordinary_input() {
    frames(b"\x02\nN begin 5 key\ntext\nN end 0\n");
    haproxy(b"listen api\n bind :6443\n server a 10.0.0.1:6443\n");
    inventory(include_bytes!("../inventory/kubespray/inventory.ini"));
}
