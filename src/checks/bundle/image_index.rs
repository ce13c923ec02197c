//! Finds a needed image among those of the archives, which bear the names of the registries that they came from.

use std::collections::HashMap;

use regex::regex;

use super::blobs::{broken, lacks_blobs};
use super::lack::{Lack, Near};
use crate::control::bundle::names::stem;
use crate::facts::archive::Image;
use crate::facts::registry::name::Image as Name;
use crate::model::{Finding, causes, msg};
use crate::util::location::file_name;

causes!(BundleImageUnproved);

/// The images by the last part of their names, which pushing to another registry leaves alone.
#[derive(Default)]
pub struct Index<'a> {
    named: HashMap<String, Vec<(Name, &'a Image)>>,
    /// Those with no name, or with a bare tag.
    unnamed: Vec<&'a Image>,
    all: Vec<&'a Image>,
}

impl<'a> Index<'a> {
    pub fn of(images: impl Iterator<Item = &'a Image>) -> Self {
        let mut index = Self { all: images.collect(), ..Self::default() };
        for image in &index.all {
            let names = image.names.iter().filter(|name| name.contains([':', '/']));
            let names: Vec<Name> = names.filter_map(|name| name.parse().ok()).collect();
            index.unnamed.extend(names.is_empty().then_some(*image));
            names.into_iter().for_each(|name| {
                index.named.entry(file_name(&plain(&name.path)).to_owned()).or_default().push((name, *image))
            });
        }
        index
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// As `look_for`, where any tag of the image will do.
    pub fn look_for_any_tag(&self, wanted: &Name, architecture: &str) -> Result<Option<Finding>, Lack> {
        let like = self.named.get(file_name(&plain(&wanted.path))).into_iter().flatten();
        let tagged = like.map(|(name, _)| Name { reference: name.reference.clone(), ..wanted.clone() });
        let mut outcomes = tagged.map(|name| self.look_for(&name, architecture));
        let first = outcomes.clone().next().unwrap_or_else(|| self.look_for(wanted, architecture));
        outcomes.find(|outcome| matches!(outcome, Ok(None))).unwrap_or(first)
    }

    /// Gives a finding when the image is there, but is faulty or may be another.
    pub fn look_for(&self, wanted: &Name, architecture: &str) -> Result<Option<Finding>, Lack> {
        let path = plain(&wanted.path);
        let (last, tag) = (file_name(&path), wanted.reference.as_str());
        let like = self.named.get(last).map_or(&[][..], Vec::as_slice);
        let same = || like.iter().filter(|(name, _)| is_same_repository(&plain(&name.path), &path));
        // KubeKey adds the architecture to the tag.
        let has_tag = |name: &Name| {
            name.reference
                .strip_prefix(tag)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(&format!("-{architecture}")))
        };
        let mut found: Vec<&Image> = same().filter(|(name, _)| has_tag(name)).map(|(_, image)| *image).collect();
        found.extend(self.all.iter().filter(|image| image.digests.iter().any(|digest| digest == tag)));
        found.extend(self.unnamed.iter().filter(|image| {
            let file = format!("-{}-", stem(file_name(&image.archive)));
            file.contains(&format!("-{}-", stem(last)))
                && (image.names.iter().any(|name| name == tag) || image.archive.contains(tag))
        }));
        let lack = |near, instead| Lack { name: wanted.path.clone(), wanted: wanted.name.clone(), near, instead };
        let places = |(name, image): &(Name, &Image)| format!("{} ({})", name.name, image.archive);
        let mut doubt = None;
        if found.is_empty() {
            let is_by_digest = tag.contains(':');
            let maybe =
                like.iter().filter(|(name, image)| if is_by_digest { image.digests.is_empty() } else { has_tag(name) });
            let Some(other) = maybe.clone().next() else {
                let near = Near::versions(same().map(|(name, _)| name.reference.as_str()), tag);
                return Err(lack(near, like.iter().map(places).collect()));
            };
            let message = msg!(
                "the bundle has {other}, which may or may not be {name}",
                other = places(other),
                name = wanted.name
            );
            let remedy = msg!("# If it is the same image, push it under the name that the installer pulls.");
            doubt = Some(Finding::risk(Cause::BundleImageUnproved, message, remedy).about(&wanted.name));
            found.extend(maybe.map(|(_, image)| *image));
        }
        let platforms =
            || found.iter().flat_map(|image| image.platforms.iter().map(move |platform| (*image, platform)));
        let fitting = || platforms().filter(|(_, it)| it.architecture.as_ref().is_none_or(|own| own == architecture));
        let whole = platforms().filter(|(_, it)| it.is_whole()).filter_map(|(_, it)| it.architecture.as_deref());
        if fitting().any(|(_, platform)| platform.is_whole()) {
            return Ok(doubt);
        } else if let Some((image, platform)) = fitting().find(|(_, platform)| platform.has_manifest) {
            return Ok(Some(lacks_blobs(image, platform)));
        }
        match Near::architectures(whole, architecture) {
            Near::Nothing => Ok(broken(found.into_iter()).into_iter().next()),
            near => Err(lack(near, found.iter().map(|image| image.archive.clone()).collect())),
        }
    }
}

/// A mirror may put folders in front of a path, or leave out those of the public registry.
fn is_same_repository(one: &str, other: &str) -> bool {
    let parts = |path| str::rsplit(path, '/').filter(|part| *part != "library");
    parts(one).zip(parts(other)).all(|(one, other)| one == other)
}

/// Older images have the architecture in their names.
fn plain(path: &str) -> String {
    regex!("-(amd64|arm64)$").replace(path, "").into_owned()
}
