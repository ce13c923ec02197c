# Each case is a set of files, and the arguments before --list (default: -i hosts).
# readers.ansible.json has what ansible-inventory printed for it, or null where it refused.
literals:
  hosts: |
    h a=1 b=-0x1F c=1_000 d=1e3 e=0755 f=00 g=1.20 i=True j=true k=None l=1,2 m="{'a': (1, 2)}" n="'a' 'b'"
    h o=1. p=.5 q=1e22 r=1e-7 s=0b11 t=1__0 u=--1 v=2j w=... x= y="b'x'" z=123456789012345678901234567890
    [ungrouped:vars]
    quoted = "42"
    list = ["a", 1,]
    comment = 5 # five
    kept = text # not a comment
    escapes = '\x41\u00e9\101\d\n'
    raw = r'\n'
    bare = [a, b]
    set = {2, 1}
    keys = {1: 2}
    half = "a" b
quoting:
  hosts: |
    h1 a="x y" b='x"y' c=x\ y d="x\"y\z" e=a"b c"d f=x#y g=1
    "h2"	a=1	# tabs
    h3 a=b=c
hosts_and_ports:
  hosts: |
    [g]
    n[08:10]:22
    r[a:e:2]-[:1]
    x[y:B]
    none[5:1]
    [2001:db8::1]:2222
    2001:db8::3:22
    2001:db8::[a:b]
    192.0.2.[1:2]:0
    n09:23
    under_:22
    [1:2]x
sections_in_any_order:
  hosts: |
    [top:vars]
    a=top
    [top:children]
    middle # comment
    [middle:children]
    leaf
    [leaf]
    h
    [middle:vars]
    a=middle
    [all]
    alone
    h
    [empty]
vars_then_child_then_declaration:
  hosts: "[c:vars]\na=1\n[p:children]\nc\n[c]\nh\n"
child_then_vars_then_declaration:
  hosts: "[p:children]\nc\n[c:vars]\na=1\n[c]\nh\n"
host_named_like_a_group:
  hosts: "[db]\ndb a=1\nother\n"
priority_and_depth:
  hosts: "[a]\nh\n[b]\nh\n[z]\nh\n[p:children]\nb\n[a:vars]\nansible_group_priority=5\nx=a\ny=a\n[z:vars]\nx=z\n[b:vars]\ny=b\n"
vars_directories:
  args: -i site/hosts
  site/hosts: "[g]\nh own=inline\n[g:vars]\na=inline\n[unused]\n"
  site/group_vars/all.yml: "a: all\nb: all\nown: all\n"
  site/group_vars/g/10.yml: "b: ten\nc: ten\n"
  site/group_vars/g/9.yaml: "c: nine\n"
  site/group_vars/g/notes.txt: "c: never\n"
  site/group_vars/g.yml: "c: hidden\n"
  site/group_vars/unused.yml: "[not: yaml"
  site/host_vars/h.json: '{"d": 1e3}'
  group_vars/g.yml: "b: playbook\n"
directory_with_a_bad_file:
  args: -i dir
  dir/1.ini: "[a]\nh1\n"
  dir/2.ini: "[b]\nh2\nh3 oops\nh4\n"
  dir/3.bak: "h5\n"
  dir/sub/4.yml: "c:\n  children:\n    a:\n"
several_sources:
  args: -i one/hosts -i two/hosts -i x:22,[2001:db8::1]:23,y[1:2]
  one/hosts: "h a=1 b=1\n"
  one/group_vars/all: "c: 1\n"
  two/hosts: "[g]\nh a=2\n"
  two/group_vars/all: "c: 2\n"
settings_from_config:
  args: ""
  ansible.cfg: |
    [defaults]
    inventory = a.ini, dir ; two sources
    hash_behaviour: merge
    force_valid_group_names = always
    inventory_ignore_patterns = ^skip
  a.ini: "[kube-master]\nh m=\"{'a': {'b': 1}}\"\n[1st]\nh\n"
  dir/skip.ini: "skipped\n"
  dir/more.ini: "more\n"
  host_vars/h.yml: "m: {a: {c: 2}}\n"
extra_vars:
  args: -i hosts -e a=1 -e @more.yml -e {"c":[yes]} -e d='x'
  hosts: "h a=0\n"
  more.yml: "b: 2\n"
limited:
  args: -i hosts -l g[1:],!h3
  hosts: "[g]\nh[1:4] a=1\n[other]\nh1\n"
yaml_scalars:
  hosts: |
    all:
      hosts:
        h:
          numbers: [0755, 089, 0o7, 0x_1F, 1_0, 22:22, -1:30.5, 1e3, 1.0e+3, .5, -.5, +1, 1., 0b10]
          flags: [yes, Off, y, tRue, ~, "no", !!str 1, !!int "7", !!float 1, ! 3]
          times: [2024-01-02, 2024-1-2 3:04:05.60 +8, 2024-01-02T03:04:05Z]
          marked: !unsafe "{{ x }}"
          marked_list: !unsafe [a, 1]
          marked_number: !unsafe "12"
          folded: >-
            a
            b
          keys: {1: a, 2: b}
yaml_merges:
  hosts: |
    all:
      vars:
        a: &a {x: 1, y: 1}
        b: &b {y: 2, z: 2}
      hosts:
        h1: {x: 0, <<: [*a, *b]}
        h2: *b
        h1:22: {w: 1}
yaml_that_only_libyaml_takes:
  hosts: |
    all:
      hosts:
        h:
          list: [
      1,
    2
          ]
          map: {
          a: 1
          }
          quoted: "one
          two
      three"
          tab:	word
          close: "x"# comment
          url: [http://a.test:80/b]
yaml_oddities:
  hosts: |
    all:
      hosts: only
      stray: {a: 1}
      children:
        g:
          children: inner
    skipped: 5
toml:
  args: -i hosts.toml
  hosts.toml: |
    [web]
    children = ["db"]
    vars = { port = 0x50, ratio = 1_0.5 }
    [web.hosts]
    z = {}
    a = { up = true }
program:
  hosts: |
    #!/bin/sh
    case $1 in
    --list) echo '{"g": {"hosts": ["h"], "vars": {"a": 1}, "children": ["c"]}, "plain": ["p"]}' ;;
    --host) echo "{\"asked\": \"$2\"}" ;;
    esac
empty_file: {hosts: ""}
refused_stray_word: {hosts: "h a = 1\n"}
refused_loop: {hosts: "[a:children]\nb\n[b:children]\na\n"}
refused_all_as_child: {hosts: "[a:children]\nall\n"}
refused_range: {hosts: "h[1-3]\n"}
refused_header_comment: {hosts: "[a] ; note\nh\n"}
refused_yaml_tab: {hosts: "all:\n\thosts:\n\t\th:\n"}
refused_yaml_number: {hosts: "all:\n  hosts:\n    10:\n"}
refused_yaml_template: {hosts: "all:\n  vars:\n    a: {{ b }}\n"}
refused_yaml_documents: {hosts: "all:\n---\nall:\n"}
refused_yaml_tag: {hosts: "all:\n  vars:\n    a: !secret x\n"}
refused_vars_file: {hosts: "h\n", group_vars/all: "a=1\n"}
refused_yaml_lone_equals: {hosts: "all:\n  vars:\n    operator: =\n"}
refused_yaml_date: {hosts: "all:\n  vars:\n    until: 2025-02-29\n"}
refused_toml_hosts_as_text: {args: -i hosts.toml, hosts.toml: "[g]\nhosts = 'h'\n"}
refused_toml_children_as_table: {args: -i hosts.toml, hosts.toml: "[g.children.c]\n"}
refused_toml_child_as_list: {args: -i hosts.toml, hosts.toml: "[g]\nchildren = [['c']]\n"}
yaml_dates: {hosts: "all:\n  hosts:\n    h: {leap: 2024-02-29, quoted: '2025-02-29', text: 2025-13-1, sign: '='}\n"}
toml_scalars:
  args: -i hosts.toml
  hosts.toml: "g.hosts.h = { big = 99999999999999999999, hex = 0xF_F, minus = -1_0, plus = +1, at = 2020-01-01T01:02:03Z }\n"
