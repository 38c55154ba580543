//! What the client tells a region.

use jostle_core::base::Point;
use uuid::Uuid;

use super::{Kind, MOST_ACKS, Packet};
use crate::motion::Motion;

/// The bits a second that the region may spend on resends, land, wind, clouds, objects, textures
/// and assets. Avatars count as objects, and must not be held back by a limit that we set.
const THROTTLES: [f32; 7] = [1e5, 2e5, 1e4, 1e4, 1e6, 1e4, 1e4];
/// A region lifts a destination that lies underground to the surface.
const UNDERGROUND: f32 = 0.0;
/// The way that an avatar faces after a teleport.
const EAST: [f32; 3] = [1.0, 0.0, 0.0];

/// Who the client is to a region, and which region that is. The login gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Agent {
    /// The account.
    pub id: Uuid,
    /// This login.
    pub session: Uuid,
    /// What the region expects in the first packet.
    pub circuit_code: u32,
    /// The region's south-west corner on the grid, in metres.
    pub corner: [u32; 2],
}

/// A message to the region.
#[derive(Debug, Clone, PartialEq)]
pub enum Request {
    /// Opens the circuit.
    UseCircuitCode,
    /// Asks to be put into the region.
    CompleteAgentMovement,
    /// Answers the region's greeting.
    RegionHandshakeReply,
    /// Says how much the region may send.
    AgentThrottle,
    /// Says where the camera is, with no key pressed.
    AgentUpdate {
        /// The camera looks out of the avatar's eyes.
        camera: Motion,
        /// How far it sees, in metres.
        far: f32,
    },
    /// Has the region walk the avatar to this point. It travels as a `GenericMessage`.
    Autopilot(Point),
    /// Has the region put the avatar on the ground at this point.
    TeleportLocationRequest(Point),
    /// Acknowledges packets: at most [`MOST_ACKS`].
    PacketAck(Vec<u32>),
    /// A ping.
    StartPingCheck {
        /// The number that the answer repeats.
        id: u8,
        /// No packet before this one will be resent.
        oldest_unacked: u32,
    },
    /// Answers the ping with this number.
    CompletePingCheck(u8),
    /// Ends the stay.
    LogoutRequest,
}

impl Request {
    /// The packet with this number that carries it.
    pub fn packet(&self, agent: &Agent, sequence: u32) -> Packet {
        let (kind, reliable, zero_coded) = match self {
            Self::UseCircuitCode => (Kind::USE_CIRCUIT_CODE, true, false),
            Self::CompleteAgentMovement => (Kind::COMPLETE_AGENT_MOVEMENT, true, false),
            Self::RegionHandshakeReply => (Kind::REGION_HANDSHAKE_REPLY, true, true),
            Self::AgentThrottle => (Kind::AGENT_THROTTLE, true, true),
            Self::AgentUpdate { .. } => (Kind::AGENT_UPDATE, false, true),
            Self::Autopilot(_) => (Kind::GENERIC_MESSAGE, true, true),
            Self::TeleportLocationRequest(_) => (Kind::TELEPORT_LOCATION_REQUEST, true, false),
            Self::PacketAck(_) => (Kind::PACKET_ACK, false, false),
            Self::StartPingCheck { .. } => (Kind::START_PING_CHECK, false, false),
            Self::CompletePingCheck(_) => (Kind::COMPLETE_PING_CHECK, false, false),
            Self::LogoutRequest => (Kind::LOGOUT_REQUEST, true, false),
        };
        let body = self.body(agent).0;
        Packet { sequence, reliable, resent: false, zero_coded, kind, body, acks: Vec::new() }
    }

    fn body(&self, agent: &Agent) -> Writer {
        let (empty, signed) = (Writer::default(), Writer::default().id(agent.id).id(agent.session));
        let [east, north] = agent.corner;
        match *self {
            Self::UseCircuitCode => empty.u32(agent.circuit_code).id(agent.session).id(agent.id),
            Self::CompleteAgentMovement => signed.u32(agent.circuit_code),
            Self::RegionHandshakeReply => signed.u32(0), // Flags
            Self::AgentThrottle => {
                let throttles = Writer::default().floats(THROTTLES);
                signed.u32(agent.circuit_code).u32(0).field(&throttles.0) // after GenCounter
            }
            Self::AgentUpdate { camera, far } => {
                // The quaternion's w is left out, and taken to be positive.
                let [x, y, z, w] = camera.rotation();
                let rotation = [x, y, z * w.signum()];
                let (sin, cos) = camera.heading.sin_cos();
                signed
                    .floats(rotation) // of the body
                    .floats(rotation) // of the head
                    .u8(0) // State
                    .floats(camera.position.map(|metres| metres as f32))
                    .floats([cos, sin, 0.0]) // ahead
                    .floats([-sin, cos, 0.0]) // left
                    .floats([0.0, 0.0, 1.0]) // up
                    .floats([far])
                    .u32(0) // ControlFlags
                    .u8(0) // Flags
            }
            Self::Autopilot(to) => signed
                .id(Uuid::nil()) // TransactionID
                .text("autopilot")
                .id(Uuid::nil()) // Invoice
                .u8(3)
                .text(&decimal(f64::from(east) + to.x))
                .text(&decimal(f64::from(north) + to.y))
                .text(&decimal(UNDERGROUND.into())),
            Self::TeleportLocationRequest(to) => signed
                .u32(north) // with the next, the region's handle
                .u32(east)
                .floats([to.x as f32, to.y as f32, UNDERGROUND])
                .floats(EAST),
            Self::PacketAck(ref acks) => {
                let acks = acks.iter().copied().take(MOST_ACKS);
                let counted = empty.u8(acks.len() as u8);
                acks.fold(counted, Writer::u32)
            }
            Self::StartPingCheck { id, oldest_unacked } => empty.u8(id).u32(oldest_unacked),
            Self::CompletePingCheck(id) => empty.u8(id),
            Self::LogoutRequest => signed,
        }
    }
}

/// Metres, to the centimetre.
fn decimal(metres: f64) -> String {
    format!("{metres:.2}")
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    fn u8(self, value: u8) -> Self {
        self.bytes(&[value])
    }

    fn u32(self, value: u32) -> Self {
        self.bytes(&value.to_le_bytes())
    }

    fn id(self, id: Uuid) -> Self {
        self.bytes(id.as_bytes())
    }

    fn floats<const N: usize>(self, values: [f32; N]) -> Self {
        self.bytes(values.map(f32::to_le_bytes).as_flattened())
    }

    /// A length in one byte, and then the bytes.
    fn field(self, bytes: &[u8]) -> Self {
        self.u8(bytes.len() as u8).bytes(bytes)
    }

    fn text(self, text: &str) -> Self {
        self.field(format!("{text}\0").as_bytes())
    }
}
