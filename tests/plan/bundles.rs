//! `--bundle`, held against the plan.

use crate::samples::{gzip, oci, saved, tar, zstd};
use crate::site::Site;

const BUNDLE: &str = "--bundle b";
const KUBELET: &str = "b/files/v1.35.2/amd64/kubelet";
const PAUSE: &str = "b/images/pause.tar";

/// Under the names of the public registry, while the inventory names the site's own.
fn whole() -> Site {
    let site = Site::new("kube_image_repo: hub.site:5000/k8s");
    for name in ["kubeadm", "kubelet", "kubectl"] {
        site.write(&format!("b/files/v1.35.2/amd64/{name}"), format!("{name} 1.35.2 amd64\n"));
    }
    let image = |name| format!("registry.k8s.io/kube-{name}:v1.35.2");
    site.write(PAUSE, tar(&saved("registry.k8s.io/pause:3.10", "amd64")));
    site.write("b/images/a.tar.gz", gzip(&tar(&saved(&image("apiserver"), "amd64"))));
    site.write("b/images/b.tar.zst", zstd(&tar(&oci(&image("scheduler"), &["amd64"]))));
    site.write("b/images/c.tgz", gzip(&tar(&[("inner.tar", tar(&saved(&image("proxy"), "amd64")))])));
    for (name, bytes) in oci(&image("controller-manager"), &["amd64", "arm64"]) {
        site.write(&format!("b/layout/{name}"), bytes);
    }
    site
}

#[test]
fn a_whole_bundle_passes() {
    let (code, out, _) = whole().run("plan -i hosts.ini --installer-dir tree --bundle b");
    assert!(code == 0 && out.contains("3 of them proved by checksum") && out.contains("meet 5 of 5"), "{out}");
}

#[test]
fn a_file_must_be_there_with_its_version_architecture_and_checksum() {
    let site = whole();
    site.write(KUBELET, "cut").plan(BUNDLE).expect(1, &[("bundle-checksum-differs", KUBELET)]);
    site.plan("--bundle b --no-checksums").expect(0, &[]);
    site.remove(KUBELET).plan(BUNDLE).expect(1, &[("bundle-item-missing", "lacks kubelet")]);
    let plan = site.write("b/files/v1.36.4/amd64/kubelet", "x").plan(BUNDLE);
    plan.expect(1, &[("bundle-other-version", "has 1.36.4 of kubelet; the inventory asks for 1.35.2")]);
    let plan = site.write("b/files/v1.35.2/arm64/kubelet", "x").plan(BUNDLE);
    plan.expect(1, &[("bundle-other-architecture", "for arm64, and not for amd64")]);
    site.write("b/more.tar.gz", gzip(&tar(&[("kubelet", b"kubelet 1.35.2 amd64\n".to_vec())])));
    site.plan(BUNDLE).expect(0, &[]);
}

#[test]
fn an_image_must_be_there_with_its_tag_architecture_and_blobs() {
    let (site, name) = (whole(), "registry.k8s.io/pause:3.10");
    let sound = tar(&saved(name, "amd64"));
    for (archive, cause, words) in [
        (tar(&saved("registry.k8s.io/pause:3.9", "amd64")), "bundle-other-version", "has 3.9 of"),
        (tar(&saved(name, "arm64")), "bundle-other-architecture", "for arm64"),
        (tar(&oci(name, &["arm64"])), "bundle-other-architecture", "for arm64"),
        (tar(&oci(name, &["amd64"])[1..]), "bundle-blob-missing", "lacks 1 blob"),
        (sound[..sound.len() / 2].to_vec(), "bundle-torn", "pause.tar is torn"),
    ] {
        site.write(PAUSE, archive).plan(BUNDLE).expect(1, &[(cause, words)]);
    }
    let mut damaged = saved(name, "amd64");
    damaged[0].1[2000] ^= 1;
    site.write(PAUSE, tar(&damaged)).plan(BUNDLE).expect(0, &[]);
    site.plan("--bundle b --hash-layers").expect(1, &[("bundle-blob-damaged", "pause.tar")]);
    site.remove(PAUSE).plan(BUNDLE).expect(1, &[("bundle-item-missing", "hub.site:5000/k8s/pause:3.10")]);
}

#[test]
fn a_part_of_a_bundle_says_what_was_not_compared() {
    let site = whole();
    site.plan("--bundle b/files").expect(0, &[("bundle-uncompared", "no image archive")]);
    site.plan("--bundle b/images --bundle b/layout").expect(0, &[("bundle-uncompared", "none of the files")]);
    assert_eq!(site.run("plan -i hosts.ini --bundle absent").0, 2);
}

#[test]
fn the_images_that_the_user_lists_are_listed_and_looked_for() {
    let (site, own) = (whole(), "-e gapcheck_images=own.txt");
    let list = format!("plan -i hosts.ini --installer-dir tree --list images {own}");
    let (code, _, notes) = site.run(&list);
    assert!(code == 2 && notes.contains("cannot read own.txt"), "{notes}");
    let (_, out, _) = site.write("own.txt", "team/app:1\nhub.site:5000/k8s/pause:3.10\n").run(&list);
    assert!(out.lines().count() == 6 && out.contains("team/app:1\n"), "{out}");
    site.plan(&format!("{BUNDLE} {own}")).expect(1, &[("bundle-item-missing", "app")]);
    site.write("b/images/own.tar", tar(&saved("team/app:1", "amd64"))).plan(&format!("{BUNDLE} {own}")).expect(0, &[]);
}
