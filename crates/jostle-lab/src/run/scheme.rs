//! The schemes that a run can be made with.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::SettingsError;

/// A scheme that ships, or the floor that they are held against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scheme {
    /// One that real peers run.
    Real(jostle_core::Scheme),
    /// Peers found by oracle, and state sent in one hop. Only the simulator has an oracle.
    Ideal,
}

impl Scheme {
    /// Every scheme, the floor last.
    pub fn all() -> impl Iterator<Item = Self> {
        let real = jostle_core::Scheme::ALL.into_iter().map(|(scheme, _)| Self::Real(scheme));
        real.chain([Self::Ideal])
    }

    /// The scheme for real peers to run.
    pub fn real(self) -> Result<jostle_core::Scheme, SettingsError> {
        match self {
            Self::Real(scheme) => Ok(scheme),
            Self::Ideal => Err(SettingsError(format!(
                "the scheme {self} needs an oracle, so real peers cannot run it; use `jostle simulate`"
            ))),
        }
    }
}

impl Default for Scheme {
    fn default() -> Self {
        Self::Real(jostle_core::Scheme::default())
    }
}

impl From<jostle_core::Scheme> for Scheme {
    fn from(scheme: jostle_core::Scheme) -> Self {
        Self::Real(scheme)
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(scheme) => scheme.fmt(f),
            Self::Ideal => f.write_str("ideal"),
        }
    }
}

impl FromStr for Scheme {
    type Err = SettingsError;

    fn from_str(name: &str) -> Result<Self, SettingsError> {
        Self::all().find(|scheme| scheme.to_string().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<String> = Self::all().map(|scheme| scheme.to_string()).collect();
            let names = names.join(", ");
            SettingsError(format!("there is no scheme {name:?}; the schemes are {names}"))
        })
    }
}

impl Serialize for Scheme {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
