#!/bin/sh
# kubeadm init, with what this old etcd and CoreDNS and the slow processor call for.
set -eu

mkdir -p /etc/kubernetes/patches
for pod in etcd kube-apiserver kube-controller-manager kube-scheduler; do
    # etcd 3.4 lacks the probes' paths, and an emulated program may miss their deadlines.
    cat >"/etc/kubernetes/patches/$pod.yaml" <<END
spec:
  containers:
    - {name: $pod, livenessProbe: null, readinessProbe: null, startupProbe: null}
END
done
cat >/etc/kubernetes/patches/corednsdeployment.yaml <<'END'
spec:
  replicas: 1
  template:
    spec:
      containers:
        # This CoreDNS does not know all of kubeadm's Corefile, so its image has the rest.
        - {name: coredns, args: [-conf, /Corefile], livenessProbe: null, readinessProbe: null}
END
GOGC=400 GOMAXPROCS=1 /usr/local/bin/kubeadm init --config /etc/kubernetes/kubeadm.yaml
