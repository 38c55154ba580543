//! What a region tells the client.

use super::reader::Reader;
use super::{Description, Kind, Malformed, Packet, avatars};
use crate::motion::Motion;
use crate::printable;

/// `AgentID` and `SessionID`.
const AGENT_DATA: usize = 32;
/// `RegionHandle` and `TimeDilation`.
const REGION_DATA: usize = 10;

/// A message from the region, with only the fields that the client acts on.
#[derive(Debug, Clone, PartialEq)]
pub enum Notice {
    /// These packets have arrived.
    PacketAck(Vec<u32>),
    /// A ping, and the number to answer it with.
    StartPingCheck(u8),
    /// The region's greeting, with its name.
    RegionHandshake(String),
    /// The client's avatar is in the region, here.
    AgentMovementComplete([f64; 3]),
    /// The avatars among the objects described.
    ObjectUpdate(Vec<Description>),
    /// The avatars among the objects that moved, each with its local id.
    ImprovedTerseObjectUpdate(Vec<(u32, Motion)>),
    /// The objects with these local ids are gone.
    KillObject(Vec<u32>),
    /// The client's avatar has been teleported to here.
    TeleportLocal([f64; 3]),
    /// The logout is done.
    LogoutReply,
    /// The client is thrown out, for this reason.
    KickUser(String),
    /// The region hangs up: `DisableSimulator` or `CloseCircuit`.
    Closed,
    /// A message that the client has no use for.
    Skipped(Kind),
}

impl Notice {
    /// Reads a packet's body. Messages grow at their ends, so whatever is left over is ignored.
    pub fn decode(packet: &Packet) -> Result<Self, Malformed> {
        let mut body = Reader(&packet.body);
        Ok(match packet.kind {
            Kind::PACKET_ACK => Self::PacketAck(body.blocks(Reader::u32)?),
            Kind::START_PING_CHECK => Self::StartPingCheck(body.u8()?),
            Kind::REGION_HANDSHAKE => {
                body.skip(5)?; // RegionFlags, SimAccess
                Self::RegionHandshake(text(body.short_field()?))
            }
            Kind::AGENT_MOVEMENT_COMPLETE => {
                body.skip(AGENT_DATA)?;
                Self::AgentMovementComplete(body.vector()?)
            }
            Kind::OBJECT_UPDATE => {
                body.skip(REGION_DATA)?;
                Self::ObjectUpdate(body.blocks(avatars::full)?.into_iter().flatten().collect())
            }
            Kind::IMPROVED_TERSE_OBJECT_UPDATE => {
                body.skip(REGION_DATA)?;
                let moved = body.blocks(avatars::terse)?;
                Self::ImprovedTerseObjectUpdate(moved.into_iter().flatten().collect())
            }
            Kind::KILL_OBJECT => Self::KillObject(body.blocks(Reader::u32)?),
            Kind::TELEPORT_LOCAL => {
                body.skip(20)?; // AgentID, LocationID
                Self::TeleportLocal(body.vector()?)
            }
            Kind::LOGOUT_REPLY => Self::LogoutReply,
            Kind::KICK_USER => {
                body.skip(6 + AGENT_DATA)?; // TargetIP and TargetPort come first
                Self::KickUser(text(body.long_field()?))
            }
            Kind::DISABLE_SIMULATOR | Kind::CLOSE_CIRCUIT => Self::Closed,
            other => Self::Skipped(other),
        })
    }
}

fn text(field: &[u8]) -> String {
    printable(&String::from_utf8_lossy(field))
}
