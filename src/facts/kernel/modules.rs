//! The modules and build options of a node's running kernel.

use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Missing, msg};
use crate::util::location::file_name;

pub static PROBE: Probe = Probe::new("kernel", include_str!("probe.sh"), calls);

/// Each module that a check asks about, with the option that builds it.
const MODULES: [(&str, &str); 25] = [
    ("overlay", "OVERLAY_FS"),
    ("br_netfilter", "BRIDGE_NETFILTER"),
    ("nf_conntrack", "NF_CONNTRACK"),
    ("nf_tables", "NF_TABLES"),
    ("ip_set", "IP_SET"),
    ("ip_vs", "IP_VS"),
    ("ip_vs_rr", "IP_VS_RR"),
    ("ip_vs_wrr", "IP_VS_WRR"),
    ("ip_vs_sh", "IP_VS_SH"),
    ("dummy", "DUMMY"),
    ("vxlan", "VXLAN"),
    ("ipip", "NET_IPIP"),
    ("configs", "IKCONFIG"),
    ("veth", "VETH"),
    ("bridge", "BRIDGE"),
    ("ip_tables", "IP_NF_IPTABLES"),
    ("nft_compat", "NFT_COMPAT"),
    ("nf_nat", "NF_NAT"),
    ("xt_addrtype", "NETFILTER_XT_MATCH_ADDRTYPE"),
    ("xt_comment", "NETFILTER_XT_MATCH_COMMENT"),
    ("xt_conntrack", "NETFILTER_XT_MATCH_CONNTRACK"),
    ("xt_mark", "NETFILTER_XT_MARK"),
    ("xt_set", "NETFILTER_XT_SET"),
    ("xt_MASQUERADE", "NETFILTER_XT_TARGET_MASQUERADE"),
    ("ipt_MASQUERADE", "IP_NF_TARGET_MASQUERADE"),
];

/// What kubeadm demands under either kind of cgroups; one of each list will do.
/// `kernel.cgroups` judges the controllers.
pub const REQUIRED_OPTIONS: [&[&str]; 13] = [
    &["NAMESPACES"],
    &["NET_NS"],
    &["PID_NS"],
    &["IPC_NS"],
    &["UTS_NS"],
    &["INET"],
    &["EXT4_FS"],
    &["PROC_FS"],
    &["NETFILTER_XT_TARGET_REDIRECT", "IP_NF_TARGET_REDIRECT"],
    &["NETFILTER_XT_MATCH_COMMENT"],
    &["FAIR_GROUP_SCHED"],
    &["CGROUPS"],
    &["CGROUP_SCHED"],
];
/// The device controller of cgroup v2, which no list of controllers shows.
pub const CGROUP_V2_OPTION: &str = "CGROUP_BPF";
pub const CILIUM_OPTIONS: [&str; 6] =
    ["BPF_SYSCALL", "BPF_JIT", "NET_CLS_BPF", "NET_CLS_ACT", "NET_SCH_INGRESS", "FIB_RULES"];
/// It exists once br_netfilter is active, even where the module has no folder in /sys.
const BRIDGE_SYSCTL: &str = "/proc/sys/net/bridge/bridge-nf-call-iptables";
const INDEX: &str = "module-index";
const MODPROBE_FILES: &str = "/etc/modprobe.d/*.conf";
const MODULES_DISABLED: &str = "/proc/sys/kernel/modules_disabled";

fn calls(_: &ProbeContext) -> Vec<Call> {
    let (modules, of_modules): (Vec<&str>, Vec<&str>) = MODULES.into_iter().unzip();
    let options = [REQUIRED_OPTIONS.concat(), of_modules, vec![CGROUP_V2_OPTION], CILIUM_OPTIONS.to_vec()].concat();
    let options: Vec<String> = options.iter().map(|name| format!("CONFIG_{name}=")).collect();
    vec![
        Call::new("probe_kernel_modules").arg(modules.join("|")).arg(options.join("\n")),
        Call::new("listing").args(modules.iter().map(|name| format!("/sys/module/{name}"))).arg(BRIDGE_SYSCTL),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Module<'a> {
    /// Loaded, or built in.
    Active,
    Loadable,
    /// It is on the disk, but cannot be loaded.
    Barred(Bar<'a>),
    Absent,
    /// The kernel has neither a module index nor a configuration to say whether it is built in.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bar<'a> {
    ModulesDisabled,
    KernelCommandLine,
    /// An `install` line in this file runs a program that does nothing.
    InstallLine(&'a str),
}

/// The options that the kernel was built with.
#[derive(Clone, Copy)]
pub struct Config<'a>(&'a str);

impl<'a> Config<'a> {
    /// `None` when it is in none of the places where kubeadm looks.
    pub fn read(readings: &'a Readings) -> Fact<Option<Self>> {
        match readings.output("kernel-config-path")? {
            "" => Ok(None),
            _ => Ok(Some(Self(readings.output("kernel-config")?))),
        }
    }

    /// `y` or `m`; `None` when the option is off.
    pub fn option(self, name: &str) -> Option<&'a str> {
        self.0.lines().find_map(|line| line.strip_prefix("CONFIG_")?.strip_prefix(name)?.strip_prefix('='))
    }
}

pub struct Modules<'a> {
    readings: &'a Readings,
    pub folder: &'a str,
    /// The lines of modules.builtin and modules.dep that name one of ours; `None` without an index.
    index: Option<&'a str>,
}

impl<'a> Modules<'a> {
    pub fn read(readings: &'a Readings) -> Fact<Self> {
        let folder = readings.output("module-folder")?;
        if !readings.exists(&format!("{folder}/modules.dep"))? {
            return Ok(Self { readings, folder, index: None });
        }
        let grep = readings.command(INDEX)?;
        // grep exits with 1 when nothing matches, and with 2 when modules.builtin is not there.
        let index = match grep.code {
            2 if grep.text.is_empty() => None,
            1 | 2 => Some(grep.text.as_str()),
            _ => Some(readings.output(INDEX)?),
        };
        Ok(Self { readings, folder, index })
    }

    pub fn has_index(&self) -> bool {
        self.index.is_some()
    }

    pub fn state_of(&self, name: &str) -> Fact<Module<'a>> {
        let known = MODULES.iter().find(|(module, _)| *module == name);
        let (_, option) = known.ok_or_else(|| Missing::new(msg!("the module {name} was not looked for", name)))?;
        let is_in = |file: &str| self.index.is_some_and(|index| index.contains(&format!("/{file}:/{name}.ko")));
        let is_loaded = self.readings.exists(&format!("/sys/module/{name}"))?
            || (name == "br_netfilter" && self.readings.exists(BRIDGE_SYSCTL)?);
        if is_loaded || is_in("modules.builtin") {
            return Ok(Module::Active);
        } else if is_in("modules.dep") {
            return Ok(self.bar_to(name)?.map_or(Module::Loadable, Module::Barred));
        }
        Ok(match Config::read(self.readings)? {
            Some(config) if config.option(option) == Some("y") => Module::Active,
            None if !self.has_index() => Module::Unknown,
            _ => Module::Absent,
        })
    }

    /// A `blacklist` line is no bar: it only stops loading by alias.
    fn bar_to(&self, name: &str) -> Fact<Option<Bar<'a>>> {
        let is_it = |written: &str| written.replace('-', "_") == name;
        match self.readings.file(MODULES_DISABLED)?.map(str::trim) {
            None | Some("0") => {}
            Some("1") => return Ok(Some(Bar::ModulesDisabled)),
            Some(other) => return Err(Missing::garbled(MODULES_DISABLED, other)),
        }
        let arguments = self.readings.required_file("/proc/cmdline")?.split_whitespace();
        let lists = arguments.filter_map(|word| word.strip_prefix("module_blacklist="));
        if lists.flat_map(|list| list.split(',')).any(is_it) {
            return Ok(Some(Bar::KernelCommandLine));
        }
        let does_nothing = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["install", module, program, ..] => is_it(module) && matches!(file_name(program), "true" | "false"),
            _ => false,
        };
        let files = self.readings.files(MODPROBE_FILES)?;
        Ok(files.iter().find(|(_, text)| text.lines().any(does_nothing)).map(|(path, _)| Bar::InstallLine(path)))
    }
}

#[cfg(test)]
impl Readings {
    /// A distribution's kernel after a fresh boot: every module is on the disk, and none is loaded.
    pub fn with_stock_kernel(self, without: &[&str]) -> Self {
        let kept = || MODULES.into_iter().filter(|(name, _)| !without.contains(name));
        let index: String = kept().map(|(name, _)| format!("/lib/modules/6/modules.dep:/{name}.ko\n")).collect();
        let required = REQUIRED_OPTIONS.iter().map(|names| names[0]).chain([CGROUP_V2_OPTION]).chain(CILIUM_OPTIONS);
        let config = required.filter(|name| !without.contains(name)).map(|name| format!("CONFIG_{name}=y\n"));
        // The configuration says `m` also of a module whose file is gone.
        let config: String = MODULES.iter().map(|(_, option)| format!("CONFIG_{option}=m\n")).chain(config).collect();
        let unloaded =
            MODULES.iter().fold(self, |all, (name, _)| all.with_listing(&format!("/sys/module/{name}"), &[]));
        unloaded
            .with("module-folder", 0, "/lib/modules/6")
            .with_listing("/lib/modules/6/modules.dep", &["/lib/modules/6/modules.dep"])
            .with("module-index", 0, &index)
            .with("kernel-config-path", 0, "/boot/config-6")
            .with("kernel-config", 0, &config)
            .with_listing(BRIDGE_SYSCTL, &[])
            .with_file(MODULES_DISABLED, "0\n")
            .with_file("/proc/cmdline", "ro quiet\n")
            .with_files(MODPROBE_FILES, &[])
            .with_file("/proc/self/mountinfo", "1 0 0:1 / /sys/fs/cgroup rw - cgroup2 none rw\n")
    }
}
