//! The XML-RPC call `login_to_simulator`.

use std::net::SocketAddr;
use std::str::FromStr;
use std::thread;
use std::time::Duration;

use jostle_core::base::Point;
use quick_xml::escape::escape;

use super::xml::Element;
use super::{Account, Grid, HttpError};
use crate::printable;
use crate::wire::Agent;

/// A busy grid takes seconds over a login.
const TIMEOUT: Duration = Duration::from_secs(30);
/// The `reason` for refusing an account that is still online, as after a run that was killed.
const STILL_ONLINE: &str = "presence";
/// The refusal itself ends the old session. This gives the region time to clear it away.
const CLEARING: Duration = Duration::from_secs(2);
/// The side of a region, in metres, on a grid that does not say.
const USUAL_SIDE_M: u32 = 256;
/// Stands in for the hardware ids that a viewer reports.
const NO_HARDWARE: &str = "00000000000000000000000000000000";

/// Where an avatar asks to appear.
#[derive(Debug, Clone, PartialEq)]
pub enum Start {
    /// Where the account last was.
    Last,
    /// On the ground at this point of the region with this name.
    At(String, Point),
}

/// What a grid gives an account that it admits.
pub struct Login {
    /// Who the client now is.
    pub agent: Agent,
    /// Where the region takes datagrams.
    pub address: SocketAddr,
    /// The region's width and depth, in metres.
    pub size: [u32; 2],
    /// Where to ask for the region's web services. Whoever knows it can act as the avatar.
    pub seed_capability: String,
}

/// Why an account is not logged in.
#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    /// The grid said no.
    #[error("the grid refused the login: {message}")]
    Refused {
        /// A keyword, such as `key` for a wrong password.
        reason: String,
        /// The grid's own words.
        message: String,
    },
    /// The grid gave no proper answer.
    #[error("cannot log in at {0}: {1}")]
    Failed(String, HttpError),
}

impl Grid {
    /// Logs in. The region then expects a circuit, and gives up on the login if none comes.
    pub fn log_in(&self, account: &Account, start: &Start) -> Result<Login, LoginError> {
        let call = call(account, start);
        match self.attempt(&call) {
            Err(LoginError::Refused { reason, .. }) if reason == STILL_ONLINE => {
                thread::sleep(CLEARING);
                self.attempt(&call)
            }
            outcome => outcome,
        }
    }

    fn attempt(&self, call: &str) -> Result<Login, LoginError> {
        let failed = |cause| LoginError::Failed(self.login_uri.clone(), cause);
        let response = self.post(&self.login_uri, ("text/xml", call), TIMEOUT).map_err(failed)?;
        let reply = response
            .find(&["params", "param", "value", "struct"])
            .or_else(|| response.find(&["fault", "value", "struct"]))
            .ok_or_else(|| failed(HttpError::Lacks("XML-RPC reply")))?;
        let text = |name| reply.member(name).map(|value| printable(value.text()));
        if text("login").is_some_and(|login| login == "true") {
            return admission(reply).map_err(failed);
        }
        let message = text("message").or_else(|| text("faultString"));
        let message = message.unwrap_or_else(|| "it gave no reason".to_owned());
        Err(LoginError::Refused { reason: text("reason").unwrap_or_default(), message })
    }
}

fn call(account: &Account, start: &Start) -> String {
    let start = match start {
        Start::Last => "last".to_owned(),
        Start::At(region, point) => format!("uri:{region}&{:.2}&{:.2}&0", point.x, point.y),
    };
    let platform = match std::env::consts::OS {
        "windows" => "Win",
        "macos" => "Mac",
        _ => "Lin",
    };
    let members: [(&str, &str); _] = [
        ("first", &account.first),
        ("last", &account.last),
        ("passwd", &account.digest),
        ("start", &start),
        ("channel", "Jostle"),
        ("version", env!("CARGO_PKG_VERSION")),
        ("platform", platform),
        ("mac", NO_HARDWARE),
        ("id0", NO_HARDWARE),
    ];
    let members = members.map(|(name, value)| {
        let value = escape(value);
        format!("<member><name>{name}</name><value><string>{value}</string></value></member>")
    });
    format!(
        "<?xml version=\"1.0\"?><methodCall><methodName>login_to_simulator</methodName>\
         <params><param><value><struct>{}\
         <member><name>options</name><value><array><data></data></array></value></member>\
         </struct></value></param></params></methodCall>",
        members.concat()
    )
}

fn admission(reply: &Element) -> Result<Login, HttpError> {
    fn field<T: FromStr>(reply: &Element, name: &'static str) -> Result<T, HttpError> {
        reply.member(name).and_then(|value| value.text().parse().ok()).ok_or(HttpError::Lacks(name))
    }
    let agent = Agent {
        id: field(reply, "agent_id")?,
        session: field(reply, "session_id")?,
        // XML-RPC has only signed integers, so a high code may arrive as a negative one.
        circuit_code: field::<i64>(reply, "circuit_code")? as u32,
        corner: [field(reply, "region_x")?, field(reply, "region_y")?],
    };
    Ok(Login {
        agent,
        address: SocketAddr::new(field(reply, "sim_ip")?, field(reply, "sim_port")?),
        size: ["region_size_x", "region_size_y"]
            .map(|name| field(reply, name).unwrap_or(USUAL_SIDE_M)),
        seed_capability: field(reply, "seed_capability")?,
    })
}
