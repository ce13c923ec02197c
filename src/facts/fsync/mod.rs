//! How long the disk that will hold etcd's data takes to sync a small write.

use serde_json::json;

use crate::facts::filesystem::{self, PathInfo};
use crate::facts::system::{os, processes};
use crate::facts::{Call, Probe, ProbeContext, Readings, Scope};
use crate::model::{Fact, Id, Missing, msg};
use crate::plan::{Settings, setting};

pub static PROBE: Probe =
    Probe { uses: &[&FOLDER], python: Some(PROGRAM), scope: Scope::BesideRehearsal, ..Probe::new("fsync", "", calls) };
static FOLDER: Probe = Probe { uses: &[&filesystem::PROBE], ..Probe::new("fsync-folder", "", folder_calls) };

const PROGRAM: &str = include_str!("fsync.py");
const KEY: &str = "fsync";

/// Why a disk is not timed.
pub enum Unsampled {
    /// The writes would compete with those of a live member.
    EtcdRuns,
    InMemory,
    NoPython,
}

fn folder_calls(context: &ProbeContext) -> Vec<Call> {
    Vec::from_iter(context.node.settings.required(setting::ETCD_ROOT).map(|root| PathInfo::call(context, &root)))
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let (settings, readings) = (&context.node.settings, context.readings);
    let sampling = || {
        let info = folder(settings, readings).ok().filter(|info| matches!(unsampled(readings, info), Ok(None)))?;
        let request =
            json!({"folder": info.folder, "heartbeat_ms": settings.required(setting::ETCD_HEARTBEAT_MS).ok()?});
        readings.root.then(|| Call::python(20, KEY, PROGRAM, &request))
    };
    Vec::from_iter(sampling())
}

/// No folder is made, since kubeadm refuses one with any entry; the nearest that exists stands for it.
pub fn folder(settings: &Settings, readings: &Readings) -> Fact<PathInfo> {
    PathInfo::read(readings, &settings.required(setting::ETCD_ROOT)?)
}

pub fn unsampled(readings: &Readings, folder: &PathInfo) -> Fact<Option<Unsampled>> {
    Ok(if matches!(folder.mount.file_system.as_str(), "tmpfs" | "ramfs") {
        Some(Unsampled::InMemory)
    } else if !processes::named(readings, &["etcd", "k3s-server"])?.is_empty() {
        Some(Unsampled::EtcdRuns)
    } else {
        os::python(readings)?.is_none().then_some(Unsampled::NoPython)
    })
}

/// The microseconds of some syncs, sorted, and never none.
pub struct Sampling(Vec<u64>);

impl Sampling {
    /// There is a second only when the first was slower than the heartbeat; the last one counts.
    pub fn read(readings: &Readings, folder: &PathInfo) -> Fact<Self> {
        if !readings.root {
            return Err(readings.denied(msg!("cannot write to {folder}", folder = folder.folder)));
        }
        let blocker = if folder.mount.has_option("ro") { Id::DiskMounts } else { Id::DiskSpace };
        let text = readings.output(KEY).map_err(|missing| missing.explained_by(blocker))?;
        let last = serde_json::from_str::<Vec<Vec<u64>>>(text).unwrap_or_default().pop();
        let last = last.filter(|times| !times.is_empty() && times.is_sorted());
        last.map(Self).ok_or_else(|| Missing::garbled(msg!("the times of the disk"), text))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn percentile_ms(&self, percent: usize) -> f64 {
        self.0[(self.0.len() * percent / 100).min(self.0.len() - 1)] as f64 / 1e3
    }
}
