//! Small archives for tests.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

pub type Files = Vec<(String, Vec<u8>)>;

pub fn sha256(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(openssl::sha::sha256(bytes)))
}

pub fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

pub fn tar(files: &[(impl AsRef<str>, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name.as_ref(), &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

/// It does not compress, so that an archive that is cut in half is cut in it.
fn layer() -> Vec<u8> {
    tar(&[("bin/app", (0..600_u32).flat_map(|n| openssl::sha::sha256(&n.to_be_bytes())).collect())])
}

fn config(architecture: &str) -> Vec<u8> {
    json!({"architecture": architecture, "os": "linux", "rootfs": {"diff_ids": [sha256(&layer())]}}).to_string().into()
}

/// As `docker save` wrote before 25: the layer, the configuration, the index.
pub fn saved(name: &str, architecture: &str) -> Files {
    let (layer_path, config_path) = (format!("{}/layer.tar", "a".repeat(64)), format!("{}.json", "c".repeat(64)));
    let manifest = json!([{"Config": config_path, "RepoTags": [name], "Layers": [layer_path]}]);
    vec![
        (layer_path, layer()),
        (config_path, config(architecture)),
        ("manifest.json".into(), manifest.to_string().into()),
    ]
}

/// The layer comes first. The index names amd64 and arm64, and only `exported` have their blobs.
pub fn oci(name: &str, exported: &[&str]) -> Files {
    let mut files = Files::new();
    let mut blob = |bytes: Vec<u8>, is_kept: bool| {
        let descriptor = json!({"digest": sha256(&bytes), "size": bytes.len()});
        files.extend(is_kept.then(|| (format!("blobs/{}", sha256(&bytes).replace(':', "/")), bytes)));
        descriptor
    };
    let layer = blob(layer(), true);
    let mut manifests = Vec::from(["amd64", "arm64"].map(|architecture| {
        let is_kept = exported.contains(&architecture);
        let manifest = json!({"config": blob(config(architecture), is_kept), "layers": [layer]});
        let mut descriptor = blob(manifest.to_string().into(), is_kept);
        descriptor["platform"] = json!({"os": "linux", "architecture": architecture});
        descriptor
    }));
    manifests.push(json!({"digest": sha256(b"attestation"), "platform": {"os": "unknown", "architecture": "unknown"}}));
    let mut index: Value = blob(json!({"manifests": manifests}).to_string().into(), true);
    index["annotations"] = json!({"org.opencontainers.image.ref.name": name});
    files.push(("oci-layout".into(), br#"{"imageLayoutVersion": "1.0.0"}"#.into()));
    files.push(("index.json".into(), json!({"manifests": [index]}).to_string().into()));
    files
}
