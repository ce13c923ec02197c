# The environment names a proxy that is gone, and sudo reads that file, as Ubuntu's does
# shellcheck shell=sh

printf '%s\n' https_proxy=http://10.0.2.100:3128 no_proxy=localhost,127.0.0.1 >>/etc/environment
sed -i '1a session required pam_env.so readenv=1' /etc/pam.d/sudo
