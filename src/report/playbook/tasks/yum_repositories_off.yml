# A section's name may be indented or follow a byte order mark, the section may be repeated, and its last value counts.
- name: Disable dead yum repositories
  ansible.builtin.replace:
    path: "{{ item.file }}"
    regexp: '^([^\w#;\[\n]*\[{{ item.id | regex_escape }}\].*\n(?:(?![ \t]*\[).*\n)*)enabled[ \t]*[=:][^\r\n]*'
    replace: '\1enabled=0'
    backup: true
  loop: "{{ repair.yum_repositories_off | default([]) }}"

- name: Disable those of them that have no "enabled" line
  ansible.builtin.replace:
    path: "{{ item.file }}"
    regexp: '^([^\w#;\[\n]*\[{{ item.id | regex_escape }}\].*)$(?!(?:\n(?![ \t]*\[).*)*\nenabled[ \t]*[=:])'
    replace: '\1\nenabled=0'
    backup: true
  loop: "{{ repair.yum_repositories_off | default([]) }}"
