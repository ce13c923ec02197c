#!/bin/sh
# Usage: node.sh ADDRESS POD-RANGE NODES KUBEADM-CONFIG-IN-BASE64 PACKAGE... All that comes before kubeadm.
set -eu
address=$1 pods=$2 nodes=$3 config=$4
shift 4

export DEBIAN_FRONTEND=noninteractive
apt-get update -qq --error-on=any
apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=20 "$@"
mkdir -p /usr/local/bin /opt/cni/bin /etc/cni/net.d /etc/kubernetes /etc/modules-load.d
echo "$config" | base64 -d >/etc/kubernetes/kubeadm.yaml
for program in kubeadm kubelet; do
    busybox wget -q -Y off -O "/usr/local/bin/$program" "http://10.0.2.100/files/$program"
    chmod 755 "/usr/local/bin/$program"
done
for plugin in bridge host-local loopback; do install -m 755 "/usr/lib/cni/$plugin" /opt/cni/bin; done

printf '%s\n' overlay br_netfilter >/etc/modules-load.d/kubernetes.conf
modprobe overlay
modprobe br_netfilter
printf '%s = 1\n' net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables >/etc/sysctl.d/99-kubernetes.conf
sysctl -qp /etc/sysctl.d/99-kubernetes.conf

# The pod network is Flannel's host-gw made by hand: a bridge, a /24 for each node, and routes between them.
subnet_of() {
    echo "$pods $1" | awk -F '[./ ]' '{ print $1 "." $2 "." ($3 + $9 - 15) ".0/24" }'
}
cat >/etc/cni/net.d/10-bridge.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
  "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "$(subnet_of "$address")"}}]}
END
for peer in 10.0.2.15 10.0.2.16; do
    [ "$nodes" = 1 ] || [ "$peer" = "$address" ] || ip route replace "$(subnet_of "$peer")" via "$peer"
done
iptables -A FORWARD -s "$pods" -j ACCEPT
iptables -A FORWARD -d "$pods" -j ACCEPT

# As kubespray does, it writes one unit and leaves any drop-ins.
cat >/etc/systemd/system/kubelet.service <<'END'
[Unit]
After=containerd.service

[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=/usr/local/bin/kubelet --config /var/lib/kubelet/config.yaml --kubeconfig /etc/kubernetes/kubelet.conf \
    --bootstrap-kubeconfig /etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
END
systemctl enable kubelet containerd
systemctl restart containerd
