# A node as the site hands it over
# shellcheck shell=sh
