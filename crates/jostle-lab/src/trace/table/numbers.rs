//! Numbers as people and spreadsheets write them.

use super::cells::Separator;
use super::times::time_of_day;
use crate::trace::TraceError;
use crate::trace::error::quoted;

/// A cell that holds a number, with either decimal mark, or a time of day.
pub(super) fn looks_numeric(cell: &str) -> bool {
    cell.replacen(',', ".", 1).parse::<f64>().is_ok() || time_of_day(cell).is_some()
}

/// Reads one table's numbers, which must agree on their decimal mark.
pub(super) struct Numbers {
    /// The first line on which each mark was seen.
    point: Option<u64>,
    comma: Option<(u64, String)>,
    /// Whether the commas are known not to group thousands.
    comma_is_decimal: bool,
}

impl Numbers {
    /// Spreadsheets write semicolons just where the comma is the decimal mark.
    pub fn new(separator: Separator, decimal_comma: bool) -> Self {
        let comma_is_decimal = decimal_comma || separator == Separator::Semicolon;
        Self {
            point: None,
            comma: None,
            comma_is_decimal,
        }
    }

    pub fn read(&mut self, name: &str, cell: &str, line: u64) -> Result<f64, TraceError> {
        let refuse = |why: &str| TraceError::at(line, format!("{name} is {}, {why}", quoted(cell)));
        let value: f64 = match cell.parse() {
            Ok(value) => value,
            Err(_) if cell.is_empty() => {
                return Err(TraceError::at(
                    line,
                    format!("{name} is empty; fill it in or drop the row"),
                ));
            }
            Err(_) => {
                let plain = cell.replacen(',', ".", 1).replacen('\u{2212}', "-", 1);
                let value = plain.parse().map_err(|_| refuse(why_not_a_number(cell)))?;
                if cell.contains(',') {
                    self.comma.get_or_insert_with(|| (line, cell.to_owned()));
                    self.comma_is_decimal |= !could_group_thousands(cell);
                }
                value
            }
        };
        if !value.is_finite() {
            return Err(refuse("not a finite number"));
        }
        if self.point.is_none() && cell.contains('.') {
            self.point = Some(line);
        }
        if let (Some(point), Some((comma, _))) = (self.point, &self.comma) {
            return Err(refuse(&format!(
                "but numbers have a point on line {point} and a comma on line {comma}; \
                 write one decimal mark, and no thousands separators",
            )));
        }
        Ok(value)
    }

    /// Refuses a table in which every comma might as well group thousands.
    pub fn finish(self) -> Result<(), TraceError> {
        match self.comma {
            Some((line, cell)) if !self.comma_is_decimal => Err(TraceError::at(
                line,
                format!(
                    "the comma in {} may mark decimals or thousands; \
                     give --decimal-comma, or remove the thousands separators",
                    quoted(&cell),
                ),
            )),
            _ => Ok(()),
        }
    }
}

fn could_group_thousands(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '\u{2212}'])
        .split_once(',')
        .is_some_and(|(high, low)| {
            (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3
        })
}

fn why_not_a_number(cell: &str) -> &'static str {
    let digits: String = cell
        .chars()
        .filter(|c| !c.is_whitespace() && !",.'".contains(*c))
        .collect();
    if digits.parse::<i64>().is_ok() {
        "not a number; remove the thousands separators"
    } else {
        "not a number"
    }
}
