# Each t_* variable is rendered for the host m1.example.test; templates.ansible.json has Ansible's results.
all:
  children:
    masters:
      hosts:
        m1.example.test: {ip: 192.0.2.1, ansible_host: 198.51.100.1}
        m2: {ip: "{{ subnet }}.2"}
    workers:
      hosts:
        w1:
    empty:
  vars:
    subnet: 192.0.2
    port: 6443
    ratio: 1.5
    flag: yes
    nothing:
    names: [b, a, "{{ subnet }}"]
    balancer: {address: "{{ subnet }}.9", port: "{{ port }}"}
    partly: {good: 1, bad: "{{ absent }}"}
    nested: {a: {b: 1, c: 2}}
    numbered: {1: one}
    indirect: "{{ absent }}"
    users: [{name: a, admin: true}, {name: b, admin: false}]
    raw: !unsafe "{{ port }}"

    t_native_int: "{{ port }}"
    t_native_bool: "{{ flag }}"
    t_native_null: "{{ nothing }}"
    t_native_list: "{{ names }}"
    t_native_map: "{{ balancer }}"
    t_native_in_block: "{% if flag %}{{ port }}{% endif %}"
    t_text: "https://{{ balancer.address }}:{{ balancer['port'] }}"
    t_text_stays_text: "{{ '42' }}"
    t_two_numbers: "{{ port }}{{ port }}"
    t_space_before: " {{ port }}"
    t_scalars_in_text: "{{ flag }} {{ nothing }} {{ ratio }}"
    t_list_in_text: "x{{ names }} {{ nested }}"
    t_final_newline: "{{ subnet }}\n"
    t_final_newline_after_number: "{{ port }}\n"
    t_no_output: "{% if not flag %}x{% endif %}"
    t_no_else_in_text: "a{{ 'x' if not flag }}b"
    t_comment: "a{# note #}b"
    t_raw_block: "{% raw %}{{ a.b }}{% endraw %}"
    t_unsafe: "{{ raw }}"
    t_trimmed_blocks: |
      {% for name in names %}
      {{ loop.index }}={{ name }}
      {% endfor %}
    t_loop_with_dashes: "{% for host in groups.masters -%} {{ hostvars[host].ip }} {%- if not loop.last %},{% endif %} {%- endfor %}"
    t_loop_with_filter: "{% for user in users if user.admin %}{{ user.name }}!{% else %}none{% endfor %}"
    t_namespace: "{% set ns = namespace(sum=0) %}{% for n in range(1, 4) %}{% set ns.sum = ns.sum + n %}{% endfor %}{{ ns.sum }}"
    t_macro: "{% macro twice(x) %}{{ x }}{{ x }}{% endmacro %}{{ twice('a') }}"
    t_list_in_set_block: "{% set text %}<{{ names }}>{% endset %}{{ text | upper }}"
    t_literals: "{{ {'a': {'b': [1, 2.5, none]}} }}"
    t_part_of_literal: "{{ {'a': 1}.a + [1, 2][1] + (names | length) }}"
    t_arithmetic: "{{ [port + 1, port // 1000, port / 2, 7 % 4, 2 ** 3, -port] }}"
    t_numbered_key: "{{ numbered[1] }}"
    t_dotted_index: "{{ users.0.name }}{{ names[-1] }}{{ names[1:] | length }}"
    t_good_part: "{{ partly.good }}"

    t_undefined: "{{ absent }}"
    t_undefined_part: "{{ partly.bad }}"
    t_undefined_whole: "{{ partly }}"
    t_undefined_condition: "{{ 1 if absent else 2 }}"
    t_undefined_comparison: "{{ absent == 'x' }}"
    t_undefined_concatenation: "{{ absent ~ 'x' }}"
    t_undefined_in_list: "{{ [absent] }}"
    t_undefined_bool: "{{ absent | bool }}"
    t_undefined_int: "{{ absent | int }}"
    t_undefined_lower: "{{ absent | lower }}"
    t_undefined_length: "{{ absent | length }}"
    t_undefined_list: "{{ absent | list }}"
    t_undefined_membership: "{{ 'a' in absent }}"
    t_undefined_joined: "{{ groups.all | map('extract', hostvars, 'ip') | join(',') }}"
    t_undefined_format: "{{ '%s' | format(absent) }}"
    t_default: "{{ absent | default(port) }}"
    t_default_unused: "{{ port | d(absent) }}"
    t_default_of_chain: "{{ absent.a['b'].c | default('x') }}"
    t_default_of_first: "{{ groups.empty | first | default('x') }}"
    t_default_of_indirect: "{{ indirect | default('x') }}"
    t_default_of_null: "{{ [nothing | default('x'), nothing | default('x', true), '' | default('x', boolean=true)] }}"
    t_default_before_fact: "{{ access_ip | default(ip | default(ansible_default_ipv4.address)) }}"
    t_defined: "{{ [absent.a is defined, balancer.port is defined, indirect is not defined, absent is undefined] }}"
    t_short_circuit: "{{ absent is defined and absent.x }}"
    t_itself: "{{ t_itself }}"
    t_syntax_error: "{{ port"

    t_magic: "{{ [inventory_hostname, inventory_hostname_short, group_names, inventory_file | basename] }}"
    t_groups: "{{ groups }}"
    t_group_test: "{{ inventory_hostname in groups['masters'] and 'workers' not in group_names }}"
    t_other_host: "{{ hostvars[groups['masters'][1]]['ip'] }}"
    t_other_host_get: "{{ hostvars['w1'].get('ip', 'none') }}"
    t_extract: "{{ groups.masters | map('extract', hostvars, ['ip']) | list }}"
    t_extract_and_map: "{{ groups.all | map('extract', hostvars) | selectattr('ip', 'defined') | map(attribute='ip') | join(' ') }}"
    t_position: "{{ groups.all.index(inventory_hostname) }}"
    t_vars: "{{ vars['port'] }}"

    t_bool: "{{ ['yes', 'No', 'TRUE', 1, 0, 'on', 'y', none] | map('bool') | list }}"
    t_int: "{{ ['12' | int, '1.9' | int, 'x' | int, 'x' | int(5), 'ff' | int(base=16), true | int, '2.5' | float] }}"
    t_ternary: "{{ flag | ternary('a', absent) }}"
    t_methods: "{{ ['a:b:c'.split(':')[1], 'a:b:c'.rsplit(':', 1), subnet.startswith('192'), '{}-{}'.format(1, 2)] }}"
    t_percent: "{{ '%s:%d' | format(subnet, port) }}"
    t_text_filters: "{{ [' A ' | trim | lower, 'a.b' | replace('.', '-'), 'a,b' | split(','), port | string] }}"
    t_backslash: '{{ "a\nb" | length }}'
    t_regex_replace: '{{ "v1.20.3" | regex_replace("^v(\d+)\.(?P<minor>\d+).*$", "\1_\g<minor>") }}'
    t_regex_remove: "{{ 'http://a' | regex_replace('^https?://') }}"
    t_regex_search: '{{ ["a1b22" | regex_search("\d{2}"), "a" | regex_search("x"), "a1" | regex_search("(\d)", "\1")] }}'
    t_regex_findall: "{{ 'a1b22' | regex_findall('[0-9]+') }}"
    t_regex_tests: "{{ ['abc' is match('b'), 'abc' is search('b'), names | select('match', 'a') | list] }}"
    t_version: "{{ ['v1.9.0' is version('v1.20', '<'), '1.20.1' is version('1.20', operator='le')] }}"
    t_sets: "{{ [names | union(['c']) | sort, names | intersect(['a']), names | difference(['a', 'b']), [1, 1] | unique | list] }}"
    t_flatten: "{{ [1, [2, [3]], none] | flatten }}"
    t_sum_of_lists: "{{ groups.masters + groups.workers }}"
    t_combine: "{{ [nested | combine({'a': {'b': 5}}), nested | combine({'a': {'b': 5}}, recursive=true)] }}"
    t_items: "{{ [balancer | dict2items, balancer | dict2items | items2dict, balancer.keys() | list] }}"
    t_paths: "{{ ['/a/b/c' | dirname, '/a' | dirname, '/a/b' | basename, ['a', 'b'] | path_join] }}"
    t_encodings: "{{ ['hi' | b64encode, 'aGk=' | b64decode, nested | to_json, '{\"a\": [1]}' | from_json, 'a b' | quote] }}"
    t_url: "{{ ['hostname', 'port', 'path', 'scheme'] | map('extract', 'https://Reg.test:5000/v2' | urlsplit) | list }}"
    t_url_part: "{{ 'https://[2001:db8::1]:6443' | urlsplit('hostname') }}"
    t_collection_prefix: "{{ '/a/b' | ansible.builtin.basename }}"
    t_environment: "{{ [lookup('env', 'GAPCHECK_UNSET'), lookup('ansible.builtin.env', 'GAPCHECK_UNSET') | default('x', true)] }}"
    t_lookup_vars: "{{ [lookup('vars', 'port'), lookup('vars', 'absent', default=1), query('vars', 'port')] }}"
    t_omit: {kept: 1, dropped: "{{ absent | default(omit) }}"}
    t_regex_empty_match: '{{ ["a" | regex_replace("(.*)", "<\1>"), "aé" | regex_replace("x*", "-"), "aa" | regex_replace("a", "b", count=1), "a" | regex_findall(".*")] }}'
    t_regex_unused_group: '{{ "abc" | regex_search("(x)?(?P<n>b)", "\1", "\g<n>") }}'
    t_join_attribute: "{{ users | join(',', attribute='name') }}"
    t_join_absent_attribute: "{{ users | join(',', attribute='absent') }}"
    t_sequence: "{{ [names is sequence, subnet is sequence, nested is sequence, port is sequence, (names + names) is sequence] }}"
    t_flatten_nulls: "{{ [['a', 'None', ['null']] | flatten, [1, [none]] | flatten(skip_nulls=false)] }}"
    t_version_type: "{{ '1.9.0' is version('1.28.0', '<', version_type='semver') }}"
    t_quote: "{{ ['a=b:c,d@e', '', \"it's\"] | map('quote') | list }}"
    t_json_is_ascii: "{{ {'a': 'é中😀'} | to_json }}"
    t_dirname: "{{ ['/a//b', '/a/b/', 'a', '//a'] | map('dirname') | list }}"
    t_collection_in_text: "{{ 'ansible.builtin.ssh' }}"
    t_collection_in_map: "{{ ['/a/b'] | map('ansible.builtin.basename') | list }}"
