//! What `replay` and `simulate` share: the settings, the script that drives the peers, the meter
//! that counts their bytes, and the outcome.

mod meter;
mod outcome;
mod scheme;
mod script;
mod settings;

pub use meter::{Meter, Sent, Usage};
pub use outcome::Outcome;
pub use scheme::Scheme;
pub use script::{Action, Cue, STEP, Script};
pub use settings::{Settings, SettingsError};
