//! Why a run cannot start.

/// Why a run cannot start. The message names the flag to change.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(pub(crate) String);

impl SettingsError {
    /// Fails unless `value`, which `flag` gave, lies from `low` to `high`.
    pub(crate) fn unless_within(flag: &str, value: f64, low: f64, high: f64) -> Result<(), Self> {
        match (low..=high).contains(&value) {
            true => Ok(()),
            false if high == f64::MAX => {
                Err(Self(format!("{flag} is {value}; it must be at least {low}")))
            }
            false => Err(Self(format!("{flag} is {value}; it must be from {low} to {high}"))),
        }
    }
}
