kube_major_version: "{{ kube_version | regex_replace('^(\\d+)\\.(\\d+).*', '\\1.\\2') }}"
pause_versions: {"1.35": "3.10", "1.34": "3.9"}
