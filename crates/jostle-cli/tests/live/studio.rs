//! The files of a studio that runs a backbone with tokens.

use std::fs;
use std::path::PathBuf;

use jostle::{Peer, PeerBuilder, Up};

use crate::process::{Server, line_of};

pub const ADMIN_TOKEN: &str = "an admin token for tests";
const CONFIG: &str = r#"
key_file = "backbone.key"
[tokens]
secret = "a secret that is only for these tests"
[admin]
token = "an admin token for tests"
[spaces.booth]
view = 5
capacity = 1
"#;

pub struct Studio {
    folder: PathBuf,
    pub config: String,
    pub key: String,
}

impl Studio {
    pub fn new(name: &str) -> Self {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        let mut studio = Self { folder, config: String::new(), key: String::new() };
        studio.config = studio.write("jostle.toml", CONFIG);
        studio.key = line_of(&["keygen", "-o", &studio.file("backbone.key")]);
        studio
    }

    /// The same with TLS for `host`. Clients must trust the file `certificate.pem`.
    pub fn with_tls(name: &str, hosts: &[&str]) -> Self {
        let hosts: Vec<String> = hosts.iter().map(|&host| host.into()).collect();
        let (studio, made) = (Self::new(name), rcgen::generate_simple_self_signed(hosts).unwrap());
        studio.write("certificate.pem", &made.cert.pem());
        studio.write("tls.pem", &made.signing_key.serialize_pem());
        studio.write(
            "jostle.toml",
            &format!(
                "{CONFIG}[tls]\ncertificates_file = \"certificate.pem\"\nkey_file = \"tls.pem\""
            ),
        );
        studio
    }

    pub fn file(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    pub fn write(&self, name: &str, text: &str) -> String {
        fs::write(self.file(name), text).unwrap();
        self.file(name)
    }

    /// Puts more settings at the top of its configuration.
    pub fn prepend(&self, settings: &str) {
        self.write(
            "jostle.toml",
            &format!("{settings}\n{}", fs::read_to_string(&self.config).unwrap()),
        );
    }

    pub fn serve(&self, address: &str) -> Server {
        Server::start_at(address, &["serve", "--config", &self.config, "--log", "json"])
    }

    pub fn token(&self, arguments: &[&str]) -> String {
        line_of(&[&["token", "--config", &self.config], arguments].concat())
    }

    pub fn builder(&self, server: &Server) -> PeerBuilder {
        Peer::builder(&server.address, Up::Z).backbone_key(self.key.parse().unwrap())
    }

    pub fn join(&self, server: &Server, user: &str, x: f64) -> Peer {
        self.builder(server).token(self.token(&[user])).join([x, 0.0, 0.0]).unwrap()
    }
}
