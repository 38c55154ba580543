//! BonnMotion's `.movements`: one node a line, as waypoints `t x y` or `t x y z`.
//!
//! The `.params` file is not consulted: its `dim` does not say how many numbers a waypoint has.

use super::number::number;
use super::waypoints::Routes;
use crate::trace::text::{Head, Text, comment};
use crate::trace::{ReadOptions, Sample, Source, Trace, TraceError};

/// Lines of up to this many numbers could as well be a table's rows.
const WIDEST_TABLE: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Dimensions {
    Two,
    Three,
}

impl Dimensions {
    /// Whichever makes more of the lines into waypoints in time order.
    pub fn of(head: &Head) -> Result<Self, TraceError> {
        if head.comments().any(|(_, text)| text.trim().eq_ignore_ascii_case("3D")) {
            return Ok(Self::Three);
        }
        let fitting = |this: Self| head.content().filter(|line| this.fits(&line.text)).count();
        let (two, three) = (fitting(Self::Two), fitting(Self::Three));
        if two == three && two > 0 {
            return Err(TraceError::new(
                "the waypoints read both as `t x y` and as `t x y z`; \
                 say which with --format bonnmotion-2d or --format bonnmotion-3d",
            ));
        }
        Ok(if three > two { Self::Three } else { Self::Two })
    }

    fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Two => &["t", "x", "y"],
            Self::Three => &["t", "x", "y", "z"],
        }
    }

    fn fits(self, line: &str) -> bool {
        self.route(line, 0).is_ok()
    }

    fn route(self, text: &str, line: u64) -> Result<Vec<Sample>, TraceError> {
        let fields = self.fields();
        let words = text.split_whitespace().zip(fields.iter().cycle());
        let numbers: Vec<f64> =
            words.map(|(word, field)| number(field, word, line)).collect::<Result<_, _>>()?;
        if !numbers.len().is_multiple_of(fields.len()) {
            let (count, fields) = (numbers.len(), fields.join(" "));
            let cause = format!("{count} numbers do not make whole waypoints `{fields}`");
            return Err(TraceError::at(line, cause));
        }
        let route: Vec<_> = numbers
            .chunks(fields.len())
            .map(|n| Sample { t: n[0], position: [n[1], n[2], n.get(3).copied().unwrap_or(0.0)] })
            .collect();
        if let Some(leg) = route.windows(2).find(|leg| leg[1].t < leg[0].t) {
            let cause = format!("time runs backwards, from {} to {}", leg[0].t, leg[1].t);
            return Err(TraceError::at(line, cause));
        }
        Ok(route)
    }
}

pub(super) fn recognises(name: &str, head: &Head) -> bool {
    let name = name.to_ascii_lowercase();
    // Most lines rather than all, so that a damaged one is reported with its number.
    let mostly = |dimensions: Dimensions| {
        let routes = head.content().filter(|line| dimensions.fits(&line.text));
        let wide = routes.clone().any(|line| line.text.split_whitespace().count() > WIDEST_TABLE);
        wide && 4 * routes.count() >= 3 * head.content().count()
    };
    name.trim_end_matches(".gz").ends_with(".movements")
        || mostly(Dimensions::Two)
        || mostly(Dimensions::Three)
}

pub(super) fn read(
    dimensions: Dimensions,
    mut text: Text,
    options: &ReadOptions,
) -> Result<Trace, TraceError> {
    let mut routes = Routes::new(options);
    let (mut nodes, mut end) = (0, f64::NEG_INFINITY);
    let mut standing = Vec::new();
    let mut content = String::new();
    while let Some(line) = text.next_line(&mut content)? {
        if content.trim().is_empty() || comment(&content).is_some() {
            continue;
        }
        let route = dimensions.route(&content, line)?;
        if let [only] = route[..] {
            standing.push((nodes, line, only));
        }
        routes.begin(nodes.to_string());
        for waypoint in route {
            end = end.max(waypoint.t);
            routes.pass(line, waypoint)?;
        }
        nodes += 1;
    }
    // A lone waypoint is a node that never moves.
    for (node, line, waypoint) in standing {
        routes.begin(node.to_string());
        routes.pass(line, Sample { t: end, ..waypoint })?;
    }
    let columns = format!("waypoints {}", dimensions.fields().join(" "));
    routes.finish(Source::new("BonnMotion", columns), options)
}
