- name: Refuse an unknown proxy mode
  assert:
    that: kube_proxy_mode in ['iptables', 'ipvs']
    msg: "{{ kube_proxy_mode }} is no proxy mode"
  when: not ignore_assert_errors | default(false)

- name: Refuse a retired variable
  fail: {msg: old_switch has been removed}
  when: old_switch is defined
  run_once: true
