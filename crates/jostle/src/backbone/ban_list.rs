//! Bans, kept in a file so that they survive a restart.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, mem};

use jostle_core::backbone::Ban;
use jostle_core::crypto::Party;
use jostle_core::{Time, VisitId};
use serde::{Deserialize, Serialize};

/// The version of the file's format.
const VERSION: u32 = 1;
/// A node that has been away for less than this does not bring a lifted ban back.
const PARDON_KEPT: Duration = Duration::from_secs(30 * 24 * 3600);

/// A user or a visit, as the file and the admin API name one.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Named {
    User(String),
    Visit(String),
}

impl From<&Party> for Named {
    fn from(party: &Party) -> Self {
        match party {
            Party::User(id) => Self::User(id.clone()),
            Party::Visit(id) => Self::Visit(id.to_string()),
        }
    }
}

impl TryFrom<Named> for Party {
    type Error = String;

    fn try_from(named: Named) -> Result<Self, String> {
        match named {
            Named::User(id) => Ok(Self::User(id)),
            Named::Visit(id) => VisitId::parse(&id)
                .map(Self::Visit)
                .ok_or(format!("{id:?} is not a visit's id, which is 12 hex digits")),
        }
    }
}

/// A ban, as the file and the admin API give one. Times are Unix milliseconds.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(flatten)]
    party: Named,
    reason: String,
    issued_ms: i64,
    /// For good, if there is none.
    until_ms: Option<i64>,
}

impl From<&Ban> for Entry {
    fn from(ban: &Ban) -> Self {
        Self {
            party: (&ban.party).into(),
            reason: ban.reason.clone(),
            issued_ms: millis(ban.issued),
            until_ms: (ban.until != Time::NEVER).then(|| millis(ban.until)),
        }
    }
}

impl TryFrom<Entry> for Ban {
    type Error = String;

    fn try_from(entry: Entry) -> Result<Self, String> {
        let time = |ms: i64| Time::from_micros(ms.saturating_mul(1000));
        let (issued, until) = (time(entry.issued_ms), entry.until_ms.map_or(Time::NEVER, time));
        Ok(Self { party: entry.party.try_into()?, issued, until, reason: entry.reason })
    }
}

pub(super) fn millis(time: Time) -> i64 {
    time.as_micros() / 1000
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    bans: Vec<Entry>,
}

/// What a decision replaces. Kicks are kept apart, so that none lifts a ban that another node has just made.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    pub(super) party: Party,
    pub(super) is_kick: bool,
}

impl Slot {
    pub(super) fn of(ban: &Ban) -> Self {
        Self { party: ban.party.clone(), is_kick: ban.until == ban.issued }
    }
}

/// Each party's latest ban and kick, for as long as it keeps the party out or its passes void.
#[derive(Debug)]
pub(super) struct BanList {
    file: Option<PathBuf>,
    pass_lifetime: Duration,
    bans: HashMap<Slot, Ban>,
    version: u64,
    /// The version that the file holds.
    saved: u64,
}

impl BanList {
    /// Reads `file` if it exists, and makes sure that it can be written.
    pub(super) fn open(
        now: Time,
        file: Option<PathBuf>,
        pass_lifetime: Duration,
    ) -> io::Result<Self> {
        let bans = file.as_deref().map(read).transpose()?.unwrap_or_default();
        let bans = bans.into_iter().map(|ban| (Slot::of(&ban), ban)).collect();
        let mut ban_list = Self { file, pass_lifetime, bans, version: 0, saved: 0 };
        ban_list.save(now)?;
        Ok(ban_list)
    }

    /// Oldest first.
    pub(super) fn bans(&self) -> Vec<&Ban> {
        let mut bans: Vec<&Ban> = self.bans.values().collect();
        bans.sort_by_key(|ban| ban.issued);
        bans
    }

    /// Counts the changes.
    pub(super) fn version(&self) -> u64 {
        self.version
    }

    pub(super) fn is_saved(&self) -> bool {
        self.file.is_none() || self.saved == self.version
    }

    pub(super) fn has(&self, slot: &Slot) -> bool {
        self.bans.contains_key(slot)
    }

    /// Whether a ban still keeps its party out, or its passes void; or is a pardon that some node may have missed.
    pub(super) fn matters(&self, now: Time, ban: &Ban) -> bool {
        let is_pardon = ban.until < ban.issued;
        now < ban.until.max(
            ban.issued
                + if is_pardon { PARDON_KEPT.max(self.pass_lifetime) } else { self.pass_lifetime },
        )
    }

    /// Takes a ban if it [overrides] the one held, and returns whether it did.
    pub(super) fn merge(&mut self, ban: &Ban) -> bool {
        let is_news = self.bans.get(&Slot::of(ban)).is_none_or(|held| overrides(ban, held));
        if is_news {
            self.bans.insert(Slot::of(ban), ban.clone());
            self.version += 1;
        }
        is_news
    }

    /// Replaces the file in one step, so that a crash leaves either the old or the new.
    pub(super) fn save(&mut self, now: Time) -> io::Result<()> {
        self.bans = mem::take(&mut self.bans)
            .into_iter()
            .filter(|(_, ban)| self.matters(now, ban))
            .collect();
        let Some(file) = &self.file else { return Ok(()) };
        let stored =
            Stored { version: VERSION, bans: self.bans().into_iter().map(Entry::from).collect() };
        let mut draft =
            tempfile::NamedTempFile::new_in(std::path::absolute(file)?.with_file_name(""))?;
        draft.write_all(&serde_json::to_vec_pretty(&stored)?)?;
        draft.as_file().sync_all()?;
        draft.persist(file)?;
        self.saved = self.version;
        Ok(())
    }
}

/// Lifts the `ban`: a later one, which ends before it begins.
pub(super) fn pardon(now: Time, ban: &Ban) -> Ban {
    let issued = now.max(ban.issued + Duration::from_millis(1));
    Ban { party: ban.party.clone(), issued, until: ban.issued, reason: String::new() }
}

/// What is to be enforced of an entry. Of a pardon, that is that the passes from before the ban stay void.
pub(super) fn in_effect(ban: &Ban) -> Ban {
    Ban { issued: ban.issued.min(ban.until), ..ban.clone() }
}

/// The later of two decisions holds, and of two at one instant the milder.
pub(super) fn overrides(ban: &Ban, other: &Ban) -> bool {
    (millis(ban.issued), millis(other.until)) > (millis(other.issued), millis(ban.until))
}

fn read(file: &Path) -> io::Result<Vec<Ban>> {
    let text = match fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        text => text?,
    };
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Ok(Vec::new()),
        json => match serde_json::from_str(json)? {
            Stored { version: VERSION, bans } => {
                bans.into_iter().map(|entry| entry.try_into().map_err(io::Error::other)).collect()
            }
            Stored { version, .. } => Err(io::Error::other(format!(
                "it has version {version}, and this release reads {VERSION}"
            ))),
        },
    }
}
