//! The backbone's counters, in Prometheus's text format.

use super::Census;
use crate::Traffic;

pub(super) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(super) fn render(traffic: &Traffic, census: &Census) -> String {
    [
        counter(
            "received_bytes",
            "Bytes received, IP and UDP headers included.",
            traffic.received_bytes(),
        ),
        counter("sent_bytes", "Bytes sent, IP and UDP headers included.", traffic.sent_bytes()),
        counters(
            "spent_bytes",
            "Bytes sent, by what they were spent on.",
            "purpose",
            traffic.sent_by_purpose(),
        ),
        counters("dropped_datagrams", "Datagrams dropped.", "cause", traffic.dropped_by_cause()),
        gauge("spaces", "Spaces with someone in them.", census.spaces()),
        gauge("visits", "Visits in all spaces.", census.visits()),
        gauge("reporting", "Visits that send their positions to the backbone.", census.reporting()),
    ]
    .concat()
}

fn gauge(name: &str, help: &str, value: usize) -> String {
    format!("{}jostle_{name} {value}\n", heading(name, "gauge", help))
}

fn counter(name: &str, help: &str, value: u64) -> String {
    let name = format!("{name}_total");
    format!("{}jostle_{name} {value}\n", heading(&name, "counter", help))
}

fn counters(
    name: &str,
    help: &str,
    label: &str,
    values: impl Iterator<Item = (&'static str, u64)>,
) -> String {
    let name = format!("{name}_total");
    let lines = values.map(|(key, value)| format!("jostle_{name}{{{label}=\"{key}\"}} {value}\n"));
    heading(&name, "counter", help) + &lines.collect::<String>()
}

fn heading(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP jostle_{name} {help}\n# TYPE jostle_{name} {kind}\n")
}
