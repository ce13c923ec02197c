//! From an archive's members to its images. Members come in any order, so they are noted first and resolved at the end.

use std::collections::BTreeMap;

use regex::regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Image, Platform};
use crate::util::location::resolve;

/// Registries take no larger manifest.
const LARGEST_DOCUMENT: u64 = 4 << 20;
const MOST_LINKS: usize = 8;
const MOST_DESCRIPTORS: usize = 20_000;

/// By the path that `resolve` gives.
#[derive(Default)]
pub struct Members(pub BTreeMap<String, Member>);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Member {
    pub size: u64,
    /// The member that it is a link to.
    pub link: Option<String>,
    /// Of an index, a manifest or a configuration.
    pub text: Option<String>,
    /// `sha256:...`, if it was hashed.
    pub digest: Option<String>,
}

/// Whether it is a layer or is named by its digest, and so is no file or archive in its own right.
pub fn is_blob(path: &str) -> bool {
    regex!(r"(?-u)(^|/)((sha256:)?[0-9a-f]{64}(\.|/|$)|blobs/sha\d+/|layer\.tar$)").is_match(path)
}

pub fn may_be_document(path: &str, size: u64) -> bool {
    size <= LARGEST_DOCUMENT && (path.ends_with(".json") || is_blob(path))
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Saved {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Option<Vec<String>>,
}

/// An index or a manifest.
#[derive(Deserialize)]
struct Document {
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
struct Descriptor {
    digest: String,
    size: Option<u64>,
    platform: Option<Config>,
    annotations: Option<BTreeMap<String, String>>,
    /// A layer that has them is fetched from there.
    urls: Option<Vec<String>>,
}

#[derive(Clone, Default, Deserialize)]
struct Config {
    architecture: Option<String>,
    os: Option<String>,
    rootfs: Option<Rootfs>,
}

#[derive(Clone, Deserialize)]
struct Rootfs {
    diff_ids: Option<Vec<String>>,
}

impl Members {
    /// The images of each layout among the members, or why an index cannot be used. `archive` names them all.
    pub fn images(&self, archive: &str) -> Result<Vec<Image>, String> {
        let mut folders: Vec<&str> = (self.0.keys())
            .filter_map(|path| path.strip_suffix("oci-layout").or(path.strip_suffix("manifest.json")))
            .filter(|folder| folder.is_empty() || folder.ends_with('/'))
            .collect();
        folders.sort_unstable();
        folders.dedup();
        let mut images = Vec::new();
        for folder in folders {
            let archive = format!("{archive}/{folder}").trim_end_matches('/').to_owned();
            let found = Layout { members: self, folder, descriptors: 0 }.images()?;
            images.extend(found.into_iter().map(|image| Image { archive: archive.clone(), ..image }));
        }
        // The index is written last, so a copy that ends between two members looks like this.
        let is_layer = |path: &String| regex!(r"^(blobs/sha256/[0-9a-f]{64}|[^/]+/layer\.tar)$").is_match(path);
        if images.is_empty() && self.0.keys().any(is_layer) {
            return Err("it has layers, but no index.json or manifest.json that names them".into());
        }
        Ok(images)
    }

    pub fn has_blobs(&self) -> bool {
        self.0.keys().any(|path| is_blob(path) || path.ends_with("oci-layout") || path == "manifest.json")
    }

    fn get(&self, path: &str) -> Option<&Member> {
        let linked = |member: &&Member| self.0.get(member.link.as_ref()?);
        std::iter::successors(self.0.get(path), linked).take(MOST_LINKS).find(|member| member.link.is_none())
    }
}

struct Layout<'a> {
    members: &'a Members,
    folder: &'a str,
    /// How many were followed: indexes can name each other without end.
    descriptors: usize,
}

impl<'a> Layout<'a> {
    fn member(&self, path: &str) -> Option<&'a Member> {
        self.members.get(&resolve(self.folder, path))
    }

    fn parsed<T: DeserializeOwned>(&self, path: &str) -> Result<T, String> {
        let member = self.member(path).ok_or_else(|| format!("{}{path} is missing", self.folder))?;
        serde_json::from_str(member.text.as_deref().unwrap_or_default())
            .map_err(|error| format!("{}{path} is malformed: {error}", self.folder))
    }

    /// Where there are both indexes, containerd follows OCI's. The other may still have the names.
    fn images(&mut self) -> Result<Vec<Image>, String> {
        let saved = self.parsed::<Vec<Saved>>("manifest.json");
        if self.member("oci-layout").is_none() {
            // Other programs write a manifest.json too.
            let is_docker = self.member("repositories").is_some()
                || self
                    .member("manifest.json")
                    .and_then(|it| it.text.as_ref())
                    .is_some_and(|it| it.contains("RepoTags"));
            let saved = if is_docker { saved? } else { saved.unwrap_or_default() };
            return Ok(saved.iter().map(|saved| self.saved(saved)).collect());
        }
        let mut images = Vec::new();
        for descriptor in self.parsed::<Document>("index.json")?.manifests.iter().flatten() {
            let annotation = |key: &str| descriptor.annotations.as_ref()?.get(key);
            let name = annotation("io.containerd.image.name").or(annotation("org.opencontainers.image.ref.name"));
            let mut image = Image { names: name.iter().map(|name| without_digest(name)).collect(), ..Image::default() };
            self.follow(descriptor, &mut image, 0)?;
            images.extend(Some(image).filter(|image| !image.platforms.is_empty()));
        }
        let is_named = |image: &Image| image.names.iter().any(|name| name.contains([':', '/']));
        if let Some(saved) = saved.ok().filter(|_| !images.iter().any(is_named)) {
            let named: Vec<Image> = saved.iter().map(|saved| self.saved(saved)).collect();
            images = if named.iter().any(is_named) { named } else { images };
        }
        Ok(images)
    }

    fn saved(&self, saved: &Saved) -> Image {
        let config = self.parsed::<Config>(&saved.config).ok();
        let mut platform = Platform { has_manifest: true, ..Platform::default() };
        platform.missing.extend(config.is_none().then(|| saved.config.clone()));
        let Config { architecture, rootfs, .. } = config.unwrap_or_default();
        let digests = rootfs.and_then(|rootfs| rootfs.diff_ids).unwrap_or_default();
        for (position, path) in saved.layers.iter().flatten().enumerate() {
            // The configuration has the digests of unpacked layers, which a layer.tar is.
            let digest = digests.get(position).filter(|_| path.ends_with("layer.tar"));
            match self.member(path).map(|layer| layer.digest.as_ref().zip(digest)) {
                None => platform.missing.push(path.clone()),
                Some(Some((found, stated))) if found != stated => platform.damaged.push(path.clone()),
                Some(_) => {}
            }
        }
        let names = saved.repo_tags.iter().flatten().map(|name| without_digest(name)).collect();
        Image { names, platforms: vec![Platform { architecture, ..platform }], ..Image::default() }
    }

    fn follow(&mut self, descriptor: &Descriptor, image: &mut Image, depth: usize) -> Result<(), String> {
        self.descriptors += 1;
        if self.descriptors > MOST_DESCRIPTORS || depth > MOST_LINKS {
            return Err(format!("its indexes name over {MOST_DESCRIPTORS} manifests, or nest over {MOST_LINKS} deep"));
        }
        let stated = descriptor.platform.clone().unwrap_or_default();
        // Attestations have the system "unknown".
        if stated.os.as_ref().is_some_and(|os| os != "linux") {
            return Ok(());
        }
        image.digests.push(descriptor.digest.clone());
        let mut platform = Platform { architecture: stated.architecture, ..Platform::default() };
        platform.has_manifest = self.member(&blob_path(descriptor)).is_some();
        match self.document::<Document>(descriptor, &mut platform) {
            Some(Document { manifests: Some(manifests), .. }) => {
                return manifests.iter().try_for_each(|inner| self.follow(inner, image, depth + 1));
            }
            Some(Document { config, layers, .. }) => {
                let config = config.and_then(|config| self.document::<Config>(&config, &mut platform));
                platform.architecture = config.and_then(|config| config.architecture).or(platform.architecture);
                for layer in layers.iter().flatten().filter(|layer| layer.urls.as_ref().is_none_or(Vec::is_empty)) {
                    self.verify(layer, &mut platform);
                }
            }
            None => {}
        }
        image.platforms.push(platform);
        Ok(())
    }

    fn document<T: DeserializeOwned>(&self, descriptor: &Descriptor, platform: &mut Platform) -> Option<T> {
        if !self.verify(descriptor, platform) {
            return None;
        }
        let document = self.parsed(&blob_path(descriptor)).ok();
        platform.damaged.extend(document.is_none().then(|| descriptor.digest.clone()));
        document
    }

    fn verify(&self, descriptor: &Descriptor, platform: &mut Platform) -> bool {
        let (Descriptor { digest, size, .. }, path) = (descriptor, blob_path(descriptor));
        let differs = |blob: &Member| digest.starts_with("sha256:") && blob.digest.iter().any(|found| found != digest);
        match self.member(&path).filter(|blob| size.is_none_or(|size| size == blob.size)) {
            None => platform.missing.push(digest.clone()),
            Some(blob) if differs(blob) => platform.damaged.push(digest.clone()),
            Some(_) => return true,
        }
        false
    }
}

fn blob_path(descriptor: &Descriptor) -> String {
    format!("blobs/{}", descriptor.digest.replace(':', "/"))
}

fn without_digest(name: &str) -> String {
    name.split('@').next().unwrap_or(name).to_owned()
}
