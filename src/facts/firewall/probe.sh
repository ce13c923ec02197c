# The rules that can drop a packet, or send it to another chain. A tool is run only where that cannot load a kernel
# module.
# shellcheck shell=sh disable=SC2154

probe_firewall() {
    file /etc/ufw/ufw.conf
    run_here 5 firewall-rules list_firewall_rules
    _modes=
    for _filter in /proc/sys/net/ipv4/conf/*/rp_filter; do
        read -r _mode <"$_filter" && _filter=${_filter%/*} && _modes="$_modes${_filter##*/} $_mode$newline"
    done
    emit rp-filter 0 "$_modes"
}

# Emits where iptables is, and whether it writes to nf_tables. Running it could load a module.
probe_iptables() {
    tool iptables
    _writes_to=legacy
    # shellcheck disable=SC3013
    if _own=$found && find_tool xtables-nft-multi && [ "$_own" -ef "$found" ]; then _writes_to=nft; fi
    emit iptables-back-end 0 "$_writes_to"
}

# Lines that start with "=" say which back ends hold rules of iptables, or are in use with no program to list them.
list_firewall_rules() {
    _rules=
    if ! is_unloaded net/netfilter/nf_tables; then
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
        elif [ -d /sys/module/nf_tables ]; then
            echo '= unlisted nf_tables'
        fi
        case $_rules in *'counter packets'* | *"$newline-A "*) echo '= rules nft' ;; esac
    fi
    if [ -e /proc/net/ip_tables_names ]; then
        [ -r /proc/net/ip_tables_names ] || return 13
        if ! read -r _ </proc/net/ip_tables_names; then
            :
        elif find_tool iptables-legacy-save || find_tool iptables-save; then
            _legacy=$("$found") || return
            _rules=$_rules$newline$_legacy
            case $_legacy in
            *nf_tables* | *xtables-save* | *iptables-nft*) ;;
            *"$newline-A "*) echo '= rules legacy' ;;
            esac
        else
            echo '= unlisted ip_tables'
        fi
    fi
    [ -z "$_rules" ] || printf '%s\n' "$_rules" | awk '
        $1 == "chain" && /KUBE-|cali-|CILIUM/ { skipping = 1; next }
        $1 == "chain" || /^[^ \t]/ { skipping = 0 }
        /^:/ { declared[substr($1, 2)] = 1 }
        skipping || /KUBE-|cali-|CILIUM/ { next }
        tolower($0) ~ /^table |^[*]|chain |hook |drop|reject|jump |goto / || ($1 == "-A" && ($NF in declared))'
}

# The filter rules in full: those of iptables in its own words, then those of nftables. Only for a node on which
# list_firewall_rules has found some, so the modules are loaded. Comments are cut, since people write anything there.
list_filter_rules() {
    {
        if ! is_unloaded net/netfilter/nf_tables; then
            ! find_tool iptables-nft-save || "$found"
            ! find_tool nft || nft list ruleset
        fi
        if read -r _ </proc/net/ip_tables_names && { find_tool iptables-legacy-save || find_tool iptables-save; }; then
            "$found"
        fi
    } 2>/dev/null | sed -e '/KUBE-/d' -e '/cali-/d' -e 's/-m comment --comment "[^"\\]*\(\\.[^"\\]*\)*"//g' \
        -e 's/-m comment --comment [^ ]*//g' -e 's/comment "[^"]*"//'
}
