//! Plays the crowd, and keeps what the page needs to know of it.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jostle::Backbone;
use jostle_lab::replay::{Crowd, Pace, Venue};
use jostle_lab::run::Script;
use serde::Serialize;

/// The time between two points of the traffic chart.
const READING: Duration = Duration::from_secs(1);
/// The points in that chart.
const HISTORY: usize = 60;
/// Links that a late step broke take a few seconds to return, and a notice takes as long to read.
const AFTERMATH: Duration = Duration::from_secs(5);

/// What stays the same throughout.
#[derive(Serialize)]
pub struct Scene {
    title: String,
    scheme: String,
    view: f64,
    /// The lowest and the highest corner of the ground that the crowd uses.
    extent: [[f64; 2]; 2],
    /// Where a visitor joins, on the page's own host.
    pub backbone_port: u16,
}

/// Traffic over one [`READING`], in bytes a second.
#[derive(Clone, Copy, Serialize)]
pub struct Rates {
    /// In and out.
    backbone: f64,
    /// Sent, by all of them together.
    peers: f64,
}

/// What changes.
pub struct Live {
    pub crowd: Crowd,
    /// In the trace's own time.
    pub time: f64,
    pub rates: VecDeque<Rates>,
    last_late: Option<Instant>,
}

/// The backbone and its crowd, shared by the thread that plays them and the one that shows them.
pub struct Stage {
    pub scene: Scene,
    /// The trace's id for each visit.
    pub names: Vec<String>,
    venue: Venue,
    live: Mutex<Live>,
}

/// The counters at one instant.
struct Reading {
    taken: Instant,
    backbone: u64,
    peers: u64,
}

impl Stage {
    /// Starts the backbone at `ip`, which is the page's too.
    pub fn new(title: String, script: &Script, ip: IpAddr) -> anyhow::Result<Self> {
        let (settings, trace) = (script.settings(), script.trace());
        let (low, high) = trace.extent();
        let backbone =
            Backbone::development(SocketAddr::new(ip, 0)).view_distance(settings.view).start()?;
        let scene = Scene {
            title,
            scheme: settings.scheme.to_string(),
            view: settings.view,
            extent: [[low[0], low[1]], [high[0], high[1]]],
            backbone_port: backbone.address().port(),
        };
        let names = (0..script.visits()).map(|visit| trace.name(script.avatar(visit)).to_owned());
        let venue = Venue::Own(backbone);
        let crowd = Crowd::new(script, &venue)?;
        let time = script.trace_time(Duration::ZERO);
        let live = Live { crowd, time, rates: VecDeque::new(), last_late: None };
        Ok(Self { scene, names: names.collect(), venue, live: Mutex::new(live) })
    }

    /// Plays `script` over and over, until it is told to `stop`.
    pub fn play(&self, script: &Script, stop: impl Fn() -> bool) -> anyhow::Result<()> {
        loop {
            let (mut pace, mut last) = (Pace::start(Duration::ZERO), self.read(&self.live().crowd));
            for (at, cues) in script.steps() {
                let cues = pace.await_step(at, cues);
                if stop() {
                    return Ok(());
                }
                let mut live = self.live();
                cues.into_iter().try_for_each(|cue| live.crowd.give(at, cue))?;
                live.crowd.reap(at);
                live.time = script.trace_time(at);
                // Starting a whole crowd at once makes the first steps late on any machine.
                if pace.is_late() && at >= READING {
                    live.last_late = Some(Instant::now());
                }
                if last.taken.elapsed() >= READING {
                    let reading = self.read(&live.crowd);
                    live.record(reading.since(&last));
                    last = reading;
                }
            }
            pace.await_step(script.length(), Vec::new());
            self.live().crowd = Crowd::new(script, &self.venue)?;
        }
    }

    pub fn live(&self) -> MutexGuard<'_, Live> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self, crowd: &Crowd) -> Reading {
        let (sent, received) = crowd.backbone_bytes(&self.venue);
        Reading { taken: Instant::now(), backbone: sent + received, peers: crowd.sent_bytes() }
    }
}

impl Live {
    /// Whether the map shows the machine's delays, rather than the scheme.
    pub fn is_behind(&self) -> bool {
        self.last_late.is_some_and(|late| late.elapsed() < AFTERMATH)
    }

    fn record(&mut self, rates: Rates) {
        if self.rates.len() == HISTORY {
            self.rates.pop_front();
        }
        self.rates.push_back(rates);
    }
}

impl Reading {
    fn since(&self, earlier: &Self) -> Rates {
        let rate = |bytes: u64| (bytes as f64 / (self.taken - earlier.taken).as_secs_f64()).round();
        Rates {
            backbone: rate(self.backbone - earlier.backbone),
            peers: rate(self.peers - earlier.peers),
        }
    }
}
