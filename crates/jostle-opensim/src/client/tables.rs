//! The log of one client's tables: whole every 200 ms, and row by row as they change.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use jostle_core::base::Point;

use super::Who;

/// The paper's interval, in seconds.
const SNAPSHOT_EVERY_S: f64 = 0.2;
/// A prediction glides, so an avatar counts as moved once it is this far from its last row.
const MOVED_M: f64 = 0.1;

/// The paper's three tables, and the ground truth.
#[derive(Debug, Clone, Copy)]
pub enum Table {
    /// The client's own avatar.
    Own,
    /// Those in view, as the region has them.
    ServerAoi,
    /// Those in view, as the overlay has them.
    PeerAoi,
    /// The peer's Delaunay neighbours, at any distance, and so without positions.
    Neighbourhood,
}

/// In the order of [`Table`].
const NAMES: [&str; 4] = ["own", "cs_aoi", "p2p_aoi", "neighbourhood"];

/// What a table holds.
pub type Rows = BTreeMap<Who, Option<Point>>;

/// Writes gzipped CSV. Its only text is [`NAMES`] and ids, so nothing needs quoting.
pub struct TableLog {
    out: BufWriter<GzEncoder<File>>,
    /// For each table: its rows as last written, and when it is next written whole.
    written: [(Rows, f64); NAMES.len()],
}

impl TableLog {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut out = BufWriter::new(GzEncoder::new(File::create(path)?, Compression::fast()));
        writeln!(out, "t,table,event,id,x,y")?;
        Ok(Self { out, written: NAMES.map(|_| (Rows::new(), f64::NEG_INFINITY)) })
    }

    /// Notes what `table` holds at `t`, in the trace's time.
    pub fn record(&mut self, t: f64, table: Table, rows: Rows) -> io::Result<()> {
        let (name, (written, snapshot_due)) =
            (NAMES[table as usize], &mut self.written[table as usize]);
        let mut write = |event: &str, who: Who, point: Option<Point>| match point {
            Some(Point { x, y }) => writeln!(self.out, "{t:.3},{name},{event},{who},{x:.2},{y:.2}"),
            None => writeln!(self.out, "{t:.3},{name},{event},{who},,"),
        };

        for (who, _) in written.extract_if(.., |who, _| !rows.contains_key(who)) {
            write("left", who, None)?;
        }
        for (&who, &point) in &rows {
            let event = match (written.get(&who), point) {
                (None, _) => "entered",
                (Some(Some(old)), Some(new)) if old.distance(new) >= MOVED_M => "moved",
                _ => continue,
            };
            write(event, who, point)?;
            written.insert(who, point);
        }
        if t >= *snapshot_due {
            rows.iter().try_for_each(|(&who, &point)| write("snapshot", who, point))?;
            *written = rows;
            *snapshot_due = ((t / SNAPSHOT_EVERY_S).floor() + 1.0) * SNAPSHOT_EVERY_S;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        self.out.into_inner()?.finish().map(drop)
    }
}
