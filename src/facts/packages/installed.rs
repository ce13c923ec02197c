//! What the rpm or dpkg database says.

use super::manager::Manager;
use crate::facts::{Reading, Readings};
use crate::model::{Fact, Id, Message, Missing, ToMessage, msg};
use crate::plan::supply;
use crate::util::version;

/// The reading of the wanted packages that were not known at the first request.
pub(super) const FURTHER: &str = "repo:installed-further";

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

#[derive(Debug)]
pub struct Package<'a> {
    pub name: &'a str,
    pub version: &'a str,
    /// dpkg's abbreviation: the wish, the state, and `R` if it must be installed again.
    pub status: &'a str,
}

impl Package<'_> {
    fn state(&self) -> Option<char> {
        self.status.chars().nth(1)
    }

    pub fn is_half_installed(&self) -> bool {
        matches!(self.state(), Some('H' | 'U' | 'F')) || self.status.ends_with('R')
    }
}

/// The key packages, the wanted ones and those that are half installed.
#[derive(Debug, Default)]
pub struct Installed<'a> {
    pub packages: Vec<Package<'a>>,
    /// A checksum of the list of all packages.
    pub digest: &'a str,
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
        let text = readings.output("repo:installed")?;
        let (mut installed, mut code, mut remarks) = (Self::default(), None, Vec::new());
        for line in text.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["=", "gpg-pubkey", version, ..] => {
                    installed.keys.push((version.split('-').next().unwrap_or(version), String::new()));
                }
                ["=", name, version, _, status] => installed.packages.push(Package { name, version, status }),
                ["exit", number] => code = Some(number),
                [sum, size] if [sum, size].iter().all(|word| word.parse::<u64>().is_ok()) => installed.digest = line,
                [base64] => installed.keys.last_mut().into_iter().for_each(|(_, key)| key.push_str(base64)),
                [] => {}
                _ => remarks.push(line.trim()),
            }
        }
        // Without this reading a package counts as lacking, and the trial then finds it installed.
        for line in readings.output(FURTHER).unwrap_or_default().lines() {
            if let ["=", name, version, _, status] = line.split_whitespace().collect::<Vec<_>>()[..]
                && name != "gpg-pubkey"
                && !installed.packages.iter().any(|known| (known.name, known.version) == (name, version))
            {
                installed.packages.push(Package { name, version, status });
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
