//! Why a client ended before it was told to.

use std::io;

use crate::grid::{Interruption, LoginError};
use crate::session::Ending;

/// Why a client ended before it was told to.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum ClientError {
    #[error(transparent)]
    Login(#[from] LoginError),
    #[error(transparent)]
    Region(#[from] Ending),
    #[error(transparent)]
    Interrupted(#[from] Interruption),
    #[error("the grid put the avatar in the region {found:?}, not in {wanted:?}; see --region")]
    OtherRegion { found: String, wanted: String },
    #[error("the region is only {0} m wide; give --region-size {0}")]
    SmallRegion(u32),
    #[error("cannot join the overlay: {0}")]
    Join(#[from] jostle::JoinError),
    #[error("the overlay refused the avatar's position: {0}")]
    Pose(#[from] jostle::PoseError),
    #[error("cannot write the log of its tables: {0}")]
    Log(io::Error),
    #[error("cannot get a socket or a thread: {0}")]
    System(#[from] io::Error),
}
