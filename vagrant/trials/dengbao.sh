# A 等保 baseline: umask 077, account files that cannot be changed, TCP wrappers and a read-only time-out
# shellcheck shell=sh

sed -i 's/^UMASK.*/UMASK 077/' /etc/login.defs
echo 'session optional pam_umask.so umask=077' >>/etc/pam.d/common-session
echo 'Defaults umask=0077' >/etc/sudoers.d/baseline
printf '%s\n' 'umask 077' 'readonly TMOUT=300' 'readonly HISTSIZE=5' >>/etc/profile
echo 'sshd: 10.0.2.' >>/etc/hosts.allow
echo 'ALL: ALL' >>/etc/hosts.deny
chattr +i /etc/passwd /etc/shadow /etc/group /etc/gshadow /etc/hosts /etc/resolv.conf
sysctl -qw net.ipv4.icmp_echo_ignore_all=1 net.ipv4.tcp_timestamps=0 net.ipv4.conf.all.arp_ignore=2
