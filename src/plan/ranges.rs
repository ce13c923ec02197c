//! The cluster's pod and service ranges, as the inventory gives them.

use ipnet::IpNet;

use super::{Setting, Settings, setting};
use crate::model::{Fact, Message, ToMessage, msg};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Pods,
    Services,
}

#[derive(Clone, Copy)]
pub struct Range {
    pub net: IpNet,
    pub purpose: Purpose,
    pub setting: Setting<Vec<String>>,
}

impl Range {
    pub fn overlaps(&self, other: IpNet) -> bool {
        self.net.contains(&other) || other.contains(&self.net)
    }
}

impl ToMessage for Range {
    fn to_message(&self) -> Message {
        match self.purpose {
            Purpose::Pods => msg!("the pod range {net}", net = self.net),
            Purpose::Services => msg!("the service range {net}", net = self.net),
        }
    }
}

#[derive(Default)]
pub struct Ranges {
    pub valid: Vec<Range>,
    /// Each setting whose text is no network range.
    pub malformed: Vec<(Setting<Vec<String>>, String)>,
}

impl Ranges {
    pub fn read(settings: &Settings) -> Fact<Self> {
        let mut sources = Vec::new();
        if settings.get(setting::IPV4_STACK)? != Some(false) {
            sources.extend([(setting::POD_CIDR, Purpose::Pods), (setting::SERVICE_CIDR, Purpose::Services)]);
        }
        if settings.is_on(setting::IPV6_STACK)? {
            sources.extend([(setting::POD_CIDR_IPV6, Purpose::Pods), (setting::SERVICE_CIDR_IPV6, Purpose::Services)]);
        }
        let mut ranges = Self::default();
        for (setting, purpose) in sources {
            for text in settings.get(setting)?.unwrap_or_default() {
                match text.parse::<IpNet>() {
                    Ok(net) if net == net.trunc() => ranges.valid.push(Range { net, purpose, setting }),
                    _ => ranges.malformed.push((setting, text)),
                }
            }
        }
        Ok(ranges)
    }

    pub fn is_empty(&self) -> bool {
        self.valid.is_empty() && self.malformed.is_empty()
    }
}

pub fn uses_ipv6(settings: &Settings) -> Fact<bool> {
    Ok(settings.is_on(setting::IPV6_STACK)?
        || Ranges::read(settings)?.valid.iter().any(|range| range.net.addr().is_ipv6()))
}
