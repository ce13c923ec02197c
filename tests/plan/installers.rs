//! The offline supply of k3s, RKE2, KubeKey, sealos and k0s, and what they refuse in their settings.

use crate::samples::{gzip, oci, saved, tar, zstd};
use crate::site::{Site, program};

const K3S: &str = "[server]\ns1\n[agent]\na1\n[k3s_cluster:children]\nserver\nagent\n";
const RKE2: &str = "[rke2_servers]\ns1\ns2\ns3\n[rke2_agents]\na1\n";
const LABLABS: &str = "[masters]\ns1\n[workers]\na1\n[k8s_cluster:children]\nmasters\nworkers\n";
const KUBEKEY: &str = include_str!("../../inventory/kubekey/config-sample.yaml");

fn site(hosts: &str, variables: &str) -> Site {
    let site = Site::new(variables);
    site.write("hosts.ini", hosts);
    site
}

fn archive(images: &[&str]) -> Vec<u8> {
    let each = images.iter().enumerate().map(|(n, name)| (format!("{n}.tar"), tar(&saved(name, "amd64"))));
    zstd(&tar(&Vec::from_iter(each)))
}

fn k3s(variables: &str) -> Site {
    let site = site(K3S, &format!("k3s_version: v1.31.12+k3s1\napi_endpoint: s1\nairgap_dir: air\n{variables}"));
    site.write("air/k3s-install.sh", "#!/bin/sh\n").write("air/k3s", program("amd64", "1.31.12"));
    site.write("air/images.tar.zst", archive(&["rancher/mirrored-pause:3.6", "rancher/mirrored-coredns-coredns:1.12"]));
    site
}

fn rke2(config: &str) -> Site {
    let variables = "rke2_install_version: v1.33.1+rke2r1\nrke2_install_local_tarball_path: rke2.tar.gz\n\
                     rke2_images_local_tarball_path: [core.tar.zst, net.tar.zst]\ncluster_rke2_config: ";
    let site = site(RKE2, &format!("{variables}{config}"));
    site.write("rke2.tar.gz", gzip(&tar(&[("bin/rke2", program("amd64", "1.33.1"))])));
    site.write("core.tar.zst", archive(&["rancher/rke2-runtime:v1.33.1-rke2r1"]));
    site.write("net.tar.zst", archive(&["rancher/hardened-calico:v3.30.0"]));
    site
}

#[test]
fn k3s_needs_its_script_program_and_images_in_airgap_dir() {
    let plan = k3s("").plan_with("");
    assert!(plan.expect(0, &[]).of("a1", "files")[2].ends_with("v1.31.12%2Bk3s1/k3s-airgap-images-amd64.tar.zst"));
    k3s("").remove("air/k3s-install.sh").plan_with("").expect(0, &[("bundle-item-missing", "k3s-install.sh")]);
    k3s("").remove("air/k3s").plan_with("").expect(0, &[("bundle-item-missing", "k3s-amd64")]);
    k3s("")
        .write("air/k3s", program("arm64", "1.31.12"))
        .plan_with("")
        .expect(0, &[("bundle-other-architecture", "k3s")]);
    k3s("").write("air/images.tar.zst", &archive(&["a:1"])[..40]).plan_with("").expect(0, &[("bundle-torn", "images")]);
}

#[test]
fn k3s_settings_come_from_flags_and_from_yaml() {
    for (variables, words) in [
        ("extra_agent_args: --node-label a=b --flannel-backend=none", "--flannel-backend, which only a server knows"),
        ("extra_server_args: --flannel-backend 'ipsec' --disable traefik", "no flannel-backend ipsec"),
        (
            "extra_server_args: '--node-ip={{ ansible_eth0.ipv4.address }} --flannel-backend=udp'",
            "no flannel-backend udp",
        ),
        ("api_port: 7443", "api_port does not move the server"),
        ("server_config_yaml: 'data-dir: /srv/k3s'", "read from /srv/k3s/agent/images"),
        ("use_external_database: true", "no datastore-endpoint"),
    ] {
        k3s(variables).plan_with("").expect(0, &[("assert-false", words)]);
    }
    k3s("api_port: 7443\nextra_server_args: --https-listen-port 7443 --cluster-init").plan_with("").expect(0, &[]);
    let roles = |variables| k3s(variables).plan_with("").json["hosts"]["s1"]["roles"].to_string();
    assert!(!roles("").contains("etcd") && roles("extra_server_args: --cluster-init").contains("etcd"));
}

#[test]
fn rke2_needs_the_archive_of_each_network_plugin_and_of_its_own_release() {
    rke2("{}").plan_with("").expect(0, &[]);
    let site = rke2("{cni: [multus, cilium]}");
    site.plan_with("")
        .expect(0, &[("bundle-item-missing", "rke2-images-cilium"), ("bundle-item-missing", "images-multus")]);
    assert!(site.plan_with("").of("a1", "files")[4].ends_with("/rke2-images-cilium.linux-amd64.tar.zst"));
    site.write("net.tar.zst", archive(&["rancher/mirrored-cilium-cilium:v1.17.3", "rancher/hardened-multus-cni:v4.2"]));
    site.plan_with("").expect(0, &[]);
    site.write("core.tar.zst", archive(&["rancher/rke2-runtime:v1.32.5-rke2r1"]));
    site.plan_with("").expect(0, &[("bundle-other-version", "1.32.5")]);
}

#[test]
fn rke2_refuses_some_settings() {
    for (config, words) in [
        ("{cni: multus}", "refuses cni: multus"),
        ("{cni: [canal, multus]}", "refuses cni: canal, multus"),
        ("{profile: cis-1.23}", "refuses profile: cis-1.23"),
        ("{system-default-registry: hub.site/rke2}", "older ones no path"),
        ("{cluster-cidr: '10.42.0.0/16,fd00:42::/56', service-cidr: 10.43.0.0/16}", "the same families"),
    ] {
        assert!(rke2(config).plan_with("").json["findings"].to_string().contains(words), "{config}");
    }
    let site = rke2("{}");
    site.write("host_vars/s2.yml", "host_rke2_config: {cluster-cidr: 10.52.0.0/16, node-name: two}");
    site.plan_with("").expect(0, &[("assert-false", "cluster-cidr is not as on the first server")]);
}

#[test]
fn the_lablabs_role_holds_its_files_against_their_list_of_sums() {
    let site = site(LABLABS, "rke2_version: v1.33.1+rke2r1\nrke2_airgap_mode: true\nrke2_airgap_implementation: copy");
    let files = [
        ("rke2.linux-amd64.tar.gz", gzip(&tar(&[("bin/rke2", program("amd64", "1.33.1"))]))),
        ("rke2-images.linux-amd64.tar.zst", archive(&["rancher/rke2-runtime:v1.33.1-rke2r1"])),
    ];
    let sums = files.iter().map(|(name, bytes)| format!("{}  {name}\n", hex::encode(openssl::sha::sha256(bytes))));
    site.write("local_artifacts/sha256sum-amd64.txt", sums.collect::<String>()).write("local_artifacts/rke2.sh", "#!");
    for (name, bytes) in files {
        site.write(&format!("local_artifacts/{name}"), bytes);
    }
    site.plan_with("").expect(0, &[]);
    site.write("local_artifacts/rke2.linux-amd64.tar.gz", gzip(&tar(&[("bin/rke2", program("amd64", "1.32.0"))])));
    site.plan_with("").expect(0, &[("bundle-checksum-differs", "rke2.linux-amd64.tar.gz")]);
}

/// With the paths that `kk artifact export` gives, but without those that have `lacking` in them.
fn artifact(site: &Site, version: &str, lacking: &str) {
    let programs = ["kubeadm", "kubelet", "kubectl"].map(|name| format!("kube/v{version}/amd64/{name}"));
    let mut members = Vec::from(programs.map(|name| (name, program("amd64", version))));
    let components = "helm/v3.14.3/amd64/helm cni/v1.2.0/amd64/cni-plugins-linux-amd64-v1.2.0.tgz \
        cni/v3.27.4/amd64/calicoctl crictl/v1.29.0/amd64/crictl-v1.29.0-linux-amd64.tar.gz runc/v1.1.12/amd64/runc.amd64 \
        containerd/1.7.13/amd64/containerd-1.7.13-linux-amd64.tar.gz etcd/v3.5.13/amd64/etcd-v3.5.13-linux-amd64.tar.gz";
    members.extend(components.split_whitespace().map(|name| (name.to_owned(), gzip(&tar(&[("a", vec![1])])))));
    let images = "kubesphere/kube-apiserver:V kubesphere/kube-controller-manager:V kubesphere/kube-scheduler:V \
        kubesphere/kube-proxy:V kubesphere/pause:3.9 coredns/coredns:1.9.3 kubesphere/k8s-dns-node-cache:1.22.20 \
        calico/cni:v3.27.4 calico/node:v3.27.4 calico/kube-controllers:v3.27.4 calico/pod2daemon-flexvol:v3.27.4";
    for image in images.split_whitespace().filter(|image| !image.contains(lacking)) {
        let name = format!("docker.io/{}-amd64", image.replace('V', &format!("v{version}")));
        let layout = oci(&name, &["amd64"]).into_iter();
        members.extend(layout.map(|(file, bytes)| (format!("images/{}/{file}", image.replace(':', "-")), bytes)));
    }
    members.push(("repository/amd64/ubuntu/22.04/ubuntu-22.04-amd64.iso".into(), vec![0]));
    members.retain(|(name, _)| !name.contains(lacking));
    site.write("a.tar.gz", gzip(&tar(&members)));
}

#[test]
fn kubekeys_artifact_must_hold_this_version_and_its_images() {
    let site = Site::new("");
    let plan = |version, lacking| {
        artifact(site.write("c.yaml", KUBEKEY), version, lacking);
        site.plan_of("c.yaml", "--bundle a.tar.gz --os ubuntu:22.04")
    };
    plan("1.28.15", "nothing").expect(0, &[]);
    plan("1.28.15", "containerd").expect(1, &[("bundle-item-missing", "containerd")]);
    plan("1.28.15", "coredns").expect(1, &[("bundle-item-missing", "coredns")]);
    plan("1.28.8", "nothing").expect(1, &[("bundle-other-version", "1.28.8"), ("bundle-other-version", "1.28.8")]);
}

#[test]
fn kubekey_names_its_images_under_the_private_registry() {
    let site = Site::new("");
    let images = |instead: &str| {
        let plan =
            site.write("c.yaml", KUBEKEY.replace("namespaceOverride: kubesphereio", instead)).plan_of("c.yaml", "");
        plan.of("node2", "images").join(" ")
    };
    assert!(images("namespaceOverride: own").contains("192.0.2.30:5000/own/coredns:1.9.3"));
    assert!(images("").contains("192.0.2.30:5000/coredns/coredns:1.9.3"));
    let rewritten = images("namespaceRewrite: {policy: changePrefix, src: [kubesphere], dest: lib}");
    assert!(rewritten.contains(":5000/lib/pause:3.9") && rewritten.contains(":5000/lib/calico/cni:"), "{rewritten}");
}

#[test]
fn sealos_and_k0sctl_need_what_their_files_name() {
    let site = Site::new("");
    site.write("Clusterfile", include_str!("../../inventory/sealos/Clusterfile"));
    site.write("b/a.tar.zst", archive(&["labring/kubernetes:v1.29.9", "labring/helm:v3.9.4"]));
    site.plan_of("Clusterfile", "--bundle b").expect(1, &[("bundle-item-missing", "labring/cilium")]);
    let ranges = "\n---\nkind: ClusterConfiguration\nNetworking: {ServiceSubnet: 10.96.0.0/12}\n";
    site.write("wide", include_str!("../../inventory/sealos/Clusterfile").to_owned() + ranges);
    assert!(site.plan_of("wide", "").json["findings"].to_string().contains("virtual address, 10.103.97.2"));

    site.write("k0sctl.yaml", include_str!("../../inventory/k0s/k0sctl.yaml")).write("k0s", program("amd64", "1.33.3"));
    site.plan_of("k0sctl.yaml", "").expect(0, &[("bundle-item-missing", "k0s-airgap-bundle")]);
    site.write("k0s-airgap-bundle-v1.33.3+k0s.0-amd64", tar(&oci("quay.io/k0sproject/kube-proxy:v1.33.3", &["amd64"])));
    site.plan_of("k0sctl.yaml", "").expect(0, &[]);
}

#[test]
fn init_is_recommended_only_where_its_groups_give_the_roles() {
    let site = site("a\nb\n", "");
    for (profile, suits) in [("kubernetes", true), ("kubespray", true), ("k3s", false), ("rke2", false)] {
        let (_, _, notes) = site.run(&format!("check -i hosts.ini --only inventory --profile {profile}"));
        assert_eq!(notes.contains("gapcheck init"), suits, "{profile}: {notes}");
    }
}
