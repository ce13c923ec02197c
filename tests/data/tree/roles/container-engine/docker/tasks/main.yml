- include_vars: "{{ item }}"
  with_first_found:
    - files: ["{{ ansible_distribution | lower }}.yml", "{{ ansible_os_family | lower }}.yml"]

- template: {src: docker.repo.j2, dest: /etc/yum.repos.d/docker-ce.repo}
  when: ansible_os_family == 'RedHat'

- when: ansible_os_family == 'Debian'
  block:
    - apt_key: url={{ docker_debian_repo_gpgkey }}
    - apt_repository:
        repo: deb {{ docker_debian_repo_base_url }} {{ docker_suite | default(ansible_distribution_release) }} main

- name: Install Docker
  package: {name: "{{ docker_packages[docker_version | string] }}"}
  module_defaults:
    dnf: {enablerepo: docker-ce}
