//! The `images` setting: names, or a file of names on the control machine.

use std::collections::HashSet;

use anyhow::{Result, anyhow};

use super::name::Image;
use crate::control;
use crate::facts::Readings;
use crate::model::{Fact, Missing, Selection};
use crate::plan::profile::Level;
use crate::plan::{NodePlan, Plan, Settings, setting};

pub fn images(settings: &Settings, control: &Readings) -> Fact<Vec<Image>> {
    let Some((file, source)) = control::images::file(settings, control) else {
        let names = settings.get(setting::IMAGES)?.unwrap_or_default();
        let parse = |name: &String| name.parse().map_err(|why| Missing::because(format!("gapcheck_images: {why}")));
        return names.iter().map(parse).collect();
    };
    let text = source.map_err(|why| Missing::because(format!("gapcheck_images: cannot read {file}: {why}")))?;
    let lines = text.lines().zip(1..);
    let names = lines.map(|(line, number)| (line.split('#').next().unwrap_or_default().trim(), number));
    let parse =
        |(name, number): (&str, u32)| name.parse().map_err(|why| Missing::because(format!("{file}:{number}: {why}")));
    let images: Vec<Image> = names.filter(|(name, _)| !name.is_empty()).map(parse).collect::<Fact<_>>()?;
    if images.is_empty() {
        Err(Missing::because(format!("gapcheck_images: {file} lists no image")))
    } else {
        Ok(images)
    }
}

/// Refuses a list of images that a selected check will need and cannot use.
pub fn ensure_image_lists(plan: &Plan, selection: &Selection, control: &Readings) -> Result<()> {
    let mut seen = HashSet::new();
    for node in plan.nodes.iter().filter(|node| node.in_scope && needs_list(node, plan, selection)) {
        if node.settings.values.get("images").is_some_and(|value| seen.insert(value)) {
            images(&node.settings, control)
                .map_err(|missing| anyhow!("{} (for the host {})", missing.why, node.name))?;
        }
    }
    Ok(())
}

fn needs_list(node: &NodePlan, plan: &Plan, selection: &Selection) -> bool {
    // Only one check judges the images; the others read the list to learn the registry.
    let lacks_registry = matches!(node.settings.get(setting::REGISTRY), Ok(None));
    super::CHECKS.iter().filter(|check| check.id == super::images::CHECK.id || lacks_registry).any(|check| {
        selection.includes(check.id) && node.is_among(check.roles) && plan.level_on(node, check.id) != Level::Off
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(setting: &str, folder: &std::path::Path) -> Fact<Vec<String>> {
        let node = NodePlan::sample("n1", &["worker"], serde_json::json!({"images": setting}));
        let mut run = crate::checks::testing::snapshot(vec![(node, Readings::as_root())]);
        run.selection.inventories = vec![folder.join("hosts.ini").display().to_string()];
        control::images::gather(&run.plan, &run.selection, &mut run.control);
        Ok(images(&run.plan.nodes[0].settings, &run.control)?.into_iter().map(|image| image.name).collect())
    }

    #[test]
    fn a_file_beside_the_inventory_or_plain_names() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("good"), "\u{FEFF}##k8s\r\na:1\r\n\r\nb:2  # why\n").unwrap();
        std::fs::write(folder.path().join("bad"), "a:1\nB\n").unwrap();
        assert_eq!(names("good", folder.path()).unwrap(), ["a:1", "b:2"]);
        std::fs::write(folder.path().join("utf-16"), b"\xff\xfea\0:\x001\0\r\0\n\0").unwrap();
        assert_eq!(names("utf-16", folder.path()).unwrap(), ["a:1"]);
        assert_eq!(names("calico/node", folder.path()).unwrap(), ["calico/node"]);
        assert!(names("bad", folder.path()).unwrap_err().why.starts_with("bad:2: "));
        assert!(names("images.list", folder.path()).unwrap_err().why.contains("no such file"));
    }
}
