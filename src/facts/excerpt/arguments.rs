//! Command lines: every flag's name, and the values that are read.

use regex::regex;

use crate::facts::runtime::unit;
use crate::util::credentials;
use crate::util::secret::MASK;

/// The options of dockerd, containerd, CRI-O, the kubelet and HAProxy whose values a check reads, as flags and as keys.
const READ: &str = "\
    BinaryName SystemdCgroup add-runtime address base bin_dir bin_dirs bip bip6 bridge ca ca_file capabilities \
    cert_file cgroup-driver cgroup-parent client conf_dir config config-file config_path containerd data-root \
    default-address-pool default-cgroupns-mode default-gateway default-ipc-mode default-runtime default_runtime_name \
    dial_timeout disabled_plugins dns dns-search driver endpoint exec-opt exec-opts fixed-cidr fixed-cidr-v6 graph \
    graphroot host hosts imports insecure insecure-registries insecure-registry insecure_skip_verify key_file level \
    location log-driver log-level max-file max-size mode mtu no-proxy override_path path pod-infra-container-image \
    prefix registries \
    registry-mirror registry-mirrors required_plugins root runtimeType runtime_type sandbox sandbox_image \
    seccomp-profile server skip_verify snapshotter state storage-driver storage-opt storage-opts tlscacert tlscert \
    tlskey userland-proxy-path userns-remap";
const SHORT_FLAGS: [&str; 8] = ["H", "a", "b", "c", "f", "g", "l", "s"];
/// Their values are `name=value`.
const PAIRS: [&str; 3] = ["label", "labels", "log-opt"];

pub fn is_read(option: &str) -> bool {
    READ.split(' ').any(|known| known == option)
}

/// What stays of an option's value.
pub fn value(option: &str, text: &str) -> String {
    match text.split_once('=') {
        _ if is_read(option) || ["", "true", "false"].contains(&text) => text.to_owned(),
        _ if option.to_lowercase().ends_with("proxy") => credentials::masked_proxy(text).into_owned(),
        Some((name, own)) if PAIRS.contains(&option) => format!("{name}={}", value(name, own)),
        _ => MASK.to_owned(),
    }
}

pub fn words(all: &[impl AsRef<str>]) -> Vec<String> {
    let mut flag_before = None;
    let cut = |(position, word): (usize, &str)| {
        let option = flag_before.take();
        let flag = regex!(r"(?s)^(?:--([a-z0-9][a-z0-9.-]*)(?:(=)(.*))?|-(\w)(=?)(.*)|--)$").captures(word);
        if let Some(flag) = flag {
            let part = |long, short| flag.get(long).or(flag.get(short)).map_or("", |part| part.as_str());
            let (name, attached) = (part(1, 4), part(3, 6));
            flag_before = (attached.is_empty() && part(2, 5).is_empty()).then(|| name.to_owned());
            return format!("{}{}", &word[..word.len() - attached.len()], value_or_variable(name, attached));
        }
        match option {
            // The argument of `sh -c` is a command line of its own. That of `containerd -c` is its file.
            _ if word.contains(" -") => MASK.to_owned(),
            Some(name) if name == "c" && word.contains(' ') && !word.ends_with(".toml") => MASK.to_owned(),
            Some(name) if !name.is_empty() => value_or_variable(&name, word),
            _ if position == 0 || regex!(r"^(/[\w./-]+|[\w./-]+\.cfg|[a-z]*dockerd|containerd)$").is_match(word) => {
                word.into()
            }
            _ => value_or_variable("", word),
        }
    };
    all.iter().map(AsRef::as_ref).enumerate().map(cut).collect()
}

pub fn is_read_flag(name: &str) -> bool {
    is_read(name) || SHORT_FLAGS.contains(&name)
}

fn value_or_variable(option: &str, text: &str) -> String {
    if is_read_flag(option) || regex!(r"^\$(\{[A-Z_][A-Z0-9_]*\}|[A-Z_][A-Z0-9_]*)$").is_match(text) {
        text.to_owned()
    } else {
        value(option, text)
    }
}

pub fn one_a_line(text: &str) -> String {
    words(&Vec::from_iter(text.lines())).into_iter().map(|word| word + "\n").collect()
}

/// As a shell or systemd would split it.
pub fn in_text(text: &str) -> String {
    let quoted = |word: String| if word.is_empty() || word.contains(' ') { format!("'{word}'") } else { word };
    words(&unit::words(text)).into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}
