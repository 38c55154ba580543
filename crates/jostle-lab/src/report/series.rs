//! One named set of points in a plot.

/// How a series is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Line,
    MarkedLine,
    Steps,
    /// Steps that rise from 0 to 1, drawn across the whole plot.
    Cumulative,
    Dots,
    Bars,
}

/// One named set of points. Within a figure, series of one name look the same.
#[derive(Debug, Clone)]
pub struct Series {
    pub(super) name: String,
    pub(super) mark: Mark,
    pub(super) points: Vec<(f64, f64)>,
    pub(super) colour: Option<usize>,
    pub(super) dashes: usize,
}

impl Series {
    fn new(name: &str, mark: Mark, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
        Self { name: name.to_owned(), mark, points, colour: None, dashes: 0 }
    }

    /// A line through the points. Here and below, points that are not finite are left out.
    pub fn line(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(name, Mark::Line, points)
    }

    /// A few measurements, each marked, with a line to guide the eye.
    pub fn marked_line(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(name, Mark::MarkedLine, points)
    }

    /// A value that holds from each point until the next.
    pub fn steps(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(name, Mark::Steps, points)
    }

    /// Unconnected points.
    pub fn dots(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(name, Mark::Dots, points)
    }

    /// One bar for each of an [`Axis::categories`](super::Axis::categories), in order.
    pub fn bars(name: &str, heights: impl IntoIterator<Item = f64>) -> Self {
        Self::new(name, Mark::Bars, (0..).map(f64::from).zip(heights))
    }

    /// The cumulative distribution of `values`.
    pub fn cdf(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::cdf_of_counts(name, values.into_iter().map(|value| (value, 1)))
    }

    /// The cumulative distribution of values, each given with how often it occurs.
    pub fn cdf_of_counts(name: &str, counts: impl IntoIterator<Item = (f64, u64)>) -> Self {
        let mut counts: Vec<_> =
            counts.into_iter().filter(|(value, _)| value.is_finite()).collect();
        counts.sort_by(|a, b| a.0.total_cmp(&b.0));
        let total: u64 = counts.iter().map(|(_, count)| count).sum();
        let mut so_far = 0;
        let points = counts.chunk_by(|a, b| a.0 == b.0).map(|equal| {
            so_far += equal.iter().map(|(_, count)| count).sum::<u64>();
            (equal[0].0, so_far as f64 / total as f64)
        });
        Self::new(name, Mark::Cumulative, points)
    }

    /// Takes the palette's `index`th colour, to match another series or another figure.
    pub fn colour(self, index: usize) -> Self {
        Self { colour: Some(index), ..self }
    }

    /// Dashes the line and hollows the markers, to tell apart two series of one colour.
    pub fn dashed(self, dashed: bool) -> Self {
        self.dashes(dashed.into())
    }

    /// Takes the `index`th pattern of dashes, of which the first is solid. Lines that differ so stay
    /// apart in print without colour, and show through one another where they coincide.
    pub fn dashes(self, index: usize) -> Self {
        Self { dashes: index, ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.points.is_empty()
    }
}
