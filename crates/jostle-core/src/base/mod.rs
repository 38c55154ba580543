//! What every other layer is written in: time, ids, poses and geometry.

pub(crate) mod codec;
mod geometry;
mod id;
mod pose;
mod time;
mod traffic;
mod vector;
mod version;

pub use self::geometry::{Cell, Condition, Disc, Point, covered_by_arcs};
pub use self::id::VisitId;
pub(crate) use self::id::{IdMap, IdSet};
pub use self::pose::{MAX_COORDINATE_M, MAX_SPEED_M_S, MAX_STATE, Pose, PoseError, Rotation};
pub(crate) use self::time::{AT_ONCE, Clock, Periodic};
pub use self::time::{Stamp, TICK, Time};
pub use self::traffic::{Dropped, Purpose, Traffic};
pub(crate) use self::vector::Vector;
pub use self::version::VERSION;
