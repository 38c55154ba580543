//! Each message that the client sends, as read by hippolyzer, an independent implementation.

use std::process::Command;

use jostle_core::base::Point;
use jostle_opensim::Uuid;
use jostle_opensim::motion::Motion;
use jostle_opensim::wire::{Agent, Request};
use serde_json::{Value, json};

const ID: &str = "00112233-4455-6677-8899-aabbccddeeff";
const SESSION: &str = "10000000-0000-4000-8000-0000000000fe";
const NIL: &str = "00000000-0000-0000-0000-000000000000";
const CODE: u32 = 0xf00d_0001;

/// Each request, with the name and the blocks that it must be read as.
fn cases() -> Vec<(Request, &'static str, Value)> {
    let signed = json!([{"AgentID": ID, "SessionID": SESSION}]);
    let with_code = json!([{"AgentID": ID, "SessionID": SESSION, "CircuitCode": CODE}]);
    let throttles = [1e5_f32, 2e5, 1e4, 1e4, 1e6, 1e4, 1e4].map(f32::to_le_bytes).concat();
    let heading = 300_f32.to_radians();
    let camera = Motion { heading, ..Motion::at_rest([10.5, 20.25, 22.0]) };
    let rotation = json!([0.0, 0.0, -0.5, 0.866]);
    let parameters =
        ["256010.50\0", "512020.25\0", "0.00\0"].map(|text| json!({"Parameter": text.as_bytes()}));
    vec![
        (
            Request::UseCircuitCode,
            "UseCircuitCode",
            json!({"CircuitCode": [{"Code": CODE, "SessionID": SESSION, "ID": ID}]}),
        ),
        (Request::CompleteAgentMovement, "CompleteAgentMovement", json!({"AgentData": with_code})),
        (
            Request::RegionHandshakeReply,
            "RegionHandshakeReply",
            json!({"AgentData": signed, "RegionInfo": [{"Flags": 0}]}),
        ),
        (
            Request::AgentThrottle,
            "AgentThrottle",
            json!({
                "AgentData": with_code,
                "Throttle": [{"GenCounter": 0, "Throttles": throttles}],
            }),
        ),
        (
            Request::AgentUpdate { camera, far: 35.0 },
            "AgentUpdate",
            json!({"AgentData": [{
                "AgentID": ID, "SessionID": SESSION,
                "BodyRotation": rotation, "HeadRotation": rotation, "State": 0,
                "CameraCenter": [10.5, 20.25, 22.0], "CameraAtAxis": [0.5, -0.866, 0.0],
                "CameraLeftAxis": [0.866, 0.5, 0.0], "CameraUpAxis": [0.0, 0.0, 1.0],
                "Far": 35.0, "ControlFlags": 0, "Flags": 0,
            }]}),
        ),
        (
            Request::Autopilot(camera.ground()),
            "GenericMessage",
            json!({
                "AgentData": [{"AgentID": ID, "SessionID": SESSION, "TransactionID": NIL}],
                "MethodData": [{"Method": "autopilot", "Invoice": NIL}],
                "ParamList": parameters,
            }),
        ),
        (
            Request::TeleportLocationRequest(Point::new(220.5, 30.25)),
            "TeleportLocationRequest",
            json!({
                "AgentData": signed,
                "Info": [{
                    "RegionHandle": (256_000_u64 << 32) + 512_000,
                    "Position": [220.5, 30.25, 0.0], "LookAt": [1.0, 0.0, 0.0],
                }],
            }),
        ),
        (
            Request::PacketAck(vec![1, 70_000]),
            "PacketAck",
            json!({"Packets": [{"ID": 1}, {"ID": 70_000}]}),
        ),
        (
            Request::StartPingCheck { id: 200, oldest_unacked: 300 },
            "StartPingCheck",
            json!({"PingID": [{"PingID": 200, "OldestUnacked": 300}]}),
        ),
        (Request::CompletePingCheck(7), "CompletePingCheck", json!({"PingID": [{"PingID": 7}]})),
        (Request::LogoutRequest, "LogoutRequest", json!({"AgentData": signed})),
    ]
}

#[test]
#[ignore = "needs hippolyzer, which .ci/run installs"]
fn hippolyzer_reads_the_same_fields_from_each_request() {
    let [id, session] = [ID, SESSION].map(|id| Uuid::parse_str(id).unwrap());
    let agent = Agent { id, session, circuit_code: CODE, corner: [256_000, 512_000] };
    let numbered = || (1000..).zip(cases());
    let datagrams = numbered().map(|(sequence, (request, ..))| {
        let datagram = request.packet(&agent, sequence).encode();
        datagram.iter().map(|byte| format!("{byte:02x}")).collect::<String>()
    });

    let home = env!("CARGO_MANIFEST_DIR");
    let output = Command::new(format!("{home}/../../target/hippolyzer/bin/python"))
        .arg(format!("{home}/tests/protocol/parse.py"))
        .args(datagrams)
        .output()
        .expect(".ci/run installs hippolyzer in target/hippolyzer");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let mut parsed = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    for (sequence, (_, name, blocks)) in numbered() {
        let expected = json!({"name": name, "sequence": sequence, "blocks": blocks});
        assert_eq!(parsed.next().unwrap().unwrap(), expected);
    }
}
