# fapolicyd enforces, and trusts only the programs that were there when it started
# shellcheck shell=sh

# With the package's own rules it would bar every program.
systemctl mask fapolicyd
need fapolicyd fapolicyd
systemctl unmask fapolicyd
mkdir -p /etc/fapolicyd/rules.d
rm -f /etc/fapolicyd/rules.d/* /etc/fapolicyd/*.rules
# Debian's build has no package database to trust, so the packaged folders are named.
printf 'allow perm=execute all : dir=%s\n' /usr/bin/ /usr/sbin/ /usr/lib/ /usr/libexec/ /usr/share/ /var/lib/dpkg/ \
    >/etc/fapolicyd/rules.d/42-trusted.rules
echo 'deny_audit perm=execute all : all' >/etc/fapolicyd/rules.d/90-deny-execute.rules
echo 'allow perm=open all : all' >/etc/fapolicyd/rules.d/95-allow-open.rules
sed -i 's/^permissive.*/permissive = 0/; s/^trust.*/trust = file/' /etc/fapolicyd/fapolicyd.conf
systemctl restart fapolicyd
cp /usr/bin/true /var/tmp/untrusted
for _ in $(seq 30); do /var/tmp/untrusted || return 0; sleep 1; done
die "fapolicyd does not enforce: $(journalctl -n 20 -o cat -u fapolicyd)"
