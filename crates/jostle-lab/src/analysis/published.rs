//! The numbers in Tables I and II of Esch, Ooi and Scholtes, "Evaluation of the HyperVerse avatar
//! management scheme based on the analysis of Second Life traces".

/// What the paper reports for one Second Life region: over 24 hours, at an AoI radius of 64 m.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Published {
    /// Distinct avatars.
    pub avatars: usize,
    /// The mean number online.
    pub online_mean: f64,
    /// The mean density.
    pub density: f64,
    /// The mean period of cover in seconds, under the sufficient and the necessary condition.
    pub period_mean_s: [f64; 2],
}

impl Published {
    /// Crowded, fast and spread out.
    pub const FREEBIES: Self =
        Self { avatars: 3153, online_mean: 84.63, density: 14.67, period_mean_s: [276.0, 309.0] };
    /// Crowded.
    pub const ISIS: Self =
        Self { avatars: 2735, online_mean: 83.10, density: 14.32, period_mean_s: [385.0, 382.0] };
    /// Crowded, still, and packed into one part of the region.
    pub const PHARM: Self =
        Self { avatars: 1537, online_mean: 93.01, density: 16.05, period_mean_s: [1739.0, 1730.0] };
    /// Sparse.
    pub const ROSS: Self =
        Self { avatars: 560, online_mean: 24.49, density: 4.31, period_mean_s: [675.0, 704.0] };
}
