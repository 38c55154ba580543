//! The systems that are compared: a server in a process of its own, and a client for each visit.

mod colyseus;
mod jostle;
mod replicon;

use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;
use std::{env, fmt};

use jostle_lab::run::{Cue, Script};

pub use self::replicon::serve as serve_replicon;

/// The alternatives' servers send avatars from this much beyond the view, in metres, so that none
/// is missed between two passes over who sees whom. Jostle's margin is the same.
const MARGIN_M: f64 = 1.2;

/// The visits that each visit shows, and where on the ground.
pub type Views = HashMap<usize, Vec<(usize, f64, f64)>>;

/// The clients of one crowd.
pub trait Clients {
    /// Makes the calls that their games would in one frame.
    fn step(&mut self, at: Duration, cues: &[Cue]) -> anyhow::Result<()>;

    /// What they show now.
    fn views(&mut self) -> anyhow::Result<Views>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum System {
    Jostle,
    Colyseus,
    Replicon,
}

impl System {
    /// The command that runs its server on loopback.
    pub fn server(self, port: u16, view: f64) -> anyhow::Result<Command> {
        let arguments = [port.to_string(), (view + MARGIN_M).to_string()];
        Ok(match self {
            Self::Jostle => jostle::server(port, view)?,
            Self::Colyseus => colyseus::script("server", &arguments),
            Self::Replicon => {
                let mut command = Command::new(env::current_exe()?);
                command.arg("replicon-server").args(arguments);
                command
            }
        })
    }

    pub fn clients(self, port: u16, script: &Script) -> anyhow::Result<Box<dyn Clients>> {
        Ok(match self {
            Self::Jostle => Box::new(jostle::Peers::new(port, script)?),
            Self::Colyseus => Box::new(colyseus::Crowd::new(port)?),
            Self::Replicon => Box::new(replicon::Apps::new(port)),
        })
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Jostle => "Jostle",
            Self::Colyseus => "Colyseus",
            Self::Replicon => "bevy_replicon",
        })
    }
}
