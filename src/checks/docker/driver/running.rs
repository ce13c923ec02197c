//! The storage driver that Docker runs with now.

use super::{Cause, use_overlay2};
use crate::facts::runtime::daemons::DockerInfo;
use crate::model::{Finding, msg};

const FULLEST_POOL: f64 = 0.9;

pub fn judge(info: &DockerInfo) -> Finding {
    let driver = info.driver.as_str();
    let choice = msg!("Docker runs on the {driver} storage driver", driver);
    if let Some(file) = info.status("Data loop file") {
        let message = msg!("{choice} with loop files, which is slow and corrupts under load", choice);
        let remedy = msg!(
            "# Move the devicemapper folder out of the data root while Docker is stopped.\n{then}",
            then = use_overlay2()
        );
        return Finding::fail(Cause::DevicemapperOnLoopFiles, message, remedy).evidence([file]);
    }
    let is_full = |part: &str| {
        let amount = |name| size(info.status(&format!("{part} Space {name}"))?);
        amount("Used").zip(amount("Total")).is_some_and(|(used, total)| used > total * FULLEST_POOL)
    };
    let full = |message| {
        let remedy =
            msg!("# Grow the pool with lvextend, or free it by deleting stopped containers:\ndocker container prune");
        Finding::fail(Cause::ThinPoolFull, message, remedy)
    };
    match driver {
        _ if is_full("Data") => {
            full(msg!("{choice}, and its thin pool's data is over 90 % full", choice)).about("data")
        }
        _ if is_full("Metadata") => {
            full(msg!("{choice}, and its thin pool's metadata is over 90 % full", choice)).about("metadata")
        }
        "vfs" | "native" => {
            let message = msg!("{choice}, which copies every layer in full", choice);
            Finding::fail(Cause::StorageDriverCopiesLayers, message, use_overlay2()).about(driver)
        }
        "aufs" | "overlay" | "fuse-overlayfs" => {
            let message = msg!("{choice}, which is poorer than overlay2", choice);
            Finding::risk(Cause::StorageDriverInferior, message, use_overlay2()).about(driver)
        }
        _ => Finding::pass(choice),
    }
}

/// `11.8MB` and `107.4 GB`, as Docker writes sizes.
fn size(text: &str) -> Option<f64> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let power = "BKMGTP".find(unit.chars().next()?.to_ascii_uppercase())?;
    Some(number.trim().parse::<f64>().ok()? * 1000_f64.powi(power.try_into().ok()?))
}
