local_release_dir: /tmp/releases
download_run_once: false
download_localhost: false
download_delegate: "{{ 'localhost' if download_localhost else groups['kube_control_plane'][0] }}"
image_arch: "{{ 'arm64' if ansible_architecture == 'aarch64' else 'amd64' }}"
image_pull_command: nerdctl pull

dl_k8s_io_url: https://dl.k8s.io
kube_image_repo: registry.k8s.io
kubeadm_download_url: "{{ dl_k8s_io_url }}/release/v{{ kube_version }}/bin/linux/{{ image_arch }}/kubeadm"
kubelet_download_url: "{{ dl_k8s_io_url }}/release/v{{ kube_version }}/bin/linux/{{ image_arch }}/kubelet"
kubectl_download_url: "{{ dl_k8s_io_url }}/release/v{{ kube_version }}/bin/linux/{{ image_arch }}/kubectl"
helm_download_url: https://get.helm.sh/helm-v3.18.0-linux-{{ image_arch }}.tar.gz

downloads:
  kubeadm:
    enabled: true
    url: "{{ kubeadm_download_url }}"
    dest: "{{ local_release_dir }}/kubeadm-{{ kube_version }}"
    checksum: "{{ kubeadm_checksums[image_arch][kube_version] }}"
    groups: [k8s_cluster]
  kubelet:
    enabled: true
    url: "{{ kubelet_download_url }}"
    dest: "{{ local_release_dir }}/kubelet-{{ kube_version }}"
    checksum: "{{ kubelet_checksums[image_arch][kube_version] }}"
    groups: [k8s_cluster]
  kubectl:
    enabled: true
    url: "{{ kubectl_download_url }}"
    dest: "{{ local_release_dir }}/kubectl-{{ kube_version }}"
    checksum: "{{ kubectl_checksums[image_arch][kube_version] }}"
    groups: [kube_control_plane]
  helm:
    enabled: "{{ helm_enabled }}"
    url: "{{ helm_download_url }}"
    groups: [kube_control_plane]
  pause:
    enabled: true
    container: true
    repo: "{{ kube_image_repo }}/pause"
    tag: "{{ pause_versions[kube_major_version] }}"
    groups: [k8s_cluster]
