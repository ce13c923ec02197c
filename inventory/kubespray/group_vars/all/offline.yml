# With --installer-dir, gapcheck tries every file and image that these addresses lead to.
files_repo: http://files.example.com
dl_k8s_io_url: "{{ files_repo }}/dl.k8s.io"
github_url: "{{ files_repo }}/github.com"

registry_host: registry.example.com:5000
kube_image_repo: "{{ registry_host }}"
quay_image_repo: "{{ registry_host }}"
docker_image_repo: "{{ registry_host }}"
