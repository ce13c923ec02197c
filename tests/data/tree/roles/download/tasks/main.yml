- get_url: {url: "{{ item.value.url }}", dest: "{{ item.value.dest }}"}
  with_dict: "{{ downloads }}"
  when: item.value.enabled and item.value.url is defined
