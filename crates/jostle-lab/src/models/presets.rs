//! The five regions of the two papers.
//!
//! Only the populations are fitted to published numbers. The habits put the papers' descriptions
//! into figures, and are not tuned to any result.

use super::region::{Habits, Region, USUAL_SIDE_M};
use super::schedule::{Attendance, Online};
use crate::analysis::Published;

const DAY_S: f64 = 86_400.0;
const HOUR_S: f64 = 3600.0;
/// The HyperVerse paper's traces have a sample every 10 s.
const CRAWLER_INTERVAL_S: f64 = 10.0;

impl Region {
    fn new(interval: f64, attendance: Attendance, habits: Habits) -> Self {
        Self {
            side: USUAL_SIDE_M,
            duration: attendance.cycle,
            seed: 1,
            interval,
            attendance,
            habits,
        }
    }

    fn for_a_day(published: Published, stay_spread: f64, swing: f64, habits: Habits) -> Self {
        let (avatars, online) = (published.avatars, Online::Mean(published.online_mean));
        let attendance = Attendance { cycle: DAY_S, avatars, online, stay_spread, swing };
        Self::new(CRAWLER_INTERVAL_S, attendance, habits)
    }

    /// A day in a crowded region whose avatars are spread out and often on the move.
    pub fn freebies() -> Self {
        let habits = Habits {
            hot_spots: 12,
            hot_spot_spread: 20.0,
            roaming: 0.3,
            teleporting: 0.05,
            moving: 0.15..0.4,
        };
        Self::for_a_day(Published::FREEBIES, 1.2, 0.1, habits)
    }

    /// A day in a crowded region with a few main attractions.
    pub fn isis() -> Self {
        let habits = Habits {
            hot_spots: 5,
            hot_spot_spread: 15.0,
            roaming: 0.1,
            teleporting: 0.05,
            moving: 0.05..0.2,
        };
        Self::for_a_day(Published::ISIS, 1.2, 0.1, habits)
    }

    /// A day in a camping region, where most avatars stand in one small area for up to hours.
    pub fn pharm() -> Self {
        let habits = Habits {
            hot_spots: 1,
            hot_spot_spread: 10.0,
            roaming: 0.03,
            teleporting: 0.05,
            moving: 0.0001..0.005,
        };
        Self::for_a_day(Published::PHARM, 1.6, 0.1, habits)
    }

    /// A day in a sparse region that is nearly empty at night.
    pub fn ross() -> Self {
        let habits = Habits {
            hot_spots: 4,
            hot_spot_spread: 15.0,
            roaming: 0.15,
            teleporting: 0.05,
            moving: 0.02..0.15,
        };
        Self::for_a_day(Published::ROSS, 1.2, 0.8, habits)
    }

    /// The busiest hour of the Delaunay paper's region: 207 avatars, up to 84 at once, sampled every
    /// second. They move for 10 to 30% of their time.
    pub fn japan_resort() -> Self {
        let attendance = Attendance {
            cycle: HOUR_S,
            avatars: 207,
            online: Online::Peak(84.0),
            stay_spread: 1.0,
            swing: 0.2,
        };
        let habits = Habits {
            hot_spots: 5,
            hot_spot_spread: 15.0,
            roaming: 0.1,
            teleporting: 0.05,
            moving: 0.1..0.3,
        };
        Self::new(1.0, attendance, habits)
    }
}
