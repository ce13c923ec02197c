- name: Set or remove dnf's proxy
  ini_file:
    path: /etc/dnf/dnf.conf
    section: main
    option: proxy
    value: "{{ http_proxy | default(omit) }}"
    state: "{{ 'present' if http_proxy is defined else 'absent' }}"
  when: ansible_os_family == 'RedHat' and not skip_http_proxy_on_os_packages | default(false)

- name: Install the packages
  package:
    name: "{{ pkgs | dict2items | rejectattr('value', 'contains', false) | map(attribute='key') | list }}"
