use serde_json::json;

use super::super::sample;
use super::CHECK;
use crate::checks::testing::{expect, judge};
use crate::facts::Readings;
use crate::facts::runtime::{CONFIG_TOML, DAEMON_JSON, Kind};
use crate::model::Status::{Fail, Pass, Warn};
use crate::model::{Id, Status};

#[track_caller]
fn docker(version: &str, readings: Readings, status: Status, words: &str) {
    expect(judge(&CHECK, json!({"runtime": "docker", "docker_version": version}), readings), status, words);
}

fn kernel(release: &str) -> Readings {
    sample().with_file("/proc/sys/kernel/osrelease", release)
}

#[test]
fn a_fresh_choice_goes_by_version_and_kernel() {
    docker("latest", sample(), Pass, "Docker will choose overlay2");
    docker("29.1", sample(), Pass, "snapshotter is overlayfs");
    docker("18.09", kernel("3.10.0-514.el7.x86_64"), Pass, "Docker 18.09 will choose overlay2");
    docker("17.03", kernel("3.10.0-514.el7.x86_64"), Warn, "will choose overlay,");
    docker("18.09", kernel("3.10.0-327.el7.x86_64"), Fail, "devicemapper on loop files");
    docker(
        "24.0",
        sample().with("storage-modules", 0, ""),
        Fail,
        "no overlay module, so Docker 24.0 will fall back to vfs",
    );
    docker(
        "20.1",
        sample().with_place("/var/lib/docker", "btrfs /dev/b rw", 60),
        Pass,
        "Docker 20.10 will choose btrfs",
    );
}

#[test]
fn earlier_data_goes_by_version() {
    let earlier = |drivers| sample().with("driver-data:/var/lib/docker", 0, drivers);
    docker("20.10", earlier("devicemapper\n"), Fail, "loop files");
    docker("23.0", earlier("devicemapper\n"), Fail, "refuses to start");
    docker("25.0", earlier("devicemapper\n"), Warn, "no longer sees");
    docker("latest", earlier("devicemapper\n"), Warn, "before version 25");
    docker("20.10", earlier("overlay2\ndevicemapper\n"), Fail, "overlay2 and devicemapper");
    docker("25.0", earlier("overlay2\ndevicemapper\n"), Pass, "overlay2");
    docker("29.0", earlier("overlay2\n"), Pass, "use overlay2");
}

#[test]
fn configured_drivers_and_options() {
    let config = |driver: &str, option: &[&str]| {
        sample().with_file(DAEMON_JSON, &json!({"storage-driver": driver, "storage-opts": option}).to_string())
    };
    docker("19.03", config("devicemapper", &["dm.thinpooldev=/dev/pool"]), Pass, "devicemapper");
    docker("25.0", config("devicemapper", &["dm.thinpooldev=/dev/pool"]), Fail, "removed in Docker 25");
    docker("23.0", config("overlay2", &["overlay2.override_kernel_check=true"]), Pass, "overlay2");
    docker("24.0", config("overlay2", &["overlay2.override_kernel_check=true"]), Fail, "removed in Docker 24");
    docker("24.0", config("btrfs", &[]), Fail, "is on ext4");
    docker("24.0", config("overlayfs", &[]), Fail, "does not exist");
    docker("29.0", config("overlayfs", &[]), Pass, "overlayfs");
}

#[test]
fn a_driver_is_found_in_sysconfig_and_in_the_inventory() {
    let unit = "EnvironmentFile=-/etc/sysconfig/docker-storage\nExecStart=/usr/bin/dockerd $DOCKER_STORAGE_OPTIONS";
    let readings = sample()
        .with_runtime(Kind::Docker, "1.13.1")
        .with_runtime_unit(Kind::Docker, unit)
        .with_file("/etc/sysconfig/docker-storage", "DOCKER_STORAGE_OPTIONS=\"--storage-driver devicemapper \"\n");
    docker("", readings, Fail, "loop files");
    let settings = json!({"runtime": "docker", "docker_storage_options": "-s vfs"});
    expect(judge(&CHECK, settings, sample()), Fail, "docker_storage_options");
}

#[test]
fn an_unfit_file_system_is_left_to_its_own_check() {
    let readings = sample().with_place("/var/lib/docker", "nfs4 nas:/d rw", 60);
    let verdict = judge(&CHECK, json!({"runtime": "docker", "docker_version": "24.0"}), readings);
    let verdict = expect(verdict, Fail, "overlayfs cannot use the file system");
    assert_eq!(verdict.findings[0].explained_by, [Id::DockerFilesystem]);
    assert!(verdict.message.contains("vfs"));
}

/// The status rows are written from Docker's documentation.
#[test]
fn a_running_devicemapper_is_judged_by_its_pool() {
    let running = |status| {
        let info = json!({"Driver": "devicemapper", "CgroupDriver": "systemd", "DriverStatus": status});
        let readings = sample().with_runtime(Kind::Docker, "19.03.15").with_running_runtime(Kind::Docker, &[]);
        readings.with("docker-info", 0, &info.to_string())
    };
    docker("", running(json!([["Data loop file", "/var/lib/docker/devicemapper/data"]])), Fail, "loop files");
    docker("", running(json!([["Data Space Used", "950.1MB"], ["Data Space Total", "1 GB"]])), Fail, "90 %");
    docker("", running(json!([["Data Space Used", "95.1MB"], ["Data Space Total", "1 GB"]])), Pass, "devicemapper");
}

#[test]
fn snapshotters() {
    for (name, more, status, words) in [
        ("overlayfs", "", Pass, "overlayfs"),
        ("native", "", Fail, "copies"),
        ("overlay2", "", Fail, "does not exist"),
        ("zfs", "", Fail, "is on ext4"),
        ("devmapper", "", Fail, "thin pool"),
        ("stargz", "[proxy_plugins.stargz]", Pass, "plugin"),
    ] {
        let text =
            format!("version = 2\n[plugins.'io.containerd.grpc.v1.cri'.containerd]\nsnapshotter = '{name}'\n{more}");
        expect(judge(&CHECK, json!({}), sample().with_file(CONFIG_TOML, &text)), status, words);
    }
}
