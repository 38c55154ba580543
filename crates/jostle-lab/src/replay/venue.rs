//! The backbone that a crowd joins: one of its own, or one that is already running.

use std::hash::{BuildHasher, RandomState};
use std::thread;
use std::time::Duration;

use jostle::{Backbone, Connection, Peer, PeerBuilder, Scheme, Up};

use super::ReplayError;
use crate::run::Settings;

/// How often the probe's login is looked at.
const PROBE_POLL: Duration = Duration::from_millis(5);

/// Where a crowd plays.
pub enum Venue {
    /// On a backbone in this process. The peers bind the same interface.
    Own(Backbone),
    /// On a running backbone, with one or more addresses.
    Running(Vec<String>),
}

impl Venue {
    /// Checks that each of `addresses` admits a peer, and has this view distance. With no
    /// addresses, starts a backbone.
    pub fn open(addresses: &[String], settings: &Settings) -> Result<Self, ReplayError> {
        let view = settings.view;
        if addresses.is_empty() {
            return Ok(Self::Own(
                Backbone::development("127.0.0.1:0").view_distance(view).start()?,
            ));
        }
        addresses.iter().try_for_each(|address| probe(address, scheme(settings)?, view))?;
        Ok(Self::Running(addresses.to_vec()))
    }

    /// The settings for a run's peers to join with: one for each address, all to one space.
    pub fn entrances(&self, settings: &Settings) -> Result<Vec<PeerBuilder>, ReplayError> {
        let scheme = scheme(settings)?;
        let entrances = self.fresh_space().into_iter().map(|entrance| {
            entrance
                .scheme(scheme)
                .update_rate(settings.update_rate)
                .max_links(settings.max_links)
                .upload_kbps(settings.upload)
                .download_kbps(settings.download)
                .trail(settings.trail)
                .profile(vec![b'p'; settings.profile_bytes])
        });
        Ok(entrances.collect())
    }

    /// The ways into a space that nobody else uses: one for each address, with the rest to fall
    /// back on. On its own backbone that is the default space, where a visitor can find the crowd.
    fn fresh_space(&self) -> Vec<PeerBuilder> {
        let entrances = match self {
            Self::Own(backbone) => vec![
                Peer::builder(backbone.address(), Up::Z)
                    .local_address((backbone.address().ip(), 0)),
            ],
            Self::Running(addresses) => (0..addresses.len())
                .map(|first| {
                    let rest = addresses[first + 1..].iter().chain(&addresses[..first]);
                    rest.fold(Peer::builder(&addresses[first], Up::Z), PeerBuilder::fallback)
                })
                .collect(),
        };
        let space = if matches!(self, Self::Own(_)) { "default".into() } else { fresh_name() };
        entrances.into_iter().map(|entrance| entrance.space(&space)).collect()
    }
}

fn scheme(settings: &Settings) -> Result<Scheme, ReplayError> {
    Ok(settings.scheme.real()?.to_string().parse()?)
}

/// Logs in once, to a space apart, so that a run that cannot work fails before it starts.
fn probe(address: &str, scheme: Scheme, view: f64) -> Result<(), ReplayError> {
    let probe = Peer::builder(address, Up::Z).space(fresh_name()).scheme(scheme).join([0.0; 3])?;
    // A login that gets no answer turns to `Unreachable` by itself.
    while probe.connection() == Connection::Connecting {
        thread::sleep(PROBE_POLL);
    }
    let (address, connection) = (address.to_owned(), probe.connection());
    // The wire carries the view distance as an `f32`.
    match probe.view_distance().map(|theirs| theirs as f32) {
        None => Err(ReplayError::NotAdmitted { address, connection }),
        Some(theirs) if theirs == view as f32 => Ok(()),
        Some(theirs) => Err(ReplayError::OtherView { address, theirs, ours: view }),
    }
}

fn fresh_name() -> String {
    format!("replay-{:016x}", RandomState::new().hash_one(()))
}
