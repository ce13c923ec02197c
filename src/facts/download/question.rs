//! What `download.py` is asked.

use serde_json::json;

use super::server_of;
use crate::facts::http::{self, Proxy, Trust};
use crate::facts::{Call, ProbeContext};
use crate::model::Fact;
use crate::plan::supply::File;
use crate::plan::{Plan, Settings, role, setting};
use crate::util::secret::Secret;

pub const PROGRAM: &str = http::program!(include_str!("download.py"));

const SECONDS_FOR_WAYS: u32 = 45;
/// A set of files is up to a gigabyte.
const SECONDS_FOR_FILES: u32 = 540;

/// With `ways_only`, it asks for one file of each server, and for none of its bytes.
pub fn call(context: &ProbeContext, key: &str, files: &[(usize, &File)], ways_only: bool) -> Fact<Call> {
    let settings = &context.node.settings;
    let seconds = if ways_only { SECONDS_FOR_WAYS } else { SECONDS_FOR_FILES };
    let trust = Trust {
        verifies: settings.is_on(setting::VERIFIES_DOWNLOADS)?,
        authorities: Vec::from_iter(settings.get(setting::DOWNLOAD_AUTHORITY)?),
        ..Trust::default()
    };
    let files = files.iter().map(|(index, file)| {
        json!({
            "index": index,
            "url": file.url,
            "server": server_of(&file.url),
            "login": file.login.as_ref().map(Secret::expose),
            "checksum": file.checksum,
            "destination": file.destination,
            "is_preloaded": file.is_preloaded,
        })
    });
    let question = json!({
        "seconds": seconds,
        "ways_only": ways_only,
        "checksums": !context.selection.checksums_off,
        "proxy": proxy(settings, context.plan)?,
        "trust": trust,
        "files": Vec::from_iter(files),
    });
    Ok(Call::python(seconds + 30, key, PROGRAM, &question))
}

/// The installer's own: it blanks the node's. Unless the user replaces its list, it exempts the cluster.
fn proxy(settings: &Settings, plan: &Plan) -> Fact<Proxy> {
    let (http, https) = (settings.get(setting::HTTP_PROXY)?, settings.get(setting::HTTPS_PROXY)?);
    if http.is_none() && https.is_none() {
        return Ok(Proxy::default());
    }
    let exempt = match settings.get(setting::NO_PROXY)? {
        Some(exempt) => exempt,
        None => {
            let mut exempt = settings.get(setting::ADDITIONAL_NO_PROXY)?.unwrap_or_default();
            exempt.extend(["127.0.0.1", "localhost"].map(String::from));
            exempt.extend(settings.get(setting::BALANCER_ADDRESS)?);
            for node in plan.nodes.iter().filter(|node| node.has_any(role::MEMBERS)) {
                let address = node.settings.get(setting::ADDRESS).ok().flatten();
                exempt.extend([node.name.clone(), address.unwrap_or_else(|| node.login.address.clone())]);
            }
            exempt
        }
    };
    Ok(Proxy::new(http, https, exempt.join(",")))
}
