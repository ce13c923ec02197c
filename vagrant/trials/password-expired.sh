# The login's password has aged out; it logs in with a key
# shellcheck shell=sh

echo vagrant:vagrant | chpasswd
chage -M 90 -d 2020-01-01 vagrant
