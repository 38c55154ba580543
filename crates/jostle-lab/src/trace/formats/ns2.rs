//! ns-2 movement scripts: start positions, then orders to head somewhere at some speed.

use std::collections::BTreeMap;

use super::number::number;
use super::waypoints::Routes;
use crate::trace::error::quoted;
use crate::trace::limits::{MAX_ROWS, too_many_rows};
use crate::trace::text::{Head, Text, comment};
use crate::trace::{ReadOptions, Sample, Source, Trace, TraceError};

const NODE: &str = "$node_(";
const AXES: [&str; 3] = ["X_", "Y_", "Z_"];

#[derive(Clone, Copy)]
enum Action {
    Place { axis: usize, value: f64 },
    Head { to: [f64; 2], speed: f64 },
}

struct Order {
    line: u64,
    t: f64,
    action: Action,
}

pub(super) fn recognises(head: &Head) -> bool {
    head.content().any(|line| {
        let text = line.text.trim_start();
        text.starts_with(NODE) || text.starts_with("$ns_ at")
    })
}

pub(super) fn read(mut text: Text, options: &ReadOptions) -> Result<Trace, TraceError> {
    let mut nodes = BTreeMap::<String, Vec<Order>>::new();
    let (mut content, mut orders) = (String::new(), 0);
    while let Some(line) = text.next_line(&mut content)? {
        if let Some((id, order)) = parse(&content, line)? {
            orders += 1;
            if orders > MAX_ROWS {
                return Err(too_many_rows(line));
            }
            nodes.entry(id.to_owned()).or_default().push(order);
        }
    }

    let (mut routes, mut rests) = (Routes::new(options), Vec::new());
    for (id, orders) in nodes {
        let route = follow(&id, orders)?;
        routes.begin(id.clone());
        for &(line, waypoint) in &route {
            routes.pass(line, waypoint)?;
        }
        rests.extend(route.last().map(|&(line, waypoint)| (id, line, waypoint)));
    }
    // Nodes never leave, so each waits where it is until the last one has arrived.
    let end = rests.iter().map(|(_, _, rest)| rest.t).fold(0.0, f64::max);
    for (id, line, rest) in rests.into_iter().filter(|(_, _, rest)| rest.t < end) {
        routes.begin(id);
        routes.pass(line, Sample { t: end, ..rest })?;
    }
    routes.finish(Source::new("ns-2 movement script", "set X_ Y_ Z_, setdest"), options)
}

/// The order on a line, if it moves a node. Scripts hold many other commands.
fn parse(text: &str, line: u64) -> Result<Option<(&str, Order)>, TraceError> {
    if comment(text).is_some() || !text.contains(NODE) {
        return Ok(None);
    }
    let separator = |c: char| c.is_whitespace() || "\"{};\\".contains(c);
    let words = text.split(separator).filter(|word| !word.is_empty());
    let words: Vec<&str> = words.take_while(|word| !word.starts_with('#')).collect();
    let (t, command) = match &words[..] {
        [_, "at", t, command @ ..] => (number("the time", t, line)?, command),
        command => (0.0, command),
    };
    let id = command.first().and_then(|node| node.strip_prefix(NODE)?.strip_suffix(')'));
    let Some(id) = id else { return Ok(None) };
    let action = match command[1..] {
        ["setdest", x, y, speed] => Action::Head {
            to: [number("x", x, line)?, number("y", y, line)?],
            speed: number("the speed", speed, line)?,
        },
        ["setdest", ..] => return Err(TraceError::at(line, "setdest takes x, y and a speed")),
        ["set", name, ref value @ ..] => match AXES.iter().position(|axis| *axis == name) {
            Some(axis) => Action::Place { axis, value: number(name, &value.join(" "), line)? },
            None => return Ok(None),
        },
        _ => return Ok(None),
    };
    if t < 0.0 || matches!(action, Action::Head { speed, .. } if speed < 0.0) {
        return Err(TraceError::at(line, "neither a time nor a speed may be negative"));
    }
    Ok(Some((id, Order { line, t, action })))
}

/// Carries out one node's orders, and gives its waypoints with the lines that caused them.
fn follow(id: &str, mut orders: Vec<Order>) -> Result<Vec<(u64, Sample)>, TraceError> {
    orders.sort_by(|a, b| a.t.total_cmp(&b.t));
    let mut route: Vec<(u64, Sample)> = Vec::new();
    let mut arrival: Option<(u64, Sample)> = None;
    for together in orders.chunk_by(|a, b| a.t == b.t) {
        let (line, t) = (together[0].line, together[0].t);
        let mut position = [f64::NAN, f64::NAN, 0.0];
        if let Some(&(_, last)) = route.last() {
            position = last.position;
            if let Some((ordered, goal)) = arrival.take() {
                if goal.t <= t {
                    route.push((ordered, goal));
                    position = goal.position;
                } else {
                    position = last.towards(&goal, (t - last.t) / (goal.t - last.t));
                }
            }
            route.push((line, Sample { t, position }));
        }

        let mut heading = None;
        for order in together {
            match order.action {
                Action::Place { axis, value } => position[axis] = value,
                Action::Head { to, speed } => heading = Some((order.line, to, speed)),
            }
        }
        if position.iter().any(|value| value.is_nan()) {
            let cause = format!("node {} has no start position; set its X_ and Y_", quoted(id));
            return Err(TraceError::at(line, cause));
        }
        route.push((line, Sample { t, position }));
        arrival = heading.filter(|&(_, _, speed)| speed > 0.0).map(|(line, [x, y], speed)| {
            let t = t + (x - position[0]).hypot(y - position[1]) / speed;
            (line, Sample { t, position: [x, y, position[2]] })
        });
    }
    route.extend(arrival);
    Ok(route)
}
