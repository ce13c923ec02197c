//! Images whose index names a blob that is absent or damaged.

use crate::facts::archive::{Image, Platform};
use crate::model::{Finding, Findings, Message, causes, msg, plural};

causes!(BundleBlobMissing, BundleBlobDamaged);

/// The images that no runtime can load, for whichever architecture.
pub fn broken<'a>(images: impl Iterator<Item = &'a Image>) -> Findings {
    let fault = |image: &'a Image| {
        let tried = image.platforms.iter().find(|platform| platform.has_manifest).or(image.platforms.first())?;
        (!image.platforms.iter().any(Platform::is_whole)).then(|| lacks_blobs(image, tried))
    };
    images.filter_map(fault).collect()
}

pub fn lacks_blobs(image: &Image, platform: &Platform) -> Finding {
    let archive = &image.archive;
    let name = image.names.first().map_or(msg!("an image without a name"), Message::verbatim);
    let remedy = msg!(
        "# Pull {name} again for the nodes' architecture, and save it anew in the place of {archive}.",
        name,
        archive
    );
    let finding = match (&platform.missing[..], &platform.damaged[..]) {
        ([], damaged) => {
            let blobs = plural!(damaged.len(), "{count} damaged blob", "{count} damaged blobs");
            Finding::fail(
                Cause::BundleBlobDamaged,
                msg!("{archive} has {blobs} of {name}", archive, blobs, name),
                remedy,
            )
            .evidence(damaged)
        }
        (missing, _) => {
            let blobs = plural!(missing.len(), "{count} blob", "{count} blobs");
            let lines = missing.iter().map(|blob| msg!("absent, or of another size: {blob}", blob));
            Finding::fail(
                Cause::BundleBlobMissing,
                msg!("{archive} lacks {blobs} of {name}", archive, blobs, name),
                remedy,
            )
            .evidence(lines)
        }
    };
    finding.about(archive)
}
