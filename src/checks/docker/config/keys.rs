//! The keys of `daemon.json`, as the flags of dockerd 1.13 to 29.7 define them.

use serde_json::Value;

use crate::model::{Message, msg};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Flag,
    Number,
    /// Not negative.
    Count,
    Text,
    Texts,
    /// An object whose values are text.
    TextMap,
    /// An object whose values are true or false.
    FlagMap,
    /// A list of networks, each with the size of its subnets.
    Pools,
    Object,
    /// Not looked into.
    Any,
    /// The name of a flag whose key is its plural. dockerd accepts it and does nothing.
    Ignored,
}

const KEYS: [(Type, &str); 11] = [
    (
        Type::Flag,
        "allow-direct-routing api-enable-cors cri-containerd debug disable-legacy-registry experimental icc init \
         ip-forward ip-forward-no-drop ip-masq ip6tables iptables ipv6 live-restore no-new-privileges raw-logs rootless \
         selinux-enabled tls tlsverify userland-proxy",
    ),
    (
        Type::Number,
        "cpu-rt-period cpu-rt-runtime default-stop-timeout mtu network-control-plane-mtu network-diagnostic-port \
         oom-score-adjust shutdown-timeout",
    ),
    (Type::Count, "max-concurrent-downloads max-concurrent-uploads max-download-attempts"),
    (
        Type::Text,
        "api-cors-header bip bip6 bridge bridge-accept-fwmark cgroup-parent cluster-advertise cluster-store containerd \
         containerd-namespace containerd-plugins-namespace data-root default-cgroupns-mode default-gateway \
         default-gateway-v6 default-ipc-mode default-runtime deprecated-key-path exec-root firewall-backend fixed-cidr \
         fixed-cidr-v6 graph group host-gateway-ip http-proxy https-proxy init-path ip log-driver log-format log-level \
         metrics-addr min-api-version no-proxy pidfile seccomp-profile storage-driver swarm-default-advertise-addr \
         tlscacert tlscert tlskey userland-proxy-path userns-remap",
    ),
    (
        Type::Texts,
        "allow-nondistributable-artifacts authorization-plugins cdi-spec-dirs dns dns-opts dns-search exec-opts \
         host-gateway-ips hosts insecure-registries labels node-generic-resources registry-mirrors storage-opts",
    ),
    (Type::TextMap, "cluster-store-opts log-opts"),
    (Type::FlagMap, "features"),
    (Type::Pools, "default-address-pools"),
    (Type::Object, "builder default-network-opts default-ulimits nri-opts runtimes"),
    (
        Type::Any,
        "config-file default-shm-size restart \
         add-registry block-registry enable-secrets signature-verification hook-spec",
    ),
    (
        Type::Ignored,
        "add-runtime authorization-plugin cdi-spec-dir default-address-pool default-network-opt default-ulimit dns-opt \
         exec-opt feature host insecure-registry label log-opt node-generic-resource registry-mirror storage-opt",
    ),
];

/// The first version that has a key, where that is later than 1.13.
const ADDED: [((u64, u64), &str); 15] = [
    ((17, 5), "data-root"),
    ((17, 9), "default-ipc-mode network-control-plane-mtu"),
    ((18, 6), "default-address-pools"),
    ((18, 9), "builder features cri-containerd"),
    ((19, 3), "containerd-namespace containerd-plugins-namespace rootless"),
    ((20, 0), "default-cgroupns-mode host-gateway-ip ip6tables max-download-attempts"),
    ((23, 0), "http-proxy https-proxy no-proxy"),
    ((24, 0), "default-network-opt default-network-opts"),
    ((25, 0), "cdi-spec-dir cdi-spec-dirs log-format"),
    ((27, 3), "feature"),
    ((28, 0), "bip6 host-gateway-ips ip-forward-no-drop"),
    ((28, 2), "allow-direct-routing"),
    ((29, 0), "bridge-accept-fwmark firewall-backend min-api-version"),
    ((29, 2), "nri-opts"),
    ((29, 7), "default-stop-timeout"),
];

/// The first major version that refuses a key. The first row is Red Hat's own, in its Docker 1.13.
const REMOVED: [(u64, &str); 6] = [
    (17, "add-registry block-registry enable-secrets signature-verification"),
    (18, "api-enable-cors"),
    (19, "disable-legacy-registry"),
    (23, "cluster-advertise cluster-store cluster-store-opts graph"),
    (25, "oom-score-adjust"),
    (28, "api-cors-header"),
];

/// From this version Docker may have keys that are not listed here.
pub const FIRST_UNKNOWN: (u64, u64) = (29, 8);

fn look_up<T: Copy>(table: &[(T, &str)], key: &str) -> Option<T> {
    table.iter().find(|(_, keys)| keys.split(' ').any(|own| own == key)).map(|(value, _)| *value)
}

pub fn type_of(key: &str) -> Option<Type> {
    look_up(&KEYS, key)
}

pub fn added_in(key: &str) -> Option<(u64, u64)> {
    look_up(&ADDED, key)
}

pub fn removed_in(key: &str) -> Option<u64> {
    look_up(&REMOVED, key)
}

pub fn effective() -> impl Iterator<Item = &'static str> {
    KEYS.iter().filter(|(kind, _)| *kind != Type::Ignored).flat_map(|(_, keys)| keys.split(' '))
}

impl Type {
    /// What the value should have been, if it is something else. Go takes null for anything.
    pub fn refuses(self, value: &Value) -> Option<Message> {
        let is_text = |item: &Value| item.is_string() || item.is_null();
        let is_pool = |pool: &Value| pool.is_object() && is_text(&pool["base"]) && !pool["size"].is_string();
        let (fits, wanted) = match self {
            Self::Flag => (value.is_boolean(), msg!("true or false, without quotes")),
            Self::Number => (value.is_i64(), msg!("a whole number, without quotes")),
            Self::Count => (value.is_u64(), msg!("a whole number that is not negative, without quotes")),
            Self::Text => (value.is_string(), msg!("text in quotes")),
            Self::Texts => {
                (value.as_array().is_some_and(|items| items.iter().all(is_text)), msg!("a list of quoted texts"))
            }
            Self::TextMap => (
                value.as_object().is_some_and(|map| map.values().all(is_text)),
                msg!("an object whose values are all quoted"),
            ),
            Self::FlagMap => (
                value.as_object().is_some_and(|map| map.values().all(|item| item.is_boolean() || item.is_null())),
                msg!("an object whose values are true or false, without quotes"),
            ),
            Self::Pools => (
                value.as_array().is_some_and(|pools| pools.iter().all(is_pool)),
                msg!("a list like {example}", example = r#"[{"base": "172.30.0.0/16", "size": 24}]"#),
            ),
            Self::Object => (value.is_object(), msg!("an object")),
            Self::Any | Self::Ignored => return None,
        };
        (!fits && !value.is_null()).then_some(wanted)
    }
}
