//! The list of system packages.

use crate::site::Site;

#[test]
fn packages_follow_the_system_and_the_inventory() {
    let packages = |variables, system| Site::new(variables).plan(system).expect(0, &[]).of("w1", "packages").join(" ");
    assert_eq!(packages("", "--os rocky:9.4"), "socat conntrack-tools ipvsadm");
    assert_eq!(packages("kube_proxy_mode: iptables", "--os debian:12"), "socat");
    assert_eq!(packages("", ""), "");
    assert_eq!(packages("gapcheck_packages: [own]", "--os rocky:9.4"), "own");
    let docker = "container_manager: docker\ndocker_version: '27.5'";
    assert!(packages(docker, "--os rocky:9.4").ends_with(" docker-ce-27.5.1"));
    assert!(packages(docker, "--os ubuntu:22.04").ends_with(" docker-ce=27.5.1"));
}

#[test]
fn a_version_that_the_trees_table_lacks_stops_its_task() {
    let plan = Site::new("container_manager: docker\ndocker_version: '19.03'").plan("--os rocky:9.4");
    plan.expect(1, &[("package-task-fails", "roles/container-engine/docker/tasks/main.yml:14")]);
}

#[test]
fn a_task_that_may_fail_or_rests_on_a_result_asks_for_nothing_and_an_unread_one_is_named() {
    let site = Site::new("");
    let tasks = "
- {command: look, register: seen}
- {package: name=perhaps, when: seen.rc == 0}
- {package: name=optional, ignore_errors: true}
- {yum: 'name={{ item }} state=latest', with_items: [a, [b, c]]}
- {apt: name=other-family}
- {package: name=unread, when: 1 | own_filter}";
    let plan = site.write("tree/roles/system_packages/tasks/main.yml", tasks).plan("--os rocky:9.4");
    assert_eq!(plan.expect(0, &[("package-task-unread", "main.yml:7")]).of("w1", "packages"), ["a", "b", "c"]);
}

#[test]
fn without_a_tree_the_profile_pins_choerodons_packages() {
    let site = Site::new("kube_version: 1.20.1");
    site.write("hosts.ini", "[kube-master]\nm1\n[kube-worker]\nm1\n[etcd]\nm1\n");
    let list = |system| site.run(&format!("plan -i hosts.ini --profile choerodon --list packages {system}"));
    assert!(list("--os centos:7.9").1.contains("\nkubelet-1.20.1\n"));
    assert!(list("--os ubuntu:20.04").1.contains("\nkubelet=1.20.1-00\n"));
    assert_eq!((list("").0, list("--os rokcy:9").0), (2, 2));
}
