//! What gapcheck needs to know of an HAProxy configuration.

use super::health::HealthCheck;
use super::words;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub proxies: Vec<Proxy>,
    /// It draws on environment variables or has `.if` blocks, so its text does not tell what HAProxy made of it.
    pub is_conditional: bool,
}

/// A `frontend`, `backend` or `listen` section, with its `defaults` applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proxy {
    pub name: String,
    pub accepts: bool,
    pub serves: bool,
    pub disabled: bool,
    pub is_http: bool,
    pub balance: Option<String>,
    pub sticks: bool,
    pub health_check: HealthCheck,
    pub binds: Vec<Bind>,
    /// The default one, and those of `use_backend` rules.
    pub backends: Vec<String>,
    pub servers: Vec<Server>,
    /// Some of its addresses come from variables or from DNS templates.
    pub is_dynamic: bool,
    /// Kept apart while parsing, since a section's own replaces the one that it inherits.
    default_backend: Option<String>,
    default_server: Server,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bind {
    /// Empty for every address.
    pub host: String,
    pub ports: std::ops::RangeInclusive<u16>,
    pub ends_tls: bool,
    /// It may bind an address that the node does not hold.
    pub is_transparent: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Server {
    pub name: String,
    pub host: String,
    /// Without one, the port on which the client came in.
    pub port: Option<u16>,
    pub check_port: Option<u16>,
    pub checked: bool,
    pub wraps_in_tls: bool,
    pub has_client_certificate: bool,
    /// It speaks no TLS later than 1.1.
    pub has_old_tls: bool,
    /// Its health check goes to another host.
    pub checks_elsewhere: bool,
    check_ssl: Option<bool>,
    check_send_proxy: bool,
    /// Of versions 1 and 2, which are switched apart.
    send_proxy: [bool; 2],
    ca_file: Option<String>,
    verify: Option<bool>,
    pub backup: bool,
    pub disabled: bool,
    interval_ms: Option<u64>,
    rise: Option<u64>,
}

impl Server {
    /// How long its health check may take to notice that it has come up.
    pub fn seconds_to_rise(&self) -> u64 {
        u64::from(self.checked) * self.interval_ms.unwrap_or(2000).saturating_mul(self.rise.unwrap_or(2)).div_ceil(1000)
    }

    pub fn sends_proxy_header(&self) -> bool {
        self.send_proxy.contains(&true)
    }

    /// The file of authorities by which it verifies a certificate, if it does.
    pub fn authority(&self) -> Option<&str> {
        self.ca_file.as_deref().filter(|_| self.verify != Some(false))
    }

    /// A check of another port or host no longer takes over how the traffic is sent.
    fn checks_as_it_forwards(&self) -> bool {
        self.check_port.is_none() && !self.checks_elsewhere
    }

    pub fn checks_with_tls(&self) -> bool {
        self.check_ssl.unwrap_or(self.wraps_in_tls && self.checks_as_it_forwards())
    }

    pub fn checks_with_proxy_header(&self) -> bool {
        self.check_send_proxy || (self.sends_proxy_header() && self.checks_as_it_forwards())
    }

    pub fn into_backup(self) -> Self {
        Self { backup: true, ..self }
    }

    fn with_options(mut self, words: &[&str]) -> Self {
        for (position, &word) in words.iter().enumerate() {
            let value = words.get(position + 1).copied().unwrap_or("");
            match word {
                "check" | "no-check" => self.checked = word == "check",
                "backup" | "no-backup" => self.backup = word == "backup",
                "disabled" | "enabled" => self.disabled = word == "disabled",
                "ssl" | "no-ssl" => self.wraps_in_tls = word == "ssl",
                "check-ssl" | "no-check-ssl" => self.check_ssl = Some(word == "check-ssl"),
                "check-send-proxy" => self.check_send_proxy = true,
                "ca-file" => self.ca_file = Some(value.to_owned()),
                "verify" => self.verify = Some(value != "none"),
                "crt" => self.has_client_certificate = true,
                "addr" => self.checks_elsewhere = true,
                "force-sslv3" | "force-tlsv10" | "force-tlsv11" => self.has_old_tls = true,
                "ssl-max-ver" => self.has_old_tls = ["SSLv3", "TLSv1.0", "TLSv1.1"].contains(&value),
                "weight" => self.disabled |= value == "0",
                "port" => self.check_port = value.parse().ok(),
                "inter" => self.interval_ms = milliseconds(value),
                "rise" => self.rise = value.parse().ok(),
                _ if word.contains("send-proxy") => {
                    self.send_proxy[usize::from(word.contains("v2"))] = !word.starts_with("no-")
                }
                _ => {}
            }
        }
        self
    }
}

impl Proxy {
    /// Whether one client's connections go to each server in turn.
    pub fn rotates(&self) -> bool {
        !self.sticks
            && matches!(self.balance.as_deref(), None | Some("roundrobin" | "static-rr" | "leastconn" | "random"))
    }

    fn apply(&mut self, words: &[&str]) {
        let is_address_line = matches!(words, ["bind" | "server", ..]);
        self.is_dynamic |= is_address_line && words.iter().take(3).any(|word| word.contains('$'));
        match words {
            ["mode", mode, ..] => self.is_http = *mode == "http",
            ["balance", algorithm, ..] => self.balance = algorithm.split('(').next().map(String::from),
            ["stick", "on" | "match", ..] => self.sticks = true,
            ["disabled" | "enabled"] => self.disabled = words[0] == "disabled",
            ["bind", addresses, options @ ..] => self.binds.extend(binds(addresses, options)),
            ["default_backend", name, ..] => self.default_backend = Some((*name).to_owned()),
            ["use_backend", name, ..] => self.backends.push((*name).to_owned()),
            ["default-server", options @ ..] => self.default_server = self.default_server.clone().with_options(options),
            ["server", name, address, options @ ..] => {
                let (host, port) = split_address(address);
                let (name, host, port) = ((*name).to_owned(), host.to_owned(), port.and_then(|port| port.parse().ok()));
                self.servers.push(Server { name, host, port, ..self.default_server.clone() }.with_options(options));
            }
            ["server-template", ..] => self.is_dynamic = true,
            _ => self.health_check.apply(words),
        }
    }
}

impl Config {
    /// Passes over what it does not know: whether the file is valid is for `haproxy -c` to say.
    pub fn parse(text: &str) -> Self {
        let mut sections: Vec<(String, Proxy)> = Vec::new();
        let (mut is_conditional, mut verifies) = (false, true);
        for line in text.lines() {
            let line = words::of_line(line);
            is_conditional |= line.iter().any(|word| word == ".if" || word == words::VARIABLE);
            let words: Vec<&str> = line.iter().map(String::as_str).filter(|word| *word != words::VARIABLE).collect();
            match words[..] {
                [kind @ ("defaults" | "frontend" | "backend" | "listen"), ref rest @ ..] => {
                    let proxy = open_section(kind, rest, &sections);
                    sections.push((kind.to_owned(), proxy));
                }
                [kind, ..] if words::is_other_section(kind) => sections.push((kind.to_owned(), Proxy::default())),
                ["ssl-server-verify", mode] => verifies = mode != "none",
                _ => sections.last_mut().into_iter().for_each(|(_, proxy)| proxy.apply(&words)),
            }
        }
        for (_, proxy) in &mut sections {
            proxy.backends.extend(proxy.default_backend.take());
        }
        for server in sections.iter_mut().flat_map(|(_, proxy)| &mut proxy.servers) {
            server.verify.get_or_insert(verifies);
        }
        let proxies = sections.into_iter().map(|(_, proxy)| proxy);
        Self {
            proxies: proxies.filter(|proxy| (proxy.accepts || proxy.serves) && !proxy.disabled).collect(),
            is_conditional,
        }
    }

    /// The section that accepts connections on this port; of several, the one that binds this host, or every one.
    pub fn frontend_on(&self, host: &str, port: u16) -> Option<&Proxy> {
        let binds = self
            .proxies
            .iter()
            .filter(|proxy| proxy.accepts)
            .flat_map(|proxy| proxy.binds.iter().map(move |bind| (proxy, bind)));
        let on_port = binds.filter(|(_, bind)| bind.ports.contains(&port));
        on_port.min_by_key(|(_, bind)| (bind.host != host, !bind.host.is_empty())).map(|(proxy, _)| proxy)
    }

    /// The sections to which a frontend may hand a connection.
    pub fn backends_of<'a>(&'a self, frontend: &'a Proxy) -> impl Iterator<Item = &'a Proxy> {
        let is_used = move |proxy: &&Proxy| std::ptr::eq(*proxy, frontend) || frontend.backends.contains(&proxy.name);
        self.proxies.iter().filter(|proxy| proxy.serves).filter(is_used)
    }
}

fn open_section(kind: &str, words: &[&str], earlier: &[(String, Proxy)]) -> Proxy {
    let parent = words.iter().position(|word| *word == "from").and_then(|position| words.get(position + 1));
    let mut defaults = earlier.iter().rev().filter(|(kind, _)| *kind == "defaults").map(|(_, proxy)| proxy);
    let inherited = match parent {
        Some(parent) => defaults.find(|proxy| proxy.name == *parent),
        None => defaults.next().filter(|_| kind != "defaults"),
    };
    let mut proxy = inherited.cloned().unwrap_or_default();
    proxy.health_check = proxy.health_check.inherited();
    proxy.name = words.first().copied().unwrap_or("").to_owned();
    (proxy.accepts, proxy.serves) = (matches!(kind, "frontend" | "listen"), matches!(kind, "backend" | "listen"));
    // HAProxy 1.5, which CentOS 7 ships, takes the address on the section's own line.
    if let Some(addresses) = words.get(1).filter(|word| word.contains(':')) {
        proxy.binds.extend(binds(addresses, &[]));
    }
    proxy
}

fn split_address(address: &str) -> (&str, Option<&str>) {
    let address = address.rsplit('@').next().unwrap_or(address);
    let (host, port) = address.rsplit_once(':').map_or((address, None), |(host, port)| (host, Some(port)));
    (host.trim_matches(['[', ']']), port)
}

fn binds(addresses: &str, options: &[&str]) -> impl Iterator<Item = Bind> {
    let (ends_tls, is_transparent) = (options.contains(&"ssl"), options.contains(&"transparent"));
    addresses.split(',').filter_map(move |address| {
        let (host, ports) = split_address(address);
        let (low, high) = ports?.split_once('-').unwrap_or((ports?, ports?));
        let host = if matches!(host, "*" | "0.0.0.0" | "::") { "" } else { host };
        Some(Bind { host: host.to_owned(), ports: low.parse().ok()?..=high.parse().ok()?, ends_tls, is_transparent })
    })
}

fn milliseconds(time: &str) -> Option<u64> {
    let (number, unit) = time.split_at(time.find(|c: char| !c.is_ascii_digit()).unwrap_or(time.len()));
    let factor = [("", 1), ("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)]
        .into_iter()
        .find(|(name, _)| *name == unit)?
        .1;
    number.parse::<u64>().ok()?.checked_mul(factor)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SAMPLE: &str = "\
global
    daemon
defaults
    mode http
    default-server inter 10s rise 3
frontend  main *:5000
    default_backend app
listen api # the masters
    bind 10.0.0.9:6443,:::8443-8444
    mode tcp
    balance source
    server m1 10.0.0.1:6443 check port 8080
    # server m2 10.0.0.2:6443
    server m3 [fd00::3]:6443 backup inter 500
    server m4 m4.example weight 0
backend app
    server a 127.0.0.1:5001
";

    #[test]
    fn sections_inherit_defaults_and_override_them() {
        let config = Config::parse(SAMPLE);
        let main = config.frontend_on("", 5000).unwrap();
        assert!(main.is_http);
        assert_eq!(config.backends_of(main).map(|proxy| proxy.name.as_str()).collect::<Vec<_>>(), ["app"]);
        let api = config.frontend_on("", 8444).unwrap();
        assert!(!api.is_http && !api.rotates());
        assert_eq!(api.binds.iter().map(|bind| bind.host.as_str()).collect::<Vec<_>>(), ["10.0.0.9", ""]);
        let [m1, m3, m4] = &api.servers[..] else { panic!("{:?}", api.servers) };
        assert_eq!((m1.check_port, m1.seconds_to_rise()), (Some(8080), 30));
        assert_eq!((m3.host.as_str(), m3.backup, m3.seconds_to_rise()), ("fd00::3", true, 0));
        assert_eq!((m4.port, m4.disabled), (None, true));
    }

    #[test]
    fn a_sections_default_backend_replaces_the_inherited_one() {
        let config = Config::parse("defaults\n default_backend api\nfrontend a\nfrontend b\n default_backend web\n");
        assert_eq!(config.proxies[0].backends, ["api"]);
        assert_eq!(config.proxies[1].backends, ["web"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn damage_before_a_section_leaves_its_frontend(cut in 0..SAMPLE.len(), noise in "\\PC{0,20}") {
            let config = Config::parse(&format!("{}{noise}\ndefaults\nfrontend last\n bind :1\n", &SAMPLE[..cut]));
            prop_assert!(config.frontend_on("", 1).is_some());
        }
    }
}
