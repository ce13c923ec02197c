use serde_json::{Value, json};

use super::*;
use crate::plan::supply::PackageFormat;
use crate::report::openings::Site;
use crate::report::testing::Sample;

/// The JSON plan of the sample's first node, and whether it is sound.
fn planned(sample: &Sample, supply: Supply, listed: &[&str]) -> (Value, bool) {
    let (plan, supplies) = (&sample.0.plan, [(0, supply)]);
    let image = |name: &&str| Image { reference: (*name).to_owned(), ..Image::default() };
    let listed: [Arc<[Image]>; 1] = [listed.iter().map(image).collect()];
    let needs = Needs::new(plan, String::new(), &supplies, &listed, Language::En);
    let mut out: Vec<u8> = Vec::new();
    write_json(&needs, &Site::planned(plan, &supplies), Language::En, &mut out).unwrap();
    (serde_json::from_slice(&out).unwrap(), needs.is_sound())
}

#[test]
fn an_image_that_is_listed_twice_names_its_host_once() {
    let (plan, is_sound) = planned(&Sample::of(1), Supply::default(), &["a:1", "b:2", "a:1"]);
    assert_eq!(plan["images"], json!([{"name": "a:1", "hosts": ["n1"]}, {"name": "b:2", "hosts": ["n1"]}]));
    assert!(is_sound);
}

#[test]
fn a_package_at_an_address_loses_its_login() {
    let packages = vec![Package::parse("http://bob:hunter2@mirror/a.rpm", false)];
    let (plan, _) = planned(&Sample::of(1), Supply { packages, ..Supply::default() }, &[]);
    assert_eq!(plan["packages"][0]["name"], "http://mirror/a.rpm");
}

#[test]
fn a_list_of_the_users_that_cannot_be_rendered_is_an_error() {
    for name in [setting::IMAGES.name(), setting::PACKAGES.name()] {
        let (mut sample, mut supply) = (Sample::of(1), Supply::default());
        sample.0.plan.nodes[0].settings.unusable.insert(name.to_owned(), "undefined".to_owned());
        supply.package_setup.format = Some(PackageFormat::Rpm);
        let (plan, is_sound) = planned(&sample, supply, &[]);
        assert_eq!(plan["findings"][0]["status"], "error", "{name}");
        assert!(!is_sound, "{name}");
    }
}
