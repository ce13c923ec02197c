# The settings of the CIS benchmark for a server, without its firewall and partitions
# shellcheck shell=sh

for module in cramfs freevxfs hfs hfsplus jffs2 squashfs udf usb-storage dccp sctp rds tipc; do
    printf 'install %s /bin/false\nblacklist %s\n' "$module" "$module"
done >/etc/modprobe.d/cis.conf
cat >/etc/sysctl.d/60-cis.conf <<'END'
net.ipv4.ip_forward = 0
net.ipv4.conf.all.rp_filter = 1
net.ipv4.conf.default.rp_filter = 1
net.ipv4.conf.all.send_redirects = 0
net.ipv4.conf.all.accept_redirects = 0
net.ipv4.conf.all.accept_source_route = 0
net.ipv4.conf.all.log_martians = 1
net.ipv6.conf.all.disable_ipv6 = 1
net.ipv6.conf.default.disable_ipv6 = 1
fs.suid_dumpable = 0
kernel.dmesg_restrict = 1
kernel.kptr_restrict = 2
kernel.yama.ptrace_scope = 2
kernel.unprivileged_bpf_disabled = 1
user.max_user_namespaces = 0
END
sysctl -qp /etc/sysctl.d/60-cis.conf
mount -t tmpfs -o nodev,nosuid,noexec tmpfs /tmp
mount -o remount,nodev,nosuid,noexec /dev/shm
mount -o remount,hidepid=2 /proc
printf '%s\n' 'PermitRootLogin no' 'MaxAuthTries 4' 'DisableForwarding yes' 'ClientAliveInterval 15' \
    'MaxStartups 10:30:60' 'Banner /etc/issue.net' >/etc/ssh/sshd_config.d/cis.conf
systemctl reload ssh
printf 'Defaults %s\n' use_pty logfile=/var/log/sudo.log >/etc/sudoers.d/cis
printf '%s\n' 'umask 027' 'readonly TMOUT=900' >/etc/profile.d/cis.sh
echo '* hard core 0' >/etc/security/limits.d/cis.conf
