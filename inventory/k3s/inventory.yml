# gapcheck check -i inventory/k3s/inventory.yml
# The layout of k3s-io/k3s-ansible.
k3s_cluster:
  children:
    server:
      hosts:
        192.0.2.11:
    agent:
      hosts:
        192.0.2.[21:22]:
  vars:
    ansible_user: deploy
    k3s_version: v1.31.12+k3s1
    api_endpoint: 192.0.2.11
    airgap_dir: airgap
