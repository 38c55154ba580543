//! Message numbers, and their names.

use std::fmt;

use super::Malformed;
use super::reader::Reader;

/// Each of these before a number moves it to a rarer class.
const ESCAPE: u8 = 0xff;

/// A message's number. The more frequent the message, the fewer bytes that takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// One byte, below 255.
    High(u8),
    /// Two bytes, the last below 255.
    Medium(u8),
    /// Four bytes.
    Low(u16),
}

/// Makes a constant for each message, and the table of their names.
macro_rules! kinds {
    ($($constant:ident = $class:ident($number:literal) $name:literal,)*) => {
        impl Kind {
            $(#[doc = concat!("`", $name, "`")]
            pub const $constant: Self = Self::$class($number);)*

            /// Its name in the protocol, if it is one that a plain stay in a region brings.
            pub fn name(self) -> Option<&'static str> {
                match self {
                    $(Self::$constant => Some($name),)*
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    START_PING_CHECK = High(1) "StartPingCheck",
    COMPLETE_PING_CHECK = High(2) "CompletePingCheck",
    AGENT_UPDATE = High(4) "AgentUpdate",
    LAYER_DATA = High(11) "LayerData",
    OBJECT_UPDATE = High(12) "ObjectUpdate",
    IMPROVED_TERSE_OBJECT_UPDATE = High(15) "ImprovedTerseObjectUpdate",
    KILL_OBJECT = High(16) "KillObject",
    AVATAR_ANIMATION = High(20) "AvatarAnimation",
    COARSE_LOCATION_UPDATE = Medium(6) "CoarseLocationUpdate",
    USE_CIRCUIT_CODE = Low(3) "UseCircuitCode",
    TELEPORT_LOCATION_REQUEST = Low(63) "TeleportLocationRequest",
    TELEPORT_LOCAL = Low(64) "TeleportLocal",
    TELEPORT_START = Low(73) "TeleportStart",
    AGENT_THROTTLE = Low(81) "AgentThrottle",
    SIM_STATS = Low(140) "SimStats",
    REGION_HANDSHAKE = Low(148) "RegionHandshake",
    REGION_HANDSHAKE_REPLY = Low(149) "RegionHandshakeReply",
    SIMULATOR_VIEWER_TIME_MESSAGE = Low(150) "SimulatorViewerTimeMessage",
    DISABLE_SIMULATOR = Low(152) "DisableSimulator",
    AVATAR_APPEARANCE = Low(158) "AvatarAppearance",
    KICK_USER = Low(163) "KickUser",
    PARCEL_OVERLAY = Low(196) "ParcelOverlay",
    COMPLETE_AGENT_MOVEMENT = Low(249) "CompleteAgentMovement",
    AGENT_MOVEMENT_COMPLETE = Low(250) "AgentMovementComplete",
    LOGOUT_REQUEST = Low(252) "LogoutRequest",
    LOGOUT_REPLY = Low(253) "LogoutReply",
    GENERIC_MESSAGE = Low(261) "GenericMessage",
    PACKET_ACK = Low(0xfffb) "PacketAck",
    CLOSE_CIRCUIT = Low(0xfffd) "CloseCircuit",
}

impl Kind {
    pub(super) fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        match reader.u8()? {
            ESCAPE => match reader.u8()? {
                ESCAPE => Ok(Self::Low(u16::from_be_bytes(reader.array()?))),
                number => Ok(Self::Medium(number)),
            },
            number => Ok(Self::High(number)),
        }
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        match self {
            Self::High(number) => vec![number],
            Self::Medium(number) => vec![ESCAPE, number],
            Self::Low(number) => [[ESCAPE; 2], number.to_be_bytes()].concat(),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "{self:?}"),
        }
    }
}
