# A drop-in of an earlier kubelet passes flags that are gone
# shellcheck shell=sh

mkdir -p /etc/systemd/system/kubelet.service.d
printf '%s\n' '[Service]' 'ExecStart=' 'ExecStart=/usr/local/bin/kubelet --network-plugin=cni' \
    >/etc/systemd/system/kubelet.service.d/10-kubeadm.conf
