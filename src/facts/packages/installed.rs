//! What the rpm or dpkg database says.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::manager::Manager;
use crate::facts::{Reading, Readings};
use crate::model::{Fact, Id, Message, Missing, ToMessage, msg};
use crate::plan::supply;
use crate::util::version;

const LIST: &str = "repo:installed";
/// Saved facts may have some of the wanted packages in this second reading.
const FURTHER: &str = "repo:installed-further";
/// rpm lists each imported key as a package of this name.
const SIGNING_KEY: &str = "gpg-pubkey";

/// Packages whose presence or version changes how a node behaves in a cluster.
pub const KEY_PACKAGES: &[&str] = &[
    "chrony",
    "conntrack",
    "conntrack-tools",
    "container-selinux",
    "containerd",
    "containerd.io",
    "cri-o",
    "curl",
    "docker",
    "docker-ce",
    "docker.io",
    "glibc",
    "ipset",
    "iptables",
    "iptables-nft",
    "ipvsadm",
    "kubeadm",
    "kubelet",
    "libc6",
    "libseccomp",
    "libseccomp2",
    "nfs-common",
    "nfs-utils",
    "podman",
    "runc",
    "socat",
    "systemd",
];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Package<'a> {
    pub name: &'a str,
    pub version: &'a str,
    architecture: &'a str,
    /// dpkg's abbreviation: the wish, the state, and `R` if it must be installed again.
    pub status: &'a str,
}

impl<'a> Package<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.strip_prefix("= ")?.split_ascii_whitespace();
        Some(Self { name: words.next()?, version: words.next()?, architecture: words.next()?, status: words.next()? })
    }

    fn state(&self) -> Option<char> {
        self.status.chars().nth(1)
    }

    pub fn is_half_installed(&self) -> bool {
        matches!(self.state(), Some('H' | 'U' | 'F')) || self.status.ends_with('R')
    }
}

/// Every package while the node is probed, and afterwards what `cut` has left.
#[derive(Debug, Default)]
pub struct Installed<'a> {
    pub packages: Vec<Package<'a>>,
    /// Each signing key that rpm has imported: its short id, and the key in Base64.
    pub keys: Vec<(&'a str, String)>,
    /// What rpm or dpkg said, if it could not read its database.
    pub damage: Vec<Message>,
}

impl<'a> Installed<'a> {
    /// Fails when the database is damaged.
    pub fn read(readings: &'a Readings) -> Fact<Self> {
        if Manager::read(readings)?.is_none() {
            return Ok(Self::default());
        }
        let installed = Self::read_even_if_damaged(readings)?;
        if installed.damage.is_empty() {
            Ok(installed)
        } else {
            Err(Missing::new(msg!("the package database cannot be read")).explained_by(Id::RepoLock))
        }
    }

    pub fn read_even_if_damaged(readings: &'a Readings) -> Fact<Self> {
        let text = readings.output(LIST)?;
        let (mut installed, mut code, mut remarks) = (Self::default(), None, Vec::new());
        for line in text.lines() {
            match Package::parse(line) {
                Some(Package { name: SIGNING_KEY, version, .. }) => {
                    installed.keys.push((version.split('-').next().unwrap_or(version), String::new()));
                }
                Some(package) => installed.packages.push(package),
                None => match line.split_whitespace().collect::<Vec<_>>()[..] {
                    ["exit", number] => code = Some(number),
                    // Saved facts may have a checksum of the whole list.
                    [sum, size] if [sum, size].iter().all(|word| word.parse::<u64>().is_ok()) => {}
                    [base64] => installed.keys.last_mut().into_iter().for_each(|(_, key)| key.push_str(base64)),
                    [] => {}
                    _ => remarks.push(line.trim()),
                },
            }
        }
        for package in readings.output(FURTHER).unwrap_or_default().lines().filter_map(Package::parse) {
            if package.name != SIGNING_KEY && !installed.packages.contains(&package) {
                installed.packages.push(package);
            }
        }
        // rpm exits with 0 after most of its errors.
        if code.ok_or_else(|| Missing::garbled(msg!("the list of packages"), text))? != "0"
            || remarks.iter().any(|line| line.starts_with("error:"))
        {
            if !readings.root && remarks.iter().any(|line| line.contains("denied") || line.contains("cannot open")) {
                return Err(readings.denied(msg!("cannot read the package database")));
            }
            installed.damage = match remarks.is_empty() {
                true => vec![msg!("the query failed without a message")],
                false => remarks.into_iter().map(Message::verbatim).collect(),
            };
        }
        Ok(installed)
    }

    /// Equal for equal sets of packages, within one run.
    pub fn digest(&self) -> u64 {
        let (mut sorted, mut hasher) = (Vec::from_iter(&self.packages), DefaultHasher::new());
        sorted.sort_unstable();
        sorted.hash(&mut hasher);
        hasher.finish()
    }

    pub fn version(&self, name: &str) -> Option<&'a str> {
        let is_it = |package: &&Package| package.name == name && matches!(package.state(), Some('i' | 'W' | 't'));
        self.packages.iter().filter(is_it).map(|package| package.version).max()
    }

    pub fn lacking(&self, wanted: &[supply::Package]) -> Vec<supply::Package> {
        wanted.iter().filter(|package| !self.satisfies(package)).cloned().collect()
    }

    /// Ansible leaves an rpm alone that is newer than the pinned version. apt would have to downgrade.
    fn satisfies(&self, wanted: &supply::Package) -> bool {
        let Some(found) = self.version(&wanted.name) else { return false };
        let pinned = wanted.version.as_deref().and_then(|version| version.rsplit(':').next());
        let is_newer = pinned.is_some_and(|pinned| version::is_older(pinned, found));
        wanted.accepts(found) || (is_newer && !wanted.spec.contains('='))
    }
}

/// Keeps the key packages, the wanted and the half-installed ones, the signing keys and any complaint.
pub(super) fn cut(readings: &mut Readings, wanted: &[supply::Package]) {
    let Some(list) = readings.items.get_mut(LIST) else { return };
    let is_named =
        |name| name == SIGNING_KEY || KEY_PACKAGES.contains(&name) || wanted.iter().any(|it| it.name == name);
    let stays = |line| Package::parse(line).is_none_or(|package| is_named(package.name) || package.is_half_installed());
    list.text = list.text.split_inclusive('\n').filter(|line| stays(*line)).collect();
}

/// Of a query that has not found its package. rpm also says "is not installed" when it cannot open its database, so a
/// script adds `no` on a node that has none.
pub fn ensure_rpm_is_absent(readings: &Readings, what: impl ToMessage, answer: &Reading) -> Fact<()> {
    let last = answer.last_line();
    if last == "no" || (last.ends_with("is not installed") && !answer.text.contains("error:")) {
        return Ok(());
    }
    let blocker = if readings.root { Id::RepoLock } else { Id::SudoNoprompt };
    Err(Missing::garbled(what, &answer.text).explained_by(blocker))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(list: &str) -> Readings {
        Readings::as_root().with(LIST, 0, list)
    }

    #[test]
    fn only_the_packages_that_checks_read_are_kept() {
        let kept = "= glibc 2.34-1 x86_64 ii\n= jq 1.6-1 x86_64 ii\n= torn 1 amd64 iF \n\
                    = gpg-pubkey 350d275d-1 (none) ii\nbase64\nerror: bad header\nexit 0\n";
        let mut readings = node(&format!("= payroll-agent 3-1 noarch ii\n{kept}"));
        cut(&mut readings, &[supply::Package::parse("jq", false)]);
        assert_eq!(readings.items[LIST].text, kept);
    }

    #[test]
    fn nodes_are_alike_whatever_the_order_of_their_packages_and_their_keys() {
        let digest = |list| Installed::read_even_if_damaged(&node(&format!("{list}exit 0\n"))).unwrap().digest();
        let first = digest("= a 1-1 noarch ii\n= b 1-1 x86_64 ii\n");
        assert_eq!(first, digest("= b 1-1 x86_64 ii\n= gpg-pubkey 350d275d-1 (none) ii\n= a 1-1 noarch ii\n"));
        assert_ne!(first, digest("= a 1-1 noarch ii\n= b 1-1 i686 ii\n"));
        assert_ne!(first, digest("= a 1-2 noarch ii\n= b 1-1 x86_64 ii\n"));
    }

    #[test]
    fn saved_facts_with_a_checksum_and_a_second_reading_still_open() {
        let readings = node("= glibc 2.34-1 x86_64 ii\nexit 1\n123 456\n").with(FURTHER, 0, "= jq 1.6-1 x86_64 ii\n");
        let installed = Installed::read_even_if_damaged(&readings).unwrap();
        assert_eq!((installed.version("glibc"), installed.version("jq")), (Some("2.34-1"), Some("1.6-1")));
        assert_eq!(installed.damage[0].english(), "the query failed without a message");
    }
}
