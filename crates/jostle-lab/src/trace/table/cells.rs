//! Splits a row into cells.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

/// What stands between a table's cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    Tab,
    Semicolon,
    Bar,
    Comma,
    /// Any run of spaces and tabs.
    Blanks,
}

impl Separator {
    /// Those least likely to occur inside a cell come first.
    pub const ALL: [Self; 5] = [Self::Tab, Self::Semicolon, Self::Bar, Self::Comma, Self::Blanks];

    fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Bar => b'|',
            Self::Comma => b',',
            Self::Blanks => b' ',
        }
    }

    pub fn format_name(self) -> &'static str {
        match self {
            Self::Tab => "table, separated by tabs",
            Self::Semicolon => "table, separated by semicolons",
            Self::Bar => "table, separated by bars",
            Self::Comma => "CSV",
            Self::Blanks => "table, separated by blanks",
        }
    }
}

/// The cells of one row: unquoted, trimmed, and without the empty ones at its end.
pub(super) struct Cells {
    separator: Separator,
    quoting: Option<Box<csv_core::Reader>>,
    text: String,
    ranges: Vec<Range<usize>>,
}

impl Cells {
    pub fn new(separator: Separator) -> Self {
        Self { separator, quoting: None, text: String::new(), ranges: Vec::new() }
    }

    pub fn of(row: &str, separator: Separator) -> Self {
        let mut cells = Self::new(separator);
        cells.split(row);
        cells
    }

    /// Replaces the cells with those of `row`. False if it ends inside quotes.
    pub fn split(&mut self, row: &str) -> bool {
        self.text.clear();
        self.ranges.clear();
        let closed = if memchr::memchr(b'"', row.as_bytes()).is_some() {
            self.split_quoted(row)
        } else if self.separator == Separator::Blanks {
            row.split_whitespace().for_each(|cell| self.push(cell));
            true
        } else {
            self.split_plain(row);
            true
        };
        while self.ranges.last().is_some_and(Range::is_empty) {
            self.ranges.pop();
        }
        closed
    }

    /// The common case, so it copies the row once rather than cell by cell.
    fn split_plain(&mut self, row: &str) {
        self.text.push_str(row);
        let separator = self.separator.byte();
        let mut start = 0;
        let bytes = row.as_bytes();
        for end in memchr::memchr_iter(separator, bytes).chain([row.len()]) {
            let (mut from, mut to) = (start, end);
            start = end + 1;
            if from < to && !(bytes[from].is_ascii_graphic() && bytes[to - 1].is_ascii_graphic()) {
                from = to - row[from..to].trim_start().len();
                to = from + row[from..to].trim_end().len();
            }
            self.ranges.push(from..to);
        }
    }

    fn split_quoted(&mut self, row: &str) -> bool {
        let blanks = self.separator == Separator::Blanks;
        let mut reader = self.quoting.take().unwrap_or_else(|| {
            Box::new(ReaderBuilder::new().delimiter(self.separator.byte()).build())
        });
        reader.reset();
        let row = if blanks { row.replace('\t', " ") } else { row.to_owned() } + "\n";
        let (mut rest, mut cell) = (row.as_str(), vec![0; row.len()]);
        let closed = loop {
            // A quote opens a cell only as its first byte, and people type a space before it.
            let input = rest.trim_start_matches(' ');
            let (result, read, written) = reader.read_field(input.as_bytes(), &mut cell);
            let ReadFieldResult::Field { record_end } = result else {
                break false;
            };
            self.push(&String::from_utf8_lossy(&cell[..written]));
            rest = &input[read..];
            if record_end {
                break true;
            }
        };
        self.quoting = Some(reader);
        closed
    }

    fn push(&mut self, cell: &str) {
        let start = self.text.len();
        self.text.push_str(cell.trim());
        self.ranges.push(start..self.text.len());
    }

    pub fn row(&self) -> Row<'_> {
        Row { text: &self.text, ranges: &self.ranges }
    }
}

/// A row's cells, wherever they are kept.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    text: &'a str,
    ranges: &'a [Range<usize>],
}

impl<'a> Row<'a> {
    pub fn len(self) -> usize {
        self.ranges.len()
    }

    /// A cell past the row's end is empty.
    pub fn get(self, index: usize) -> &'a str {
        self.ranges.get(index).map_or("", |range| &self.text[range.clone()])
    }

    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(move |index| self.get(index))
    }
}

/// Many rows in a few allocations, to be handed to another thread.
pub(super) struct Batch {
    text: String,
    ranges: Vec<Range<usize>>,
    /// Each row's line, and its part of `text` and of `ranges`.
    rows: Vec<(u64, Range<usize>, Range<usize>)>,
}

impl Batch {
    /// Enough text to be worth waking a thread for, and little enough to stay in the cache.
    const FULL_BYTES: usize = 1 << 15;

    /// With room for rows of a usual shape.
    pub fn new() -> Self {
        Self {
            text: String::with_capacity(2 * Self::FULL_BYTES),
            ranges: Vec::with_capacity(Self::FULL_BYTES / 4),
            rows: Vec::with_capacity(Self::FULL_BYTES / 16),
        }
    }

    pub fn push(&mut self, line: u64, row: Row) {
        let (text, ranges) = (self.text.len(), self.ranges.len());
        self.text.push_str(row.text);
        self.ranges.extend_from_slice(row.ranges);
        self.rows.push((line, text..self.text.len(), ranges..self.ranges.len()));
    }

    pub fn is_full(&self) -> bool {
        self.text.len() >= Self::FULL_BYTES
    }

    pub fn rows(&self) -> impl Iterator<Item = (u64, Row<'_>)> {
        self.rows.iter().cloned().map(|(line, text, ranges)| {
            (line, Row { text: &self.text[text], ranges: &self.ranges[ranges] })
        })
    }
}
