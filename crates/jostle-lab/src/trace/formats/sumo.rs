//! SUMO's floating car data: `<timestep time>` holding `<vehicle id x y>` and `<person id x y>`.

use std::collections::HashMap;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::number::number;
use crate::trace::collector::Collector;
use crate::trace::text::{Head, Text};
use crate::trace::{ReadOptions, Sample, Source, Trace, TraceError};

const MOVERS: [&str; 3] = ["vehicle", "person", "container"];
/// SUMO nests four deep. The parser remembers every open element, so the depth needs a bound.
const MAX_DEPTH: usize = 64;

pub(super) fn recognises(head: &Head) -> bool {
    let first = head.content().next().map_or("", |line| line.text.trim_start());
    ["<?xml", "<!--", "<fcd-export", "<timestep"].iter().any(|start| first.starts_with(start))
}

pub(super) fn read(text: Text, options: &ReadOptions) -> Result<Trace, TraceError> {
    let mut reader = Reader::from_reader(text);
    let mut steps =
        Steps { collector: Collector::scaled(options.scale), t: None, kinds: HashMap::new() };
    let (mut buffer, mut depth) = (Vec::new(), 0_usize);
    loop {
        buffer.clear();
        reader.get_mut().begin_piece();
        let line = reader.get_ref().line();
        match reader.read_event_into(&mut buffer).map_err(|error| TraceError::at(line, error))? {
            Event::Start(_) if depth == MAX_DEPTH => {
                let cause = format!("elements nest past the limit of {MAX_DEPTH} deep");
                return Err(TraceError::at(line, cause));
            }
            Event::Start(element) => {
                depth += 1;
                steps.take(&element, line)?;
            }
            Event::Empty(element) => steps.take(&element, line)?,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof if depth > 0 => {
                return Err(TraceError::at(
                    line,
                    "the XML stops inside an element; was it cut short?",
                ));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    if steps.t.is_none() {
        return Err(TraceError::new(
            "the XML has no <timestep>; SUMO writes them with --fcd-output",
        ));
    }
    steps.collector.finish(Source::new("SUMO floating car data", "time, id, x, y, z"), options)
}

struct Steps {
    collector: Collector,
    t: Option<f64>,
    /// What first bore each id. SUMO lets a person and a vehicle share one.
    kinds: HashMap<String, &'static str>,
}

impl Steps {
    fn take(&mut self, element: &BytesStart, line: u64) -> Result<(), TraceError> {
        let tag = element.local_name();
        let tag: &str = tag.as_ref();
        let optional = |name: &str| {
            let found = element.try_get_attribute(name).map_err(|e| TraceError::at(line, e))?;
            let value = found.map(|found| found.normalized_value(XmlVersion::Implicit1_0));
            value.transpose().map_err(|error| TraceError::at(line, error))
        };
        let required = |name: &str| {
            optional(name)?.ok_or_else(|| TraceError::at(line, format!("<{tag}> has no {name}")))
        };

        if tag == "timestep" {
            self.t = Some(time(&required("time")?, line)?);
        } else if let (Some(t), Some(kind)) = (self.t, MOVERS.into_iter().find(|&k| k == tag)) {
            let position = [
                number("x", &required("x")?, line)?,
                number("y", &required("y")?, line)?,
                optional("z")?.map_or(Ok(0.0), |z| number("z", &z, line))?,
            ];
            let id = required("id")?.trim().to_owned();
            let first = *self.kinds.entry(id.clone()).or_insert(kind);
            let id = if first == kind { id } else { format!("{kind}:{id}") };
            self.collector.push(line, &id, Sample { t, position })?;
        }
        Ok(())
    }
}

/// Seconds, or `[days:]hours:minutes:seconds` as `--human-readable-time` writes it.
fn time(text: &str, line: u64) -> Result<f64, TraceError> {
    let parts = text.rsplitn(4, ':').zip([1.0, 60.0, 3600.0, 86_400.0]);
    parts.map(|(part, unit)| Ok(number("time", part, line)? * unit)).sum()
}
