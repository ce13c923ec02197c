docker_version: "28.0"
docker_rh_repo_base_url: https://download.docker.com/linux/rhel/$releasever/$basearch/stable
docker_debian_repo_base_url: https://download.docker.com/linux/debian
docker_debian_repo_gpgkey: https://download.docker.com/linux/debian/gpg
