//! Logins with the manual's settings, and synthetic tokens shaped as each provider documents them.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::SystemTime;

use jostle::{Connection, Event, Peer};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use p256::elliptic_curve::Generate;
use p256::pkcs8::EncodePrivateKey;
use rsa::PrivateKey;
use rsa::pkcs1::EncodeRsaPrivateKey;
use serde_json::{Value, json};

use crate::operating::{meet, refusal};
use crate::process::{Server, until};
use crate::studio::Studio;

struct Signer {
    header: Header,
    key: EncodingKey,
}

fn ec_key(key: &p256::SecretKey) -> EncodingKey {
    EncodingKey::from_ec_der(key.to_pkcs8_der().unwrap().as_bytes())
}

impl Signer {
    fn new(algorithm: Algorithm, kid: &str) -> Self {
        let key = match algorithm {
            Algorithm::ES256 => ec_key(&p256::SecretKey::generate_from_rng(&mut rand::rng())),
            _ => {
                let key = PrivateKey::new(&mut rand::rng(), 2048).unwrap();
                EncodingKey::from_rsa_der(key.to_pkcs1_der().unwrap().as_bytes())
            }
        };
        Self { header: Header { kid: Some(kid.into()), ..Header::new(algorithm) }, key }
    }

    fn jwk(&self) -> Value {
        let mut jwk = json!(Jwk::from_encoding_key(&self.key, self.header.alg).unwrap());
        (jwk["kid"], jwk["use"]) = (json!(self.header.kid), json!("sig"));
        jwk
    }

    /// A token with `claims`, but for the `changes`.
    fn token(&self, claims: &Value, changes: Value) -> String {
        let (mut claims, now) =
            (claims.clone(), SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs());
        (claims["iat"], claims["exp"]) = (json!(now), json!(now + 3600));
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        jsonwebtoken::encode(&self.header, &claims, &self.key).unwrap()
    }
}

/// Serves a JWKS on loopback, or an error while it has no keys.
struct Provider {
    url: String,
    keys: Arc<Mutex<Vec<Value>>>,
}

impl Provider {
    fn start(first: &Signer) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/jwks", listener.local_addr().unwrap());
        let provider = Self { url, keys: Arc::default() };
        provider.publish(&[first]);
        let keys = provider.keys.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                let keys = keys.lock().unwrap().clone();
                let (status, body) =
                    (if keys.is_empty() { 503 } else { 200 }, json!({ "keys": keys }).to_string());
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} \r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                );
            }
        });
        provider
    }

    /// Keycloak lists a key for encryption beside those for signing.
    fn publish(&self, signers: &[&Signer]) {
        let other = json!({ "kid": "enc", "kty": "RSA", "alg": "RSA-OAEP", "use": "enc", "n": "AQAB", "e": "AQAB" });
        *self.keys.lock().unwrap() =
            signers.iter().flat_map(|signer| [other.clone(), signer.jwk()]).collect();
    }
}

/// A backbone with the settings that the manual gives for the provider of this `name`.
fn serve(test: &str, name: &str, provider: &Provider) -> (Studio, Server) {
    let section = include_str!("../../../../docs/logins.md").split(&format!("### {name}")).nth(1);
    let settings = section.unwrap().split("```").nth(1).unwrap().lines().skip(1);
    let settings = settings.map(|line| match line.starts_with("jwks_url") {
        true => format!("jwks_url = {:?}\n", provider.url),
        false => format!("{line}\n"),
    });
    let studio = Studio::new(test);
    studio.write(
        "jostle.toml",
        &format!("key_file = \"backbone.key\"\n{}", settings.collect::<String>()),
    );
    let server = studio.serve("127.0.0.1:0");
    (studio, server)
}

fn log_in_through(name: &str) {
    let sample = &serde_json::from_str::<Value>(include_str!("providers.json")).unwrap()[name];
    let (claims, algorithm) = (&sample["claims"], sample["alg"].as_str().unwrap().parse().unwrap());
    let [old, new] = ["old", "new"].map(|kid| Signer::new(algorithm, kid));
    let provider = Provider::start(&old);
    let (studio, server) = serve(name, name, &provider);
    let join = |signer: &Signer, changes: Value| -> Peer {
        let builder = studio.builder(&server).space("breakout-7");
        builder.token(signer.token(claims, changes)).join([0.0; 3]).unwrap()
    };

    let first = join(&old, json!({}));
    let long = join(&old, json!({ "sub": "long", "groups": "g".repeat(4600) }));
    meet(&first, &long);
    let seen = &long.nearby()[0];
    let user = seen.user().unwrap();
    assert_eq!(
        json!({ "id": user.id(), "name": user.name(), "roles": user.roles() }),
        sample["user"]
    );
    for (changes, fault) in
        [(json!({ "aud": "other" }), "audience"), (json!({ "iss": "other" }), "issuer")]
    {
        assert!(refusal(&join(&old, changes)).to_string().contains(fault));
    }

    // The key is rotated.
    provider.publish(&[&new]);
    let second = join(&new, json!({ "sub": "second" }));
    meet(&first, &second);
    assert!(refusal(&join(&old, json!({ "sub": "stale" }))).to_string().contains("kid"));

    // The provider goes down, and a stranger's token has the backbone find that out.
    provider.publish(&[]);
    until("a failed fetch", || {
        refusal(&join(&old, json!({ "sub": "stale" })));
        server
            .running
            .lines()
            .iter()
            .any(|line| line.contains("keeping the tokens' last keys"))
            .then_some(())
    });
    let third = join(&new, json!({ "sub": "third" }));
    meet(&first, &third);
    let is_drop = |event: &Event| {
        matches!(event, Event::Left { .. } | Event::Connection(Connection::Reconnecting))
    };
    assert_eq!(first.events().find(is_drop), None);
}

#[test]
fn keycloak() {
    log_in_through("Keycloak");
}

#[test]
fn supabase() {
    log_in_through("Supabase");
}

#[test]
fn firebase() {
    log_in_through("Firebase");
}

#[test]
fn auth0() {
    log_in_through("Auth0");
}

#[test]
fn no_name_locks_its_owner_out_and_an_id_may_be_a_number() {
    let signer = Signer::new(Algorithm::ES256, "key");
    let (studio, server) = serve("names", "Firebase", &Provider::start(&signer));
    let claims = json!({ "iss": "https://securetoken.google.com/example", "aud": "example" });
    let [long, odd] =
        [json!({ "sub": 7, "name": "名".repeat(43) }), json!({ "sub": "odd", "name": {} })].map(
            |changes| {
                studio
                    .builder(&server)
                    .space("lobby")
                    .token(signer.token(&claims, changes))
                    .join([0.0; 3])
                    .unwrap()
            },
        );
    meet(&long, &odd);
    let user = odd.nearby()[0].user().cloned().unwrap();
    assert_eq!((user.id(), user.name()), ("7", Some(&"名".repeat(42)[..])));
}

#[test]
fn several_pem_keys_serve_at_once_and_are_replaced_without_a_restart() {
    let keys = [(); 3].map(|()| p256::SecretKey::generate_from_rng(&mut rand::rng()));
    let pem = |n: usize| keys[n].public_key().to_string();
    let studio = Studio::new("pem-keys");
    studio.write(
        "jostle.toml",
        "key_file = 'backbone.key'\n[tokens]\npublic_key_files = ['0.pem', '1.pem']",
    );
    (0..2).for_each(|n| _ = studio.write(&format!("{n}.pem"), &pem(n)));
    let server = studio.serve("127.0.0.1:0");
    let join = |n: usize| {
        let key = ec_key(&keys[n]);
        let signer = Signer { header: Header::new(Algorithm::ES256), key };
        let token = signer.token(&json!({ "space": "default" }), json!({ "sub": n.to_string() }));
        studio.builder(&server).token(token).join([0.0; 3]).unwrap()
    };
    meet(&join(0), &join(1));
    refusal(&join(2));

    studio.write("0.pem", &pem(2));
    until("the old key to go", || {
        let peer = join(0);
        until("a verdict", || {
            Some(peer.connection()).filter(|state| *state != Connection::Connecting)
        })
        .ne(&Connection::Connected)
        .then_some(())
    });
    meet(&join(1), &join(2));
}
