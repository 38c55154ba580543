//! Reads the native CSV.

use std::fs::File;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use super::collector::Collector;
use super::error::quoted;
use super::{ReadOptions, Sample, Source, Trace, TraceError};

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Trace, TraceError> {
    read_csv(path, options).map_err(|error| error.in_file(&path.display().to_string()))
}

fn read_csv(path: &Path, options: &ReadOptions) -> Result<Trace, TraceError> {
    let text = DecodeReaderBytes::new(File::open(path).map_err(TraceError::new)?);
    let mut table = csv::ReaderBuilder::new()
        .trim(csv::Trim::All)
        .flexible(true)
        .from_reader(text);
    let header = table.headers().map_err(TraceError::new)?.clone();
    let find = |name: &str| {
        header
            .iter()
            .position(|cell| cell.eq_ignore_ascii_case(name))
    };
    let need = |name| find(name).ok_or_else(|| TraceError::at(1, format!("no column is {name}")));
    let (t, id, x, y, z) = (need("t")?, need("id")?, need("x")?, need("y")?, find("z"));

    let mut collector = Collector::default();
    for row in table.records() {
        let row = row.map_err(TraceError::new)?;
        let line = row.position().map_or(0, csv::Position::line);
        let number = |column: usize| {
            let cell = row.get(column).unwrap_or_default();
            cell.parse().map_err(|_| {
                TraceError::at(
                    line,
                    format!("{} is {}, not a number", &header[column], quoted(cell)),
                )
            })
        };
        let position = [number(x)?, number(y)?, z.map_or(Ok(0.0), number)?];
        let sample = Sample {
            t: number(t)?,
            position,
        };
        collector.push(line, row.get(id).unwrap_or_default(), sample)?;
    }
    let columns = if z.is_some() {
        "t,id,x,y,z"
    } else {
        "t,id,x,y"
    };
    collector.finish(Source::new("CSV", columns), options)
}
