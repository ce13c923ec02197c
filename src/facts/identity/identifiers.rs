//! The identifiers of a node's hardware and installation. Each is in lower case, and `None` where the node has none or
//! only a filler.

use crate::facts::{Call, Probe, Readings};
use crate::model::Fact;

pub static PROBE: Probe = Probe::new("identity", "", |_| {
    vec![Call::new("file").args([PRODUCT_UUID, MACHINE_ID]), Call::new("files").arg(MAC_ADDRESSES)]
});

const PRODUCT_UUID: &str = "/sys/class/dmi/id/product_uuid";
const MACHINE_ID: &str = "/etc/machine-id";
const MAC_ADDRESSES: &str = "/sys/class/net/*/address";
/// What many boards report in place of a UUID, in both byte orders.
const FILLER_UUIDS: [&str; 2] = ["03000200-0400-0500-0006-000700080009", "00020003-0004-0005-0006-000700080009"];
/// The prelude's code for a file that exists and cannot be read.
const UNREADABLE: i32 = 13;

pub fn machine_id(readings: &Readings) -> Fact<Option<String>> {
    identifier(readings, MACHINE_ID)
}

pub fn product_uuid(readings: &Readings) -> Fact<Option<String>> {
    // Older kernels answer even root with an error where the firmware has none.
    if readings.root && readings.raw(&format!("file:{PRODUCT_UUID}"))?.code == UNREADABLE {
        return Ok(None);
    }
    identifier(readings, PRODUCT_UUID)
}

pub fn mac_address(readings: &Readings, interface: &str) -> Fact<Option<String>> {
    let path = MAC_ADDRESSES.replace('*', interface);
    if readings.listing(MAC_ADDRESSES)?.contains(&path.as_str()) { identifier(readings, &path) } else { Ok(None) }
}

fn identifier(readings: &Readings, path: &str) -> Fact<Option<String>> {
    Ok(readings.file(path)?.map(|text| text.trim().to_lowercase()).filter(|text| is_real(text)))
}

fn is_real(identifier: &str) -> bool {
    let digits = || identifier.chars().filter(|c| !"-:".contains(*c));
    let is_blank = digits().all(|c| c == '0') || digits().all(|c| c == 'f');
    !is_blank && digits().all(|c| c.is_ascii_hexdigit()) && !FILLER_UUIDS.contains(&identifier)
}
