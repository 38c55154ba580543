//! A rush of logins with RSA tokens of 2 kB: `cargo bench -p jostle --bench logins`. It needs Linux, where
//! all of 127.0.0.0/8 is loopback, and `ulimit -n 8192`.
//!
//! The backbone has its default limits. The newcomers, in rooms of ten, are the core's peers on one thread of
//! a second process, each with a UDP socket on an address of its own. Whole `Peer`s would leave the backbone
//! no core, with the WebSockets that they open when it is slow. Meanwhile the backbone serves a few walkers, whose views are checked.

use std::error::Error;
use std::io::{self, BufRead, Write};
use std::net::{Ipv4Addr, UdpSocket};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use jostle::{Backbone, Event, Peer, Scheme, SecretKey, Tokens, Up};
use jostle_core::Time;
use jostle_core::base::Pose;
use jostle_core::connectivity::Connection;
use jostle_core::crypto::{PublicKey, Standard};
use jostle_core::peer::PeerConfig;
use jostle_core::wire::Address;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use rsa::pkcs1::EncodeRsaPrivateKey;
use rsa::pkcs8::{EncodePublicKey, LineEnding};

const NEWCOMERS: usize = 5000;
const WALKERS: usize = 10;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    match &env::args().collect::<Vec<_>>()[..] {
        [_, role, address, key] if role == "rush" => rush(address, key),
        _ => serve(),
    }
}

fn serve() -> Outcome {
    let private = rsa::PrivateKey::new(&mut rand::rng(), 2048)?;
    let public = private.to_public_key().to_public_key_pem(LineEnding::LF)?;
    let tokens = Tokens::with_public_key_pem(&public)?.open_spaces(["*"]);
    let signer = EncodingKey::from_rsa_der(private.to_pkcs1_der()?.as_bytes());
    let token = |user: usize| {
        let expiry = jsonwebtoken::get_current_timestamp() + 3600;
        let claims = serde_json::json!({ "sub": user.to_string(), "exp": expiry, "groups": "g".repeat(1210) });
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &signer)
    };
    let rush_tokens = (WALKERS..WALKERS + NEWCOMERS).map(token).collect::<Result<Vec<_>, _>>()?;
    println!("{NEWCOMERS} tokens of {} bytes", rush_tokens[0].len());

    let backbone = Backbone::builder("127.0.0.1:0", SecretKey::generate()?, tokens).start()?;
    let walker = |user| -> Outcome<Peer> {
        let builder = Peer::builder(backbone.address(), Up::Z).backbone_key(backbone.key());
        Ok(builder.scheme(Scheme::SERVER).token(token(user)?).join([0.0; 3])?)
    };
    let (walkers, epoch) = ((0..WALKERS).map(walker).collect::<Outcome<Vec<_>>>()?, Instant::now());
    watch(&walkers, epoch, || epoch.elapsed().as_secs() >= 3)?;
    println!("before: {}", watch(&walkers, epoch, || epoch.elapsed().as_secs() >= 8)?);

    let arguments = ["rush".into(), backbone.address().to_string(), backbone.key().to_string()];
    let mut rush =
        Command::new(env::current_exe()?).args(arguments).stdin(Stdio::piped()).spawn()?;
    rush.stdin.take().ok_or("no pipe")?.write_all(rush_tokens.join("\n").as_bytes())?;
    println!("during: {}", watch(&walkers, epoch, || !matches!(rush.try_wait(), Ok(None)))?);
    Ok(())
}

/// Has the walkers go round a circle at 3 m/s, and says how they saw each other.
fn watch(walkers: &[Peer], epoch: Instant, mut is_over: impl FnMut() -> bool) -> Outcome<String> {
    let (mut worst, mut troubles) = (0.0_f64, 0);
    while !is_over() {
        let (sin, cos) = (0.3 * epoch.elapsed().as_secs_f64()).sin_cos();
        for walker in walkers {
            walker.set_pose([10.0 * cos, 10.0 * sin, 0.0])?;
            for [x, y, _] in walker.nearby().iter().map(|avatar| avatar.position()) {
                worst = worst.max((x - 10.0 * cos).hypot(y - 10.0 * sin));
            }
            troubles += walker
                .events()
                .filter(|event| matches!(event, Event::Left { .. } | Event::Connection(_)))
                .count();
        }
        thread::sleep(Duration::from_millis(16));
    }
    Ok(format!(
        "the walkers were shown at most {worst:.2} m off; {troubles} vanished or reconnected"
    ))
}

fn rush(address: &str, key: &str) -> Outcome {
    let (backbone, key) = (address.parse()?, PublicKey(hex::FromHex::from_hex(key)?));
    let tokens = io::stdin().lock().lines().collect::<io::Result<Vec<_>>>()?;
    let (started, mut newcomers) = (Instant::now(), Vec::new());
    let now = || Time::default() + started.elapsed();
    for (n, token) in (0..).zip(tokens) {
        let socket = UdpSocket::bind((Ipv4Addr::from_bits(0x7f01_0001 + n), 0))?;
        socket.set_nonblocking(true)?;
        let config = PeerConfig {
            backbone_key: key,
            token: Some(token),
            space: format!("room {}", n / 10),
            scheme: jostle_core::Scheme::Server,
            ..PeerConfig::new(&Standard, rand::random(), backbone)
        };
        newcomers.push((jostle_core::Peer::new(now(), &config, Pose::at([0.0; 3]))?, socket));
    }
    let (mut buffer, mut connected) = ([0; 2048], 0);
    while connected < newcomers.len() && started.elapsed().as_secs() < 60 {
        connected = 0;
        for (peer, socket) in &mut newcomers {
            while let Ok((length, from)) = socket.recv_from(&mut buffer) {
                peer.handle_datagram(now(), Address::Udp(from), &buffer[..length]);
            }
            peer.handle_timeout(now());
            while let Some(transmit) = peer.poll_transmit() {
                socket.send_to(&transmit.bytes, transmit.to.socket())?;
            }
            connected += usize::from(*peer.connection() == Connection::Connected);
        }
    }
    println!("{connected} are connected after {:.1?}", started.elapsed());
    Ok(())
}
