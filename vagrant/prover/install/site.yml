# A plain kubeadm install. It does only what every installer does, and repairs nothing else.
# Modules are slow under emulation, so one shows that they run, and scripts do the rest.
- name: Install Kubernetes
  hosts: kube_node
  become: true
  any_errors_fatal: true
  gather_facts: false
  tasks:
    - name: Run a module
      ansible.builtin.ping:

    - name: Install packages, programs and the pod network
      ansible.builtin.script:
        executable: /bin/sh
        cmd: >-
          node.sh {{ ip }} {{ kube_pods_subnet }} {{ groups.kube_node | length }}
          {{ lookup('template', 'kubeadm.yaml.j2') | b64encode }} {{ gapcheck_packages | join(' ') }}

    - name: Start the control plane
      ansible.builtin.script: {executable: /bin/sh, cmd: init.sh}
      when: inventory_hostname in groups.kube_control_plane

    - name: Join
      ansible.builtin.raw: /usr/local/bin/kubeadm join --config /etc/kubernetes/kubeadm.yaml
      when: inventory_hostname not in groups.kube_control_plane
