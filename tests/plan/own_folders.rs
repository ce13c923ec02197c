//! The installers that carry their programs and packages in their own folders.

use crate::samples::{saved, tar};
use crate::site::{Site, program};

const PROGRAMS: &str = "cfssl cfssljson etcd etcdctl kube-apiserver kube-controller-manager kube-scheduler kubelet \
    kube-proxy kubectl cni-bin/host-local cni-bin/loopback containerd-bin/containerd \
    containerd-bin/containerd-shim-runc-v2 containerd-bin/runc crictl";
const EASZ: &str = "--installer-dir easz";

fn kubeasz() -> Site {
    let site = Site::new("K8S_VER: 1.31.2\nCLUSTER_NETWORK: flannel\nflannel_ver: v0.26.0");
    site.write("hosts.ini", "[etcd]\n192.0.2.1\n[kube_master]\n192.0.2.1\n[kube_node]\n192.0.2.2\n");
    site.write("easz/ezctl", "").write("easz/down/flannel.tar", tar(&saved("flannel/flannel:v0.26.0", "amd64")));
    for name in PROGRAMS.split_whitespace() {
        site.write(&format!("easz/bin/{name}"), program("amd64", "1.31.2"));
    }
    site
}

#[test]
#[cfg(target_arch = "x86_64")]
fn kubeasz_needs_its_programs_in_one_architecture_and_version() {
    kubeasz().plan_with(EASZ).expect(0, &[]);
    kubeasz().remove("easz/bin/etcd").plan_with(EASZ).expect(1, &[("bundle-item-missing", "bin/etcd")]);
    let with_kubelet = |bytes| kubeasz().write("easz/bin/kubelet", bytes).plan_with(EASZ);
    with_kubelet(program("arm64", "1.31.2")).expect(1, &[("bundle-other-architecture", "bin/kubelet for arm64")]);
    with_kubelet(program("amd64", "1.32.0")).expect(1, &[("bundle-versions-mixed", "1.32.0")]);
    let plan = kubeasz().plan_with(&format!("{EASZ} -e flannel_ver=v0.27.0"));
    plan.expect(1, &[("bundle-other-version", "has 0.26.0 of")]);
}

#[test]
fn kubesphere_needs_the_disc_of_the_exact_release() {
    let site = Site::new("");
    site.write("hosts.ini", "[kube-master]\nm1\n[etcd]\nm1\n[kube-node]\nw1\n");
    site.write("ks/Repos/centos-7.5-amd64.iso", "x");
    for name in ["k8s_images", "ks_minimal_images"] {
        site.write(&format!("ks/Repos/images-v2.1.1/{name}.tar"), tar(&saved("app:1", "amd64")));
    }
    site.plan_with("--installer-dir ks --os centos:7.5").expect(0, &[]);
    site.plan_with("--installer-dir ks --os centos:7.6").expect(1, &[("bundle-item-missing", "centos-7.5-amd64.iso")]);
}
