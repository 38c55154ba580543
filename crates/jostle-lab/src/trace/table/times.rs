//! Times written as clock readings and dates.

use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use crate::trace::TraceError;
use crate::trace::error::quoted;

pub(in crate::trace) const DAY_S: f64 = 86_400.0;
/// Besides ISO 8601, the dates that can be read only one way.
const DATE_PATTERNS: [&str; 7] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y"];
const CLOCK_PATTERNS: [&str; 3] = ["%H:%M:%S%.f", "%H:%M", TWELVE_HOURS];
const TWELVE_HOURS: &str = "%I:%M:%S%.f %p";
/// `%Y` also takes `01` in `01/02/03`, which is no evidence of a year.
const EARLIEST_YEAR: i16 = 1000;

/// Seconds from `H:MM:SS` or `H:MM:SS.fff`. Hours may pass 23, unless `AM` or `PM` follows.
pub(in crate::trace) fn time_of_day(cell: &str) -> Option<f64> {
    if cell.ends_with(['M', 'm']) {
        return Time::strptime(TWELVE_HOURS, cell).ok().map(since_midnight);
    }
    let (hours, rest) = cell.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':')?;
    let (hours, minutes): (u32, u32) = (hours.parse().ok()?, minutes.parse().ok()?);
    let seconds: f64 = seconds.replacen(',', ".", 1).parse().ok()?;
    (minutes < 60 && (0.0..61.0).contains(&seconds))
        .then(|| f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0 + seconds)
}

fn since_midnight(time: Time) -> f64 {
    time.duration_since(Time::midnight()).as_secs_f64()
}

/// Ways of writing a time that cannot be compared with one another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Number,
    TimeOfDay,
    LocalDate,
    ZonedDate,
}

impl Kind {
    fn describe(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::TimeOfDay => "a time of day",
            Self::LocalDate => "a date without a time zone",
            Self::ZonedDate => "a date with a time zone",
        }
    }
}

/// Reads one table's times, which must all be of one kind.
pub(super) struct Times {
    pattern: Option<String>,
    in_time_order: bool,
    first: Option<(Kind, u64)>,
    /// Rows of one instant usually stand together, and dates are slow to parse.
    latest: (String, f64),
    /// The first date, so that an `f64` is left with all its digits for the rest.
    origin: Option<jiff::Timestamp>,
    hours_seen: [bool; 24],
}

impl Times {
    pub fn new(pattern: Option<String>, in_time_order: bool) -> Self {
        let (latest, hours_seen) = (Default::default(), [false; 24]);
        Self { pattern, in_time_order, first: None, latest, origin: None, hours_seen }
    }

    /// Whether a cell is for [`read`](Self::read), and not a plain number.
    pub fn claims(&self, cell: &str) -> bool {
        let (mut marked, mut dashes) = (false, 0);
        for byte in cell.bytes().skip(1) {
            marked |= matches!(byte, b':' | b'/');
            dashes += usize::from(byte == b'-');
        }
        self.pattern.is_some()
            || (marked || dashes >= 2)
                && cell.starts_with(char::is_alphanumeric)
                && cell.contains(char::is_numeric)
    }

    pub fn are_dates(&self) -> bool {
        self.origin.is_some()
    }

    pub fn agree(&mut self, kind: Kind, cell: &str, line: u64) -> Result<(), TraceError> {
        let (first, first_line) = *self.first.get_or_insert((kind, line));
        if first == kind {
            return Ok(());
        }
        let (cell, this, other) = (quoted(cell), kind.describe(), first.describe());
        let cause = format!("t is {cell}, {this}, but on line {first_line} it is {other}");
        Err(TraceError::at(line, cause))
    }

    pub fn read(&mut self, cell: &str, line: u64) -> Result<f64, TraceError> {
        if self.first.is_some() && self.latest.0 == cell {
            return Ok(self.latest.1);
        }
        let (kind, t) = self.parse(cell).ok_or_else(|| TraceError::at(line, self.refusal(cell)))?;
        self.agree(kind, cell, line)?;
        self.latest = (cell.to_owned(), t);
        Ok(t)
    }

    fn parse(&mut self, cell: &str) -> Option<(Kind, f64)> {
        let (civil, offset) = match &self.pattern {
            Some(pattern) => {
                let mut parsed = strtime::parse(pattern, cell).ok()?;
                let Ok(civil) = parsed.to_datetime() else {
                    // A stopwatch shows no hours.
                    parsed.set_hour(parsed.hour().or(parsed.minute().and(Some(0)))).ok()?;
                    let t = since_midnight(parsed.to_time().ok()?);
                    return Some((Kind::TimeOfDay, self.on_its_day(t)));
                };
                (civil, parsed.offset())
            }
            None => match time_of_day(cell) {
                Some(t) => return Some((Kind::TimeOfDay, self.on_its_day(t))),
                None => date(cell)?,
            },
        };
        let instant = offset.unwrap_or(Offset::UTC).to_timestamp(civil).ok()?;
        let t = instant.duration_since(*self.origin.get_or_insert(instant)).as_secs_f64();
        Some((if offset.is_some() { Kind::ZonedDate } else { Kind::LocalDate }, t))
    }

    fn on_its_day(&mut self, t: f64) -> f64 {
        if self.in_time_order && self.first.is_some() {
            return t + DAY_S * ((self.latest.1 - t) / DAY_S).round().max(0.0);
        }
        if let Some(seen) = self.hours_seen.get_mut((t / 3600.0) as usize) {
            *seen = true;
        }
        t
    }

    fn refusal(&self, cell: &str) -> String {
        let cell = quoted(cell);
        match &self.pattern {
            Some(pattern) => format!("t is {cell}, which does not match --time-format {pattern:?}"),
            None => format!(
                "t is {cell}, not a number or a time that reads only one way; give its pattern, \
                 as in --time-format '%d/%m/%Y %H:%M:%S', '%m/%d/%Y %H:%M:%S', '%H:%M' or '%M:%S%.f'",
            ),
        }
    }

    /// Refuses times of day that lie on both sides of midnight, and nowhere near noon.
    pub fn finish(&self) -> Result<(), TraceError> {
        if self.hours_seen[0] && self.hours_seen[23] && !self.hours_seen[12] {
            return Err(TraceError::new(
                "the times of day seem to pass midnight; add their dates, or count on from 24:00:00",
            ));
        }
        Ok(())
    }
}

fn date(cell: &str) -> Option<(DateTime, Option<Offset>)> {
    let iso = cell.strip_suffix(" UTC").map_or_else(|| cell.to_owned(), |rest| format!("{rest}Z"));
    if let Ok(pieces) = Pieces::parse(&iso.replace(" +", "+").replace(" -", "-")) {
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        return Some((civil, pieces.to_numeric_offset()));
    }
    let mut patterns =
        DATE_PATTERNS.iter().flat_map(|date| CLOCK_PATTERNS.map(|clock| (date, clock)));
    let civil = patterns.find_map(|(date, clock)| {
        let civil = DateTime::strptime(format!("{date} {clock}"), cell).ok();
        civil.filter(|civil| civil.year() >= EARLIEST_YEAR)
    })?;
    Some((civil, None))
}
