//! Lays out one panel as SVG: title, axes, grid and legend.

use super::Series;
use super::axis::Scale;
use super::marks::Pen;
use super::markup::markup;
use super::series::Mark;

/// Two panels fit across the page, and one fits a paper's column with legible text.
const WIDTH: f64 = 480.0;
const LEFT: f64 = 62.0;
const TOP: f64 = 28.0;
const PLOT_WIDTH: f64 = 396.0;
const PLOT_HEIGHT: f64 = 220.0;
/// Room below the plot for the ticks and the axis label.
const FOOT: f64 = 46.0;
const LEGEND_ROW: f64 = 18.0;
const LEGEND_KEY: f64 = 32.0;
/// A generous mean width of a character, since text cannot be measured here.
const CHARACTER: f64 = 6.6;
/// A map thinner than this would leave no room for its ticks.
const THINNEST_MAP: f64 = 40.0;

/// The plotting area, and what its directions mean.
pub(super) struct Canvas {
    x: Scale,
    y: Scale,
    width: f64,
    height: f64,
}

impl Canvas {
    pub fn new(x: Scale, y: Scale, to_scale: bool) -> Self {
        let (width, height) = if to_scale {
            let side = |span: f64| (PLOT_WIDTH * span / x.span().max(y.span())).max(THINNEST_MAP);
            (side(x.span()), side(y.span()))
        } else {
            (PLOT_WIDTH, PLOT_HEIGHT)
        };
        Self { x, y, width, height }
    }

    pub fn draw(&self, title: &str, x_label: &str, y_label: &str, series: &[Series]) -> String {
        let bottom = TOP + self.height;
        let (legend, end) = legend(series, bottom + FOOT);
        let middle = LEFT + self.width / 2.0;
        [
            format!(
                "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"{WIDTH}\" \
                 height=\"{end:.0}\" viewBox=\"0 0 {WIDTH} {end:.0}\" font-size=\"12\" \
                 font-family=\"Helvetica, Arial, sans-serif\" fill=\"#1a1a1a\">\n\
                 <title>{}</title>\n",
                markup(&format!("{title} {y_label} by {x_label}")),
            ),
            text(LEFT, 17.0, "font-weight=\"bold\" font-size=\"13\"", &shorten(title, PLOT_WIDTH)),
            self.grid(),
            self.data(series),
            text(middle, bottom + 35.0, "text-anchor=\"middle\"", x_label),
            text(
                -TOP - self.height / 2.0,
                13.0,
                "text-anchor=\"middle\" transform=\"rotate(-90)\"",
                y_label,
            ),
            legend,
            "</svg>\n".to_owned(),
        ]
        .concat()
    }

    fn across(&self, x: f64) -> Option<f64> {
        Some(LEFT + self.width * self.x.share(x)?)
    }

    fn down(&self, y: f64) -> Option<f64> {
        Some(TOP + self.height * (1.0 - self.y.share(y)?))
    }

    fn grid(&self) -> String {
        let (bottom, right) = (TOP + self.height, LEFT + self.width);
        let (mut lines, mut labels) = (String::new(), String::new());
        let room = self.width / self.x.ticks.len().max(1) as f64;
        let mut free_from = 0.0;
        for (value, label) in &self.x.ticks {
            let Some(x) = self.across(*value) else {
                continue;
            };
            lines += &format!("M{x:.1} {TOP}V{:.1}", bottom + 4.0);
            // A name can be cut short, but a number can only be left out.
            let label =
                if label.parse::<f64>().is_ok() { label.clone() } else { shorten(label, room) };
            let half = CHARACTER * label.chars().count() as f64 / 2.0;
            if x - half >= free_from {
                labels += &text(x, bottom + 17.0, "text-anchor=\"middle\"", &label);
                free_from = x + half;
            }
        }
        let mut free_above = f64::INFINITY;
        for (value, label) in &self.y.ticks {
            let Some(y) = self.down(*value) else { continue };
            lines += &format!("M{} {y:.1}H{right:.1}", LEFT - 4.0);
            if y <= free_above {
                labels += &text(LEFT - 7.0, y + 4.0, "text-anchor=\"end\"", label);
                free_above = y - 14.0;
            }
        }
        format!(
            "<path d=\"{lines}\" stroke=\"#e4e4e4\"/>\n\
             <path d=\"M{LEFT} {TOP}V{bottom:.1}H{right:.1}\" stroke=\"#1a1a1a\" fill=\"none\"/>\n{labels}",
        )
    }

    fn data(&self, all: &[Series]) -> String {
        /// The share of a category's width that its bars fill.
        const FILL: f64 = 0.8;
        let group = FILL * self.width / self.x.span();
        let bar = group / all.iter().filter(|series| series.mark == Mark::Bars).count() as f64;
        let base = self.down(0.0).unwrap_or(f64::INFINITY).clamp(TOP, TOP + self.height);
        let mut offset = -group / 2.0;
        let mut svg = String::new();
        for series in all {
            let pen = Pen::of(series);
            let place = |&(x, y): &(f64, f64)| self.across(x).zip(self.down(y));
            let points: Vec<_> = series.points.iter().filter_map(place).collect();
            svg += &match series.mark {
                Mark::Line if points.len() > 1 => pen.line(&points),
                Mark::Steps if points.len() > 1 => pen.steps(&points),
                Mark::Cumulative => pen.steps(&self.across_the_plot(series, points)),
                Mark::MarkedLine => pen.line(&points) + &pen.markers(&points),
                Mark::Line | Mark::Steps | Mark::Dots => pen.markers(&points),
                Mark::Bars => {
                    let left = offset;
                    offset += bar;
                    points.iter().map(|&(x, y)| pen.bar(x + left, bar, y, base)).collect()
                }
            };
        }
        svg
    }

    /// Carries the `placed` points of a distribution to both edges. It enters at the share of the
    /// values that the axis cannot show.
    fn across_the_plot(&self, series: &Series, placed: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
        let Some(&(_, whole)) = series.points.last() else { return placed };
        let hidden = series.points.iter().rfind(|point| self.across(point.0).is_none());
        let level = |share| self.down(share).unwrap_or(f64::INFINITY).min(TOP + self.height);
        let entry = (LEFT, level(hidden.map_or(0.0, |point| point.1)));
        [vec![entry], placed, vec![(LEFT + self.width, level(whole))]].concat()
    }
}

/// The legend in rows from `top`, and where it ends.
fn legend(all: &[Series], top: f64) -> (String, f64) {
    let (mut svg, mut x, mut y) = (String::new(), LEFT, top + LEGEND_ROW / 2.0);
    let named = all.iter().filter(|series| !series.name.is_empty());
    let longest = named.clone().map(|series| series.name.chars().count()).max().unwrap_or(0);
    let width = (LEGEND_KEY + CHARACTER * longest as f64).min(PLOT_WIDTH);
    for series in named {
        let name = shorten(&series.name, PLOT_WIDTH - LEGEND_KEY);
        if x + width > WIDTH {
            (x, y) = (LEFT, y + LEGEND_ROW);
        }
        let (pen, stroke, centre) = (Pen::of(series), [(x, y), (x + 26.0, y)], [(x + 13.0, y)]);
        svg += &match series.mark {
            Mark::Line | Mark::Steps | Mark::Cumulative => pen.line(&stroke),
            Mark::MarkedLine => pen.line(&stroke) + &pen.markers(&centre),
            Mark::Dots => pen.markers(&centre),
            Mark::Bars => pen.bar(x + 12.0, 14.0, y - 5.0, y + 5.0),
        };
        svg += &text(x + LEGEND_KEY, y + 4.0, "", &name);
        x += width + 10.0;
    }
    let end = if svg.is_empty() { top } else { y + LEGEND_ROW };
    (svg, end)
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{}</text>\n", markup(content))
}

fn shorten(text: &str, room: f64) -> String {
    let fits = ((room / CHARACTER) as usize).max(2);
    if text.chars().count() <= fits {
        return text.to_owned();
    }
    text.chars().take(fits - 1).chain(['…']).collect()
}
