- hosts: all
  vars: {minimal_ansible_version: 2.11.0, maximal_ansible_version: 9.0.0}
  tasks:
    - group_by: {key: k8s_cluster}
      when: "'kube_node' in group_names or 'kube_control_plane' in group_names"

- hosts: all
  roles: [kubespray_defaults, validate_inventory]

- hosts: k8s_cluster:etcd
  roles:
    - kubespray_defaults
    - system_packages
    - kubernetes/preinstall
    - {role: container-engine/docker, when: container_manager == 'docker'}
    - download

- hosts: kube_control_plane
  tasks:
    - command: kubeadm init
