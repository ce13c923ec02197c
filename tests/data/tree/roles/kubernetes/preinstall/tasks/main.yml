- name: Refuse an unknown system
  assert:
    that: ansible_distribution in supported_systems
    msg: "{{ ansible_distribution }} is not among the known systems"
