docker_packages: {"28.0": docker-ce-28.0.4, "27.5": docker-ce-27.5.1}
