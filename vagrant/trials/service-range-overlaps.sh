# The service range holds the site's network
# vars: kube_service_addresses=10.0.0.0/16
# shellcheck shell=sh
