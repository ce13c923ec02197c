//! Repairs that are safe to automate.

use super::Protocol;

/// The fix playbook is made of these; every field is data, never a command.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fix {
    SwapOff,
    CommentOutFstabSwap,
    MaskUnit {
        unit: String,
    },
    DisableYumRepository {
        file: String,
        id: String,
    },
    /// Comments out this exact line of an apt source list.
    DisableAptSource {
        file: String,
        line: String,
    },
    HostsEntry {
        address: String,
        name: String,
    },
    LoadModule {
        name: String,
    },
    Sysctl {
        key: String,
        value: String,
    },
    OpenFirewalldPort {
        port: u16,
        protocol: Protocol,
    },
    InstallPackage {
        name: String,
    },
}
