//! Axes: their ranges and ticks.

/// About as many labels as fit along a panel without crowding.
const TICKS: f64 = 6.0;

#[derive(Debug, Clone, PartialEq)]
enum Kind {
    Linear,
    Log,
    Categories(Vec<String>),
}

/// What one direction of a figure measures. Its range follows the data.
#[derive(Debug, Clone)]
pub struct Axis {
    pub(super) label: String,
    kind: Kind,
    included: Vec<f64>,
    ticks: Vec<f64>,
}

impl Axis {
    fn new(label: &str, kind: Kind) -> Self {
        Self { label: label.to_owned(), kind, included: Vec::new(), ticks: Vec::new() }
    }

    /// Put the unit in the label: `Time (s)`.
    pub fn linear(label: &str) -> Self {
        Self::new(label, Kind::Linear)
    }

    /// A linear axis that includes 0.
    pub fn from_zero(label: &str) -> Self {
        Self::linear(label).including(0.0)
    }

    /// A linear axis from 0 to 1.
    pub fn share(label: &str) -> Self {
        Self::from_zero(label).including(1.0)
    }

    /// A logarithmic axis. Points at or below 0 are in the CSV, but not drawn.
    pub fn log(label: &str) -> Self {
        Self::new(label, Kind::Log)
    }

    /// Named places at 0, 1, 2 and so on, for bars.
    pub fn categories(label: &str, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(label, Kind::Categories(names.into_iter().map(Into::into).collect()))
    }

    /// Stretches the range to show `value`.
    pub fn including(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    /// Labels just these values, instead of round ones.
    pub fn ticks(self, values: impl IntoIterator<Item = f64>) -> Self {
        let mut ticks: Vec<f64> = values.into_iter().collect();
        ticks.sort_by(f64::total_cmp);
        Self { ticks, ..self }
    }

    pub(super) fn category(&self, value: f64) -> Option<&str> {
        let Kind::Categories(names) = &self.kind else {
            return None;
        };
        names.get(value as usize).map(String::as_str)
    }

    /// The scale that shows all of `values`.
    pub(super) fn fit(&self, values: impl Iterator<Item = f64>) -> Scale {
        let log = self.kind == Kind::Log;
        let wanted = values.chain(self.included.iter().chain(&self.ticks).copied());
        let places = wanted.filter_map(|value| place(value, log));
        let (low, high) = places
            .fold(None, |range: Option<(f64, f64)>, at| {
                Some(range.map_or((at, at), |(low, high)| (low.min(at), high.max(at))))
            })
            .unwrap_or((0.0, 1.0));
        let (low, high) = match (high > low, low) {
            (true, _) => (low, high),
            // Shares that are all 1 belong at the top, and not on an axis that runs to 2.
            (false, 1.0) if !log => (0.0, 1.0),
            (false, _) => (low, low + 1.0),
        };

        let (low, high, ticks) = match &self.kind {
            Kind::Categories(names) => {
                let ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
                (-0.5, names.len().max(1) as f64 - 0.5, ticks)
            }
            _ if !self.ticks.is_empty() => {
                let margin = (high - low) / 20.0;
                (
                    low - margin,
                    high + margin,
                    self.ticks.iter().map(|&t| (t, t.to_string())).collect(),
                )
            }
            Kind::Log => (low.floor(), high.ceil(), decades(low.floor(), high.ceil())),
            Kind::Linear => return Scale::round(low, high),
        };
        Scale { low, high, log, ticks }
    }
}

fn place(value: f64, log: bool) -> Option<f64> {
    Some(if log { value.log10() } else { value }).filter(|place| place.is_finite())
}

fn decades(low: f64, high: f64) -> Vec<(f64, String)> {
    let stride = ((high - low) / TICKS).ceil() as usize;
    let tick = |digit: f64, power: i32| {
        let value = digit * 10_f64.powi(power);
        match power {
            -4..=5 => (value, format!("{value:.*}", (-power).max(0) as usize)),
            _ => (value, format!("{digit}e{power}")),
        }
    };
    // Two or three labels are too few to read a value from.
    let digits: &[f64] = if high - low <= 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let powers = (low as i32..=high as i32).step_by(stride.max(1));
    let places = powers.flat_map(|power| digits.iter().map(move |&digit| (digit, power)));
    let inside = places.filter(|&(digit, power)| digit == 1.0 || power < high as i32);
    inside.map(|(digit, power)| tick(digit, power)).collect()
}

/// An axis fitted to its data.
#[derive(Debug, Clone)]
pub(super) struct Scale {
    low: f64,
    high: f64,
    log: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// A linear scale that ends on multiples of 1, 2 or 5 times a power of ten.
    fn round(low: f64, high: f64) -> Self {
        /// Keeps a value that is a tick but for rounding from adding another tick.
        const SLACK: f64 = 1e-9;
        let rough = (high - low) / TICKS;
        let power = 10_f64.powf(rough.log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|digit| digit * power);
        let step = steps.into_iter().find(|&step| step >= rough).unwrap_or(10.0 * power);
        let (first, last) = ((low / step + SLACK).floor(), (high / step - SLACK).ceil());
        let decimals = (-step.log10() - SLACK).ceil().max(0.0) as usize;
        let values = (0..=(last - first) as u32).map(|k| (first + f64::from(k)) * step + 0.0);
        let ticks = values.map(|value| (value, format!("{value:.decimals$}"))).collect();
        Self { low: first * step, high: last * step, log: false, ticks }
    }

    /// Where `value` lies, from 0 at the low end to 1 at the high end.
    pub fn share(&self, value: f64) -> Option<f64> {
        place(value, self.log).map(|place| (place - self.low) / self.span())
    }

    pub fn span(&self) -> f64 {
        self.high - self.low
    }
}
