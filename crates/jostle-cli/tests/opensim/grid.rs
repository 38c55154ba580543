//! The scripted region on loopback sockets, with a login service and an event queue.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use jostle_core::base::Point;
use jostle_opensim::Uuid;

use crate::region::{CORNER, FRAME_S, Region};

/// Every account's password, and what a client sends for it.
pub const PASSWORD: &str = "correct horse";
pub const DIGEST: &str = "$1$3cb4e732631f47e6eb961f34554b7cde";
pub const REFUSAL: &str = "Wrong password <sorry> & goodbye";
/// Where every account last was.
const LAST: Point = Point::new(128.0, 128.0);

/// Its threads last as long as the tests' process.
#[derive(Clone)]
pub struct Grid {
    pub uri: String,
    region: Arc<Mutex<Region>>,
}

impl Grid {
    pub fn start() -> Self {
        let (listener, socket) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let uri = format!("http://{}/", listener.local_addr().unwrap());
        let grid =
            Self { uri, region: Arc::new(Mutex::new(Region::new(socket.try_clone().unwrap()))) };
        let [web, network, physics] = [(); 3].map(|()| grid.clone());
        thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| _ = web.serve(stream))
        });
        thread::spawn(move || {
            let mut buffer = [0; 2048];
            while let Ok((length, from)) = socket.recv_from(&mut buffer) {
                network.region().receive(from, &buffer[..length]);
            }
        });
        thread::spawn(move || {
            let started = Instant::now();
            for frame in 1.. {
                thread::sleep(started + Duration::from_secs_f64(FRAME_S) * frame - Instant::now());
                physics.region().frame();
            }
        });
        grid
    }

    pub fn region(&self) -> MutexGuard<'_, Region> {
        self.region.lock().unwrap()
    }

    /// Gives up if the client hangs up.
    fn serve(&self, stream: TcpStream) -> Option<()> {
        let mut reader = BufReader::new(&stream);
        let head =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let head = head.collect::<Vec<_>>().join("\n").to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "))?;
        let mut body = String::new();
        reader.take(length.parse().ok()?).read_to_string(&mut body).ok()?;

        let (status, reply) = match head.split(' ').nth(1)?.split('/').collect::<Vec<_>>()[1..] {
            [""] => (200, self.log_in(&body)),
            ["seed", guest] => (200, self.seed(guest.parse().ok()?, &body)),
            ["events", guest] => self.events(guest.parse().ok()?),
            ["deep"] => (200, "<a>".repeat(200_000)),
            _ => (404, String::new()),
        };
        write!(&stream, "HTTP/1.1 {status} -\r\ncontent-length: {}\r\n\r\n{reply}", reply.len())
            .ok()
    }

    fn log_in(&self, call: &str) -> String {
        let member = |name: &str| {
            let rest = call.split_once(&format!("<name>{name}</name><value><string>")).unwrap().1;
            rest.split_once('<').unwrap().0
        };
        if member("passwd") != DIGEST {
            let message = REFUSAL.replace('&', "&amp;").replace('<', "&#60;");
            return reply(&[("login", &"false"), ("reason", &"key"), ("message", &message)]);
        }
        let position = match member("start").rsplitn(4, "&amp;").collect::<Vec<_>>()[..] {
            [_, y, x, "uri:Rock &amp; Pool"] => Point::new(x.parse().unwrap(), y.parse().unwrap()),
            _ => LAST,
        };
        let name = format!("{} {}", member("first"), member("last"));
        let id = Uuid::from_u128(name.bytes().fold(0, |id, byte| id << 8 | u128::from(byte)));
        let mut region = self.region();
        let guest = region.expect(&name, id, position);
        reply(&[
            ("login", &"true"),
            ("agent_id", &id),
            ("session_id", &Uuid::from_u128(guest as u128)),
            ("circuit_code", &guest),
            ("sim_ip", &"127.0.0.1"),
            ("sim_port", &region.socket.local_addr().unwrap().port()),
            ("region_x", &CORNER[0]),
            ("region_y", &CORNER[1]),
            ("seed_capability", &format!("{}seed/{guest}", self.uri)),
        ])
    }

    fn seed(&self, guest: usize, request: &str) -> String {
        self.region().guests[guest].has_seed = request.contains("<string>EventQueueGet</string>");
        let queue = format!("<string>{}events/{guest}</string>", self.uri);
        format!("<llsd><map><key>EventQueueGet</key>{queue}</map></llsd>")
    }

    fn events(&self, guest: usize) -> (u16, String) {
        let Some(name) = self.region().guests[guest].event.take() else {
            return (502, String::new());
        };
        let event =
            format!("<map><key>body</key><map/><key>message</key><string>{name}</string></map>");
        let batch =
            format!("<key>events</key><array>{event}</array><key>id</key><integer>1</integer>");
        (200, format!("<llsd><map>{batch}</map></llsd>"))
    }
}

fn reply(members: &[(&str, &dyn std::fmt::Display)]) -> String {
    let members = members.iter().map(|(name, value)| {
        format!("<member><name>{name}</name>\n<value><string>{value}</string></value></member>")
    });
    let value = format!("<value><struct>{}</struct></value>", members.collect::<String>());
    format!("<methodResponse><params><param>{value}</param></params></methodResponse>")
}
