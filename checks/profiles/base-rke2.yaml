format: 1
name: base-rke2
description: RKE2, whichever playbook installs it.
extends: base-rancher

defaults:
  _product: rke2
  _join_port: 9345
  # A temporary folder from which the playbook runs a program.
  _runs_from: ""
  _ingress: "{{ [_cluster.get('ingress-controller', [])] | flatten }}"
  _plugins: "{{ ([_cluster.get('cni', 'canal')] | flatten | join(',')).split(',') | map('trim') | select | list }}"
  _plugin: "{{ _plugins | reject('eq', 'multus') | first | default('none') }}"
  _profile: "{{ _config.get('profile', '') or '' }}"
  _protects_kernel: "{{ _profile is match('cis') or _config.get('protect-kernel-defaults', false) | bool }}"
  _runtime_image: "rke2-runtime{{ ':' ~ _version | replace('+', '-') if _version }}"
  _release: https://github.com/rancher/rke2/releases/download/{{ _version | replace('+', '%2B') }}
  _architecture: "{{ 'arm64' if ansible_architecture | default('') == 'aarch64' else 'amd64' }}"
  _patch: "{{ _version | regex_findall('[0-9]+') | map('int') | list }}"
  # The last release of each line whose unit refuses nm-cloud-setup.
  _refuses_cloud_setup: >-
    {{ _patch | length > 2 and _patch[2] <= {31: 14, 32: 10, 33: 6,
     34: 2}.get(_patch[1], 99 if _patch[1] < 31 else -1) }}

settings:
  started_units: {default: "{{ ['rke2-server.service' if _is_server else 'rke2-agent.service'] }}"}
  cloud_setup: {default: "{{ 'refused' if _refuses_cloud_setup }}"}
  # Where /usr/local is a mount of its own, or cannot be written, the programs go to /opt/rke2.
  bin_dir: {default: "{{ _data }}"}
  program_folders: {default: "{{ [_data, '/opt/cni/bin', _runs_from] | select | list }}"}
  network_plugin: {from: [], called: cni, default: "{{ 'cni' if _plugin == 'none' else _plugin }}"}
  balanced_ports: {default: ["9345"]}
  calico_backend: {from: [], default: vxlan}

ports:
  supervisor: {port: 9345, purpose: RKE2's supervisor, roles: [control-plane], from: [control-plane, worker, balancer]}
  local-api:
    {port: 6443, purpose: the proxy to the API servers, address: 127.0.0.1, roles: [worker], if: not _is_server}
  local-proxy: {if: not _is_server}
  flannel-vxlan: {when: {network_plugin: canal}}
  flannel-alone:
    {port: 4789, protocol: udp, purpose: Flannel VXLAN, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: flannel}}
  typha:
    {port: 5473, purpose: Calico Typha, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: calico}}

supply:
  further:
    release:
      carried: true
      enabled: "{{ _version != '' }}"
      groups: "{{ group_names }}"
      url: >-
        {{ (['rke2.linux-ARCH.tar.gz', 'sha256sum-ARCH.txt', 'rke2-images.linux-ARCH.tar.zst']
            + _plugins | reject('in', ['canal', 'none']) | map('regex_replace', '(.+)',
               'rke2-images-\1.linux-ARCH.tar.zst') | list)
           | map('replace', 'ARCH', _architecture) | map('regex_replace', '^', _release ~ '/') | list }}
    runtime:
      {container: true, enabled: "{{ _has_registry and not _archives and _version != '' }}",
       groups: "{{ group_names }}",
       repo: "{{ _repository }}/rke2-runtime", tag: "{{ _version | replace('+', '-') }}"}

bundle:
  needs:
    images:
      kind: imported-image
      when: not _has_registry
      items: [["rancher/{{ _runtime_image }}", "rke2-images.linux-*", "rke2-images-core.*", "rke2-images-all.*"]]
      remedy: "# Add this release's rke2-images-core.linux-{{ _architecture }}.tar.zst to the image archives."
    canal-images:
      kind: imported-image
      when: not _has_registry and _plugin == 'canal'
      items: [[rancher/hardened-calico, "rke2-images.linux-*", "rke2-images-canal.*", "rke2-images-all.*"]]
      remedy: &plugin "# Add this release's rke2-images-{{ _plugin }}.linux-{{ _architecture }}.tar.zst to the image
         archives."
    plugin-images:
      kind: imported-image
      when: not _has_registry and _plugin in ['calico', 'cilium', 'flannel']
      items:
        - - "rancher/{{ {'calico': 'mirrored-calico-node', 'cilium': 'mirrored-cilium-cilium'}.get(_plugin,
           'hardened-flannel') }}"
          - "rke2-images-{{ _plugin }}.*"
          - "rke2-images-all.*"
      remedy: *plugin
    multus-images:
      kind: imported-image
      when: not _has_registry and 'multus' in _plugins
      items: [[rancher/hardened-multus-cni, "rke2-images-multus.*", "rke2-images-all.*"]]
      remedy: "# Add this release's rke2-images-multus.linux-{{ _architecture }}.tar.zst to the image archives."
    traefik-images:
      kind: imported-image
      when: not _has_registry and 'traefik' in _ingress and _patch[1:2] | select('ge', 36) | list == []
      items: [[rancher/hardened-traefik, "rke2-images-traefik.*", "rke2-images-all.*"]]
      # The image has had another name.
      warn_only: true
      remedy: "# Add this release's rke2-images-traefik.linux-{{ _architecture }}.tar.zst to the image archives."
    nginx-images:
      kind: imported-image
      when: not _has_registry and 'ingress-nginx' in _ingress and _patch[1:2] | select('ge', 36) | list != []
      items: [[rancher/nginx-ingress-controller, "rke2-images-ingress-nginx.*", "rke2-images-all.*"]]
      remedy: "# Add this release's rke2-images-ingress-nginx.linux-{{ _architecture }}.tar.zst to the image archives."
    vsphere-images:
      kind: imported-image
      when: not _has_registry and _cluster.get('cloud-provider-name') == 'rancher-vsphere'
      items: [[rancher/mirrored-cloud-provider-vsphere, "rke2-images-vsphere.*", "rke2-images-all.*"]]
      remedy: "# Add this release's rke2-images-vsphere.linux-{{ _architecture }}.tar.zst to the image archives."

requirements:
  memory_mib: {control-plane: 1700}
  distributions: {sles: "15", opensuse-leap: "15", sle-micro: "5", amzn: "2"}
  edits:
    network-configuration: {path: /etc/cni/net.d}
    network-plugins: {path: /opt/cni/bin}
    programs: null
  needs:
    etcd-account:
      kind: account
      roles: [etcd]
      items: "['etcd'] if _profile else []"
      because: with a profile, RKE2 runs etcd under this account and does not start without it
      remedy: |-
        groupadd --system --force ITEM
        getent passwd ITEM >/dev/null || useradd --system --no-create-home --shell /sbin/nologin --gid ITEM ITEM
      repaired_if: _is_hardened_by_playbook
    balanced-supervisor:
      kind: listener
      items: >-
        [_joins ~ ':' ~ _join_port]
        if _default_of_balancer_address and not _default_of_uses_virtual_address and not _is_first else []
      because: nodes join RKE2 through that port, which the balancer must pass on as it does 6443
      remedy: "# Let the balancer listen at ITEM, with port 9345 of the servers behind it."
  asserts:
    plugin:
      that: >-
        _plugin in ['calico', 'canal', 'cilium', 'flannel', 'none'] and _plugins in [[_plugin], ['multus', _plugin]]
      message: "RKE2 does not start, as it refuses cni: {{ _plugins | join(', ') }}"
      remedy: "# Name one of canal, calico, cilium, flannel and none. multus may stand before it."
      kind: unasserted
    profile:
      that: _profile in ['', 'cis', 'etcd'] or _profile is match('cis-') and _patch[1:2] | select('ge', 29) | list == []
      message: "this release of RKE2 refuses profile: {{ _profile }}"
      remedy: "# Write profile: cis."
      kind: unasserted
    kernel-defaults:
      that: _profile is not match('cis') or _config.get('protect-kernel-defaults', true) | bool
      message: RKE2 refuses the CIS profile with protect-kernel-defaults off
      remedy: "# Remove protect-kernel-defaults."
      kind: unasserted
