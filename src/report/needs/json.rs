//! The plan as JSON.

use std::io::{self, Write};

use serde_json::{Map, Value, json};

use super::Needs;
use crate::model::Language;
use crate::report::causes::Severity;
use crate::report::openings::Site;
use crate::util::sanitize;
use crate::util::secret::redact;

const SCHEMA: u32 = 1;

pub fn write(needs: &Needs, site: &Site, language: Language, out: &mut dyn Write) -> io::Result<()> {
    let plan = needs.plan;
    let hosts = plan.nodes.iter().filter(|node| node.in_scope).map(|node| {
        let login = &node.login;
        let (address, user) = (redact(&login.address), login.user.as_deref().map(redact));
        let host = json!({"address": address, "port": login.ssh_port(), "user": user, "roles": node.roles});
        (node.name.clone(), host)
    });
    let files = needs.files.iter().map(|file| {
        json!({"url": sanitize::commands(&file.item.url), "checksum": file.item.checksum, "hosts": needs.names(&file.hosts)})
    });
    let images = |is_later| {
        let images = needs.images.iter().filter(|image| image.item.is_later == is_later);
        Value::from_iter(images.map(|it| json!({"name": redact(&it.item.reference), "hosts": needs.names(&it.hosts)})))
    };
    let packages = needs
        .packages
        .iter()
        .map(|it| json!({"name": sanitize::commands(&it.item.spec), "hosts": needs.names(&it.hosts)}));
    let findings = needs.findings.iter().map(|finding| {
        json!({
            "code": finding.item.code.map(|code| code.0),
            "status": Severity::of(&finding.item).unwrap_or(Severity::Risk).status(),
            "message": sanitize::line(finding.item.message.render(language)),
            "evidence": Value::from_iter(finding.item.evidence.iter().map(|line| sanitize::line(line.render(language)))),
            "remedy": finding.item.remedy.as_ref().map(|remedy| sanitize::commands(remedy.render(language))),
            "hosts": needs.names(&finding.hosts),
        })
    });
    let document = json!({
        "schema": SCHEMA,
        "profile": plan.profile.name,
        "installer": plan.tree.as_ref().map(|tree| json!({"path": tree.path, "release": tree.release})),
        "complete": needs.is_complete,
        "hosts": Map::from_iter(hosts),
        "files": Value::from_iter(files),
        "images": images(false),
        "later_images": images(true),
        "packages": Value::from_iter(packages),
        "openings": site.rows(language),
        "findings": Value::from_iter(findings),
    });
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}
