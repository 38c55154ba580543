//! The clients: a Bevy app for each visit, updated once a step.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::net::{Ipv4Addr, UdpSocket};
use std::time::Duration;

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon_renet::RenetClient;
use bevy_replicon_renet::netcode::{ClientAuthentication, NetcodeClientTransport};
use jostle_lab::run::{Action, Cue};

use super::{Enter, Move, PROTOCOL_ID, Position, Visit, unix_time};
use crate::systems::{Clients, Views};

/// The player's own avatar.
#[derive(Resource)]
struct Own(Visit, Position);

pub struct Apps {
    port: u16,
    apps: HashMap<usize, App>,
}

impl Apps {
    pub fn new(port: u16) -> Self {
        Self { port, apps: HashMap::new() }
    }
}

impl Clients for Apps {
    fn step(&mut self, _: Duration, cues: &[Cue]) -> anyhow::Result<()> {
        for &Cue { visit, action } in cues {
            match action {
                Action::Join(pose) | Action::Move(pose) | Action::Teleport(pose) => {
                    let [x, y, _] = pose.position;
                    let app = match self.apps.entry(visit) {
                        Entry::Occupied(app) => app.into_mut(),
                        Entry::Vacant(entry) => entry.insert(connect(self.port, visit)?),
                    };
                    app.insert_resource(Own(Visit(visit as u32), Position([x as f32, y as f32])));
                }
                Action::Leave | Action::Crash => {
                    let Some(mut app) = self.apps.remove(&visit) else { continue };
                    app.world_mut().resource_mut::<NetcodeClientTransport>().disconnect();
                }
            }
        }
        self.apps.values_mut().for_each(App::update);
        Ok(())
    }

    fn views(&mut self) -> anyhow::Result<Views> {
        let views = self.apps.iter_mut().map(|(&visit, app)| {
            let mut avatars = app.world_mut().query::<(&Visit, &Position)>();
            let shown = avatars.iter(app.world());
            (visit, shown.map(|(it, at)| (it.0 as usize, at.0[0].into(), at.0[1].into())).collect())
        });
        Ok(views.collect())
    }
}

fn connect(port: u16, visit: usize) -> anyhow::Result<App> {
    let (mut app, connection) = super::app();
    let authentication = ClientAuthentication::Unsecure {
        client_id: visit as u64,
        protocol_id: PROTOCOL_ID,
        server_addr: (Ipv4Addr::LOCALHOST, port).into(),
        user_data: None,
    };
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    app.insert_resource(RenetClient::new(connection))
        .insert_resource(NetcodeClientTransport::new(unix_time()?, authentication, socket)?)
        .add_systems(Update, tell.run_if(in_state(ClientState::Connected)));
    app.finish();
    Ok(app)
}

/// Tells the server where the avatar is, whenever that has changed.
fn tell(
    own: Res<Own>,
    mut told: Local<Option<Position>>,
    mut entries: MessageWriter<Enter>,
    mut moves: MessageWriter<Move>,
) {
    match told.replace(own.1) {
        None => _ = entries.write(Enter(own.0, own.1)),
        Some(before) if before != own.1 => _ = moves.write(Move(own.1)),
        Some(_) => {}
    }
}
