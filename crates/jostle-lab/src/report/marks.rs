//! Draws lines, markers and bars, at positions given in pixels.

use std::collections::HashSet;

use super::Series;

/// Okabe and Ito's colours, which stay distinct under the common kinds of colour-blindness.
/// Their yellow is too faint on white, and gives way to a grey.
const PALETTE: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888"];
/// Circle, square, triangle and diamond, so that markers differ in print without colour too.
const SHAPES: [&str; 4] = [
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0z",
    "m-2.7-2.7h5.4v5.4h-5.4z",
    "m0-3.6l3.3 6h-6.6z",
    "m0-3.7l3.7 3.7l-3.7 3.7l-3.7-3.7z",
];
/// Solid first. Each pattern repeats within a legend's key.
const DASHES: [&str; 7] = ["none", "5 3", "9 3 2 3", "3 3", "10 6", "16 2", "1.5 2"];
/// Points to a pixel beyond which detail is thinned, to bound the size of the page.
const RESOLUTION: f64 = 2.0;
/// A line of more points than this is a noisy signal, and reads better when thin.
const DENSE: usize = 400;

type Point = (f64, f64);

/// The look of one series.
pub(super) struct Pen {
    colour: &'static str,
    shape: &'static str,
    dashes: usize,
}

impl Pen {
    pub fn of(series: &Series) -> Self {
        let index = series.colour.unwrap_or(0);
        let (colour, shape) = (PALETTE[index % PALETTE.len()], SHAPES[index % SHAPES.len()]);
        Self { colour, shape, dashes: series.dashes % DASHES.len() }
    }

    pub fn line(&self, points: &[Point]) -> String {
        self.stroke(points, if points.len() > DENSE { 0.8 } else { 1.6 })
    }

    pub fn steps(&self, points: &[Point]) -> String {
        let corners = points.windows(2).flat_map(|step| [step[0], (step[1].0, step[0].1)]);
        self.stroke(&corners.chain(points.last().copied()).collect::<Vec<_>>(), 1.6)
    }

    fn stroke(&self, points: &[Point], width: f64) -> String {
        let points: String = thin(points).iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        let dashes = DASHES[self.dashes];
        format!(
            "<polyline points=\"{points}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{width}\" \
             stroke-linejoin=\"round\" stroke-dasharray=\"{dashes}\"/>\n",
            self.colour,
        )
    }

    pub fn markers(&self, points: &[Point]) -> String {
        let mut taken = HashSet::new();
        let distinct =
            points.iter().filter(|(x, y)| taken.insert((x.round() as i64, y.round() as i64)));
        let path: String = distinct.map(|(x, y)| format!("M{x:.1} {y:.1}{}", self.shape)).collect();
        format!("<path d=\"{path}\" {}/>\n", self.paint())
    }

    pub fn bar(&self, left: f64, width: f64, top: f64, base: f64) -> String {
        let (left, right) = (left + 1.0, left + width - 1.0);
        format!(
            "<path d=\"M{left:.1} {base:.1}V{top:.1}H{right:.1}V{base:.1}z\" {}/>\n",
            self.paint()
        )
    }

    fn paint(&self) -> String {
        let fill = if self.dashes > 0 { "#fff" } else { self.colour };
        format!("fill=\"{fill}\" stroke=\"{}\"", self.colour)
    }
}

/// Of the points in each narrow column, keeps the first, the last and the extremes: the same picture.
fn thin(points: &[Point]) -> Vec<Point> {
    let column = |point: &Point| (point.0 * RESOLUTION) as i64;
    let mut kept = Vec::new();
    for run in points.chunk_by(|a, b| column(a) == column(b)) {
        let by_height = |a: &usize, b: &usize| run[*a].1.total_cmp(&run[*b].1);
        let extremes = [(0..run.len()).min_by(by_height), (0..run.len()).max_by(by_height)];
        let mut indices: Vec<usize> =
            extremes.into_iter().flatten().chain([0, run.len() - 1]).collect();
        indices.sort_unstable();
        indices.dedup();
        kept.extend(indices.into_iter().map(|index| run[index]));
    }
    kept
}
