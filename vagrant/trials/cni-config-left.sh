# An earlier cluster's Cilium left its network configuration
# shellcheck shell=sh

mkdir -p /etc/cni/net.d
echo '{"cniVersion": "0.3.1", "name": "cilium", "plugins": [{"type": "cilium-cni"}]}' \
    >/etc/cni/net.d/05-cilium.conflist
