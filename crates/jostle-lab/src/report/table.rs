//! Tables, as HTML and as CSV.

use super::markup::markup;
use crate::spreadsheet::inert;

/// What a CSV adds to the title of a column of spreads, for each of its three values.
const SPREAD_TITLES: [&str; 3] = ["", ", least", ", most"];

/// One value in a [`Table`].
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    /// Shown as it is.
    Text(String),
    /// A value, and how many decimals the page shows. The CSV has them all.
    Number(f64, usize),
    /// A mean, the least and the most, and the decimals. The page shows the mean ± half the range.
    Spread([f64; 3], usize),
    /// There is no value.
    Empty,
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Number(count as f64, 0)
    }
}

impl Cell {
    fn html(&self) -> String {
        match self {
            Self::Text(text) => format!("<td>{}</td>", markup(text)),
            Self::Number(value, decimals) => {
                format!("<td class=\"number\">{value:.decimals$}</td>")
            }
            Self::Spread([mean, least, most], decimals) => format!(
                "<td class=\"number\">{mean:.decimals$} <small>±{:.decimals$}</small></td>",
                (most - least) / 2.0,
            ),
            Self::Empty => "<td class=\"number\">&ndash;</td>".to_owned(),
        }
    }

    /// Its fields in a CSV, in a column that has spreads or not.
    fn csv(&self, spread: bool) -> Vec<String> {
        let mut fields = match self {
            Self::Text(text) => vec![inert(text).into_owned()],
            Self::Number(value, _) => vec![value.to_string()],
            Self::Spread(values, _) => values.map(|value| value.to_string()).into(),
            Self::Empty => Vec::new(),
        };
        fields.resize(if spread { SPREAD_TITLES.len() } else { 1 }, String::new());
        fields
    }
}

/// Rows under a header.
#[derive(Debug, Clone)]
pub struct Table {
    pub(super) name: String,
    pub(super) caption: String,
    header: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    /// `name` names the CSV file. Put units in the header: `Period (s)`.
    pub fn new(
        name: &str,
        caption: &str,
        header: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let header = header.into_iter().map(Into::into).collect();
        Self { name: name.to_owned(), caption: caption.to_owned(), header, rows: Vec::new() }
    }

    /// Adds a row, padded or cut to the header's width.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let padded = cells.into_iter().chain(std::iter::repeat(Cell::Empty));
        self.rows.push(padded.take(self.header.len()).collect());
    }

    pub(super) fn html(&self) -> String {
        let mut html = "<table><thead><tr>".to_owned();
        for (column, title) in self.header.iter().enumerate() {
            let text = self.rows.iter().any(|row| matches!(row[column], Cell::Text(_)));
            let class = if text { "" } else { " class=\"number\"" };
            html += &format!("<th{class}>{}</th>", markup(title));
        }
        html += "</tr></thead><tbody>\n";
        for row in &self.rows {
            html += &format!("<tr>{}</tr>\n", row.iter().map(Cell::html).collect::<String>());
        }
        html + "</tbody></table>\n"
    }

    pub(super) fn csv(&self) -> Vec<u8> {
        const IN_MEMORY: &str = "rows of one width can be written to memory";
        let mut out = csv::Writer::from_writer(Vec::new());
        let has_spreads = |column| {
            self.rows.iter().any(|row: &Vec<Cell>| matches!(row[column], Cell::Spread(..)))
        };
        let spreads: Vec<bool> = (0..self.header.len()).map(has_spreads).collect();
        let titles = self.header.iter().zip(&spreads).flat_map(|(title, &spread)| {
            let endings = if spread { &SPREAD_TITLES[..] } else { &SPREAD_TITLES[..1] };
            endings.iter().map(move |ending| format!("{}{ending}", inert(title)))
        });
        out.write_record(titles).expect(IN_MEMORY);
        for row in &self.rows {
            let fields = row.iter().zip(&spreads).flat_map(|(cell, &spread)| cell.csv(spread));
            out.write_record(fields).expect(IN_MEMORY);
        }
        out.into_inner().expect(IN_MEMORY)
    }
}
