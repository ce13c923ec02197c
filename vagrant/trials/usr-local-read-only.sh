# The programs are to go to /usr/local, which is mounted read-only
# shellcheck shell=sh

mount --bind /usr/local /usr/local
mount -o remount,bind,ro /usr/local
