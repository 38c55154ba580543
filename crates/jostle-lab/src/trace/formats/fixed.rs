//! Tables whose columns are fixed by the program that wrote them, and so are not named.

use std::collections::HashMap;

use crate::trace::TraceError;
use crate::trace::table::{DAY_S, Layout, time_of_day};
use crate::trace::text::{Head, Line};

/// A Second Life region's side, in metres.
const REGION_M: std::ops::RangeInclusive<f64> = 0.0..=256.0;
/// The NUS crawler looked about every 10 s.
const NUS_STEP_S: std::ops::RangeInclusive<f64> = 5.0..=15.0;

fn words(line: &Line) -> Vec<&str> {
    line.text.split_whitespace().collect()
}

/// The ONE's header is `minT maxT minX maxX minY maxY`, and may add `minZ maxZ`.
fn is_one_header(line: &Line) -> bool {
    let bounds: Result<Vec<f64>, _> = words(line).into_iter().map(str::parse).collect();
    bounds.is_ok_and(|bounds| {
        matches!(bounds.len(), 6 | 8) && bounds.chunks(2).all(|range| range[0] <= range[1])
    })
}

pub(super) fn is_one(head: &Head) -> bool {
    let mut lines = head.content();
    lines.next().is_some_and(is_one_header)
        && lines.next().is_some_and(|row| matches!(words(row).len(), 4 | 5))
}

pub(super) fn one(head: &Head) -> Result<Layout, TraceError> {
    let mut lines = head.content();
    let header = lines.next().filter(|line| is_one_header(line)).ok_or_else(|| {
        TraceError::new("The ONE's first line, `minT maxT minX maxX minY maxY`, is missing")
    })?;
    let row = lines.next().ok_or_else(TraceError::no_samples)?;
    let columns = if words(row).len() == 5 { "t,id,x,y,z" } else { "t,id,x,y" };
    Layout::fixed("The ONE", columns, header.number)
}

/// Seven bare columns could be anything, so the positions and the clock must fit as well.
pub(super) fn is_nus(head: &Head) -> bool {
    let mut latest = HashMap::new();
    let (mut rows, mut fitting, mut steps, mut on_beat) = (0, 0, 0, 0);
    for line in head.content() {
        rows += 1;
        let [_, time, id, x, y, _, _] = words(line)[..] else {
            continue;
        };
        let in_region = |text: &str| text.parse().is_ok_and(|value| REGION_M.contains(&value));
        let Some(t) = time.parse().ok().or_else(|| time_of_day(time)) else {
            continue;
        };
        fitting += usize::from(in_region(x) && in_region(y));
        if let Some(before) = latest.insert(id, t) {
            steps += 1;
            on_beat += usize::from(NUS_STEP_S.contains(&f64::rem_euclid(t - before, DAY_S)));
        }
    }
    2 * fitting > rows && 2 * on_beat > steps
}

pub(super) fn nus(head: &Head) -> Result<Layout, TraceError> {
    head.content().next().ok_or_else(TraceError::no_samples)?;
    Ok(Layout::fixed("NUS Second Life", "_,t,id,x,y,z,_", 0)?.in_time_order())
}
