# The rules that can drop a packet. A tool is run only where that cannot load a kernel module.
# shellcheck shell=sh

probe_firewall() {
    file /etc/ufw/ufw.conf
    run firewall-rules list_firewall_rules
}

list_firewall_rules() {
    _rules=
    if ! nf_tables_is_unloaded; then
        if find_tool nft; then
            _rules=$(nft list ruleset 2>&1) || case $_rules in
                # A kernel that has no nf_tables.
                *'not supported'* | *'Invalid argument'*) ;;
                *permitted*) return 13 ;;
                *) printf '%s\n' "$_rules" && return 1 ;;
                esac
        elif find_tool iptables-nft-save; then
            _rules=$(iptables-nft-save) || return
        elif find_tool xtables-nft-multi; then
            _rules=$(xtables-nft-multi iptables-save) || return
        fi
    fi
    if [ -e /proc/net/ip_tables_names ]; then
        [ -r /proc/net/ip_tables_names ] || return 13
        if read -r _ </proc/net/ip_tables_names && { find_tool iptables-legacy-save || find_tool iptables-save; }; then
            # shellcheck disable=SC2154
            _rules=$_rules$newline$("$found") || return
        fi
    fi
    [ -z "$_rules" ] || printf '%s\n' "$_rules" | awk '
        $1 == "chain" && /KUBE-|cali-|CILIUM/ { skipping = 1; next }
        $1 == "chain" || /^[^ \t]/ { skipping = 0 }
        !skipping && !/KUBE-|cali-|CILIUM/ && tolower($0) ~ /^table |chain |hook |drop|reject/'
}

nf_tables_is_unloaded() {
    read -r _release </proc/sys/kernel/osrelease
    for _module in "/lib/modules/$_release/kernel/net/netfilter/nf_tables.ko"*; do
        if [ -e "$_module" ] && [ ! -d /sys/module/nf_tables ]; then return 0; fi
    done
    return 1
}
