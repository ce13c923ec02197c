# gapcheck check -i inventory/rke2/hosts.yml
# The layout of rancherfederal/rke2-ansible.
rke2_cluster:
  children:
    rke2_servers:
      hosts:
        192.0.2.[11:13]:
    rke2_agents:
      hosts:
        192.0.2.21:
  vars:
    ansible_user: deploy
    rke2_install_version: v1.33.1+rke2r1
    rke2_kubernetes_api_server_host: 192.0.2.10
    rke2_install_local_tarball_path: files/rke2.linux-amd64.tar.gz
    rke2_images_local_tarball_path:
      - files/rke2-images.linux-amd64.tar.zst
    cluster_rke2_config:
      profile: cis
