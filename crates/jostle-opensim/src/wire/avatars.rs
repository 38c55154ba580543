//! The blocks in which a region describes objects, of which only the avatars matter here.

use uuid::Uuid;

use super::Malformed;
use super::reader::Reader;
use crate::motion::Motion;
use crate::printable;

/// The `PCode` of an avatar.
const AVATAR: u8 = 47;
/// An avatar's motion starts with the plane that it stands on.
const FOOT_PLANE: usize = 16;
/// A terse update scales its velocities to this many metres a second.
const TERSE_SPEED: f64 = 128.0;

/// An avatar, as `ObjectUpdate` describes it.
#[derive(Debug, Clone, PartialEq)]
pub struct Description {
    /// The number by which later updates name it.
    pub local_id: u32,
    /// Its account.
    pub agent: Uuid,
    /// Its first and last name.
    pub name: String,
    /// Whether it sits on an object, in which case its motion is relative to that.
    pub seated: bool,
    /// Where it is.
    pub motion: Motion,
}

/// One block of `ObjectUpdate`.
pub(super) fn full(block: &mut Reader) -> Result<Option<Description>, Malformed> {
    let local_id = block.u32()?;
    block.skip(1)?; // State
    let agent = block.uuid()?;
    block.skip(4)?; // CRC
    let code = block.u8()?;
    block.skip(14)?; // Material, ClickAction, Scale
    let mut data = Reader(block.short_field()?);
    let seated = block.u32()? != 0;
    block.skip(27)?; // UpdateFlags, and the shape from PathCurve to ProfileHollow
    block.long_field()?; // TextureEntry
    block.short_field()?; // TextureAnim
    let name_values = block.long_field()?;
    block.long_field()?; // Data
    block.short_field()?; // Text
    block.skip(4)?; // TextColor
    block.short_field()?; // MediaURL
    block.short_field()?; // PSBlock
    block.short_field()?; // ExtraParams
    block.skip(66)?; // the sound and the joint
    if code != AVATAR {
        return Ok(None);
    }

    data.skip(FOOT_PLANE)?;
    let (position, velocity, _acceleration) = (data.vector()?, data.vector()?, data.vector()?);
    // A unit quaternion without its w, which is not negative.
    let [x, y, z] = data.vector()?;
    let w = (1.0 - x * x - y * y - z * z).max(0.0).sqrt();
    let motion = Motion { position, velocity, heading: heading(z, w) };
    Ok(Some(Description { local_id, agent, name: name(name_values), seated, motion }))
}

/// One block of `ImprovedTerseObjectUpdate`: an avatar's local id, and its motion.
pub(super) fn terse(block: &mut Reader) -> Result<Option<(u32, Motion)>, Malformed> {
    let mut data = Reader(block.short_field()?);
    block.long_field()?; // TextureEntry
    let (local_id, _state, is_avatar) = (data.u32()?, data.u8()?, data.u8()? != 0);
    if !is_avatar {
        return Ok(None);
    }

    data.skip(FOOT_PLANE)?;
    let position = data.vector()?;
    let mut speed = || data.quantised(TERSE_SPEED);
    let velocity = [speed()?, speed()?, speed()?];
    data.skip(10)?; // the acceleration, and the rotation's x and y
    let heading = heading(data.quantised(1.0)?, data.quantised(1.0)?);
    Ok(Some((local_id, Motion { position, velocity, heading })))
}

/// An avatar stands upright, so two parts of its quaternion say which way it faces.
fn heading(z: f64, w: f64) -> f32 {
    2.0 * z.atan2(w) as f32
}

/// The name in lines such as `FirstName STRING RW SV Ada`.
fn name(name_values: &[u8]) -> String {
    let text = String::from_utf8_lossy(name_values);
    let value = |key: &str| {
        let line = text.lines().find(|line| line.starts_with(key));
        line.and_then(|line| line.splitn(5, ' ').nth(4)).unwrap_or_default()
    };
    printable(&format!("{} {}", value("FirstName "), value("LastName ")))
}
