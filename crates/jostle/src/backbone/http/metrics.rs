//! The backbone's counters, for Prometheus.

use std::fmt;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use jostle_core::backbone::Census;
use jostle_core::connectivity::Served;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, text};
use prometheus_client::metrics::TypedMetric;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::Traffic;
use crate::backbone::state::AppState;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) async fn scrape(State(state): State<Arc<AppState>>) -> impl IntoResponse {
    let (census, nodes) =
        state.node.look(|node, _| (node.core.latest_census(), 1 + node.core.other_nodes().count()));
    let (mut registry, mut page) = (Registry::with_prefix("jostle"), String::new());
    registry.register_collector(Box::new(Snapshot { traffic: state.traffic(), census, nodes }));
    text::encode(&mut page, &registry)
        .map(|()| ([(header::CONTENT_TYPE, OPEN_METRICS)], page))
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

#[derive(Debug)]
struct Snapshot {
    traffic: Traffic,
    census: Census,
    nodes: usize,
}

impl Collector for Snapshot {
    fn encode(&self, mut out: DescriptorEncoder) -> fmt::Result {
        let Self { traffic, census, nodes } = self;
        for (name, help, bytes) in [
            (
                "received_bytes",
                "Bytes received, IP and UDP headers included.",
                traffic.received_bytes(),
            ),
            ("sent_bytes", "Bytes sent, IP and UDP headers included.", traffic.sent_bytes()),
        ] {
            single(&mut out, name, help, ConstCounter::new(bytes))?;
        }
        family(
            &mut out,
            ["spent_bytes", "Bytes sent, by what they were spent on.", "purpose"],
            traffic.sent_by_purpose().map(|(purpose, bytes)| (purpose, ConstCounter::new(bytes))),
        )?;
        family(
            &mut out,
            ["dropped_datagrams", "Datagrams dropped.", "cause"],
            traffic.dropped_by_cause().map(|(cause, count)| (cause, ConstCounter::new(count))),
        )?;
        family(
            &mut out,
            ["served", "Visits that the backbone serves, by why.", "reason"],
            Served::ALL.into_iter().map(|(why, name)| (name, gauge(census.served[why as usize]))),
        )?;
        for (name, help, count) in [
            ("nodes", "Nodes of the federation that this one hears, itself included.", *nodes),
            ("spaces", "Spaces with someone in them.", census.spaces),
            ("visits", "Visits in all spaces.", census.visits),
            ("reporting", "Visits that send their positions to the backbone.", census.reporting),
            ("leaves", "Visits that nobody relies on.", census.leaves),
            ("carriers", "Visits that carry for others.", census.carriers),
            ("listeners", "Visits that listen to a carrier.", census.listeners),
            ("websocket_visits", "Visits that reach the backbone by WebSocket.", census.streams),
            ("direct_links", "Ends of direct links between peers.", census.direct_links),
            ("forwarded_links", "Ends of forwarded links between peers.", census.forwarded_links),
        ] {
            single(&mut out, name, help, gauge(count))?;
        }
        let links = census.direct_links + census.forwarded_links;
        for (name, help, part, whole) in [
            ("direct_share", "Share of links that are direct.", census.direct_links, links),
            (
                "forwarded_share",
                "Share of links that are forwarded.",
                census.forwarded_links,
                links,
            ),
            ("leaf_share", "Share of visits that are leaves.", census.leaves, census.visits),
        ] {
            single(&mut out, name, help, ConstGauge::new(part as f64 / whole.max(1) as f64))?;
        }
        Ok(())
    }
}

fn gauge(count: usize) -> ConstGauge {
    ConstGauge::new(count as i64)
}

fn single(
    out: &mut DescriptorEncoder,
    name: &str,
    help: &str,
    metric: impl EncodeMetric,
) -> fmt::Result {
    metric.encode(out.encode_descriptor(name, help, None, metric.metric_type())?)
}

fn family<M: EncodeMetric + TypedMetric>(
    out: &mut DescriptorEncoder,
    [name, help, label]: [&str; 3],
    mut members: impl Iterator<Item = (&'static str, M)>,
) -> fmt::Result {
    let mut out = out.encode_descriptor(name, help, None, M::TYPE)?;
    members.try_for_each(|(value, metric)| metric.encode(out.encode_family(&[(label, value)])?))
}
