//! The backbone's counters, in Prometheus's text format.

use std::fmt::Display;

use jostle_core::connectivity::Served;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use jostle_core::backbone::Census;

use crate::Traffic;
use crate::backbone::state::AppState;

pub(super) async fn scrape(State(state): State<Arc<AppState>>) -> impl IntoResponse {
    let (census, nodes) =
        state.node.look(|node, _| (node.core.census(), 1 + node.core.other_nodes().count()));
    let text = render(&state.traffic(), &census)
        + &gauge("nodes", "Nodes of the federation that this one hears, itself included.", nodes);
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

fn render(traffic: &Traffic, census: &Census) -> String {
    let links = census.direct_links + census.forwarded_links;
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
        gauge("spaces", "Spaces with someone in them.", census.spaces),
        gauge("visits", "Visits in all spaces.", census.visits),
        gauge("reporting", "Visits that send their positions to the backbone.", census.reporting),
        gauge("leaves", "Visits that nobody relies on.", census.leaves),
        gauge("carriers", "Visits that carry for others.", census.carriers),
        gauge("listeners", "Visits that listen to a carrier.", census.listeners),
        labelled(
            ("served", "gauge"),
            "Visits that the backbone serves, by why.",
            "reason",
            Served::ALL.map(|(_, name)| name).into_iter().zip(census.served),
        ),
        gauge("websocket_visits", "Visits that reach the backbone by WebSocket.", census.streams),
        gauge("direct_links", "Ends of direct links between peers.", census.direct_links),
        gauge("forwarded_links", "Ends of forwarded links between peers.", census.forwarded_links),
        share("direct", "Share of links that are direct.", census.direct_links, links),
        share("forwarded", "Share of links that are forwarded.", census.forwarded_links, links),
        share("leaf", "Share of visits that are leaves.", census.leaves, census.visits),
    ]
    .concat()
}

fn share(name: &str, help: &str, part: usize, whole: usize) -> String {
    gauge(&format!("{name}_share"), help, part as f64 / whole.max(1) as f64)
}

fn gauge(name: &str, help: &str, value: impl Display) -> String {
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
    labelled((&format!("{name}_total"), "counter"), help, label, values)
}

fn labelled(
    (name, kind): (&str, &str),
    help: &str,
    label: &str,
    values: impl Iterator<Item = (&'static str, impl Display)>,
) -> String {
    let lines = values.map(|(key, value)| format!("jostle_{name}{{{label}=\"{key}\"}} {value}\n"));
    heading(name, kind, help) + &lines.collect::<String>()
}

fn heading(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP jostle_{name} {help}\n# TYPE jostle_{name} {kind}\n")
}
