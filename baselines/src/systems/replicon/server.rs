//! The server: an entity for each avatar, visible to the clients within range of it.

use std::net::{Ipv4Addr, UdpSocket};
use std::thread;
use std::time::Instant;

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;
use bevy_replicon::shared::replication::registry::ReplicationRegistry;
use bevy_replicon_renet::RenetServer;
use bevy_replicon_renet::netcode::{NetcodeServerTransport, ServerAuthentication, ServerConfig};
use jostle_lab::run::STEP;

use super::{Enter, Move, PROTOCOL_ID, Position, unix_time};

/// The most that netcode allows.
const MAX_CLIENTS: usize = 1024;
/// Who sees whom is worked out at every so many ticks, as often as Jostle's peers do.
const TICKS_PER_PASS: u32 = 4;

#[derive(Resource)]
struct Sight {
    bit: FilterBit,
    range: f32,
}

/// Serves until the process is killed.
pub fn serve(port: u16, range: f32) -> anyhow::Result<()> {
    let (mut app, connection) = super::app();
    let config = ServerConfig {
        current_time: unix_time()?,
        max_clients: MAX_CLIENTS,
        protocol_id: PROTOCOL_ID,
        authentication: ServerAuthentication::Unsecure,
        public_addresses: Vec::new(),
    };
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, port))?;
    // The default buffer holds less than one tick's packets from a crowd.
    socket2::SockRef::from(&socket).set_recv_buffer_size(1 << 22)?;
    let bit = app.world_mut().resource_scope(|world, mut filters: Mut<FilterRegistry>| {
        world.resource_scope(|world, mut rules: Mut<ReplicationRegistry>| {
            filters.register_scope::<Entity>(world, &mut rules, ScopeLifetime::WhileVisible)
        })
    });
    app.insert_resource(RenetServer::new(connection))
        .insert_resource(NetcodeServerTransport::new(config, socket)?)
        .insert_resource(Sight { bit, range })
        .add_systems(Update, (admit, follow, look_around).chain());
    app.finish();
    loop {
        let started = Instant::now();
        app.update();
        thread::sleep(STEP.saturating_sub(started.elapsed()));
    }
}

/// A client's own entity is its avatar, and so goes when it disconnects.
fn admit(mut commands: Commands, mut entries: MessageReader<FromClient<Enter>>) {
    for FromClient { client_id, message: Enter(visit, position) } in entries.read() {
        if let Some(client) = client_id.entity() {
            commands.entity(client).try_insert((Replicated, *visit, *position));
        }
    }
}

fn follow(mut moves: MessageReader<FromClient<Move>>, mut avatars: Query<&mut Position>) {
    for FromClient { client_id, message: Move(to) } in moves.read() {
        if let Some(mut position) = client_id.entity().and_then(|it| avatars.get_mut(it).ok()) {
            position.set_if_neq(*to);
        }
    }
}

/// Goes over every pair now and then, and over a newcomer's pairs at once.
fn look_around(
    sight: Res<Sight>,
    mut tick: Local<u32>,
    avatars: Query<(Entity, Ref<Position>)>,
    mut clients: Query<(Entity, Option<Ref<Position>>, &mut ClientVisibility)>,
) {
    *tick += 1;
    let is_pass = tick.is_multiple_of(TICKS_PER_PASS);
    let place = |(entity, position): (Entity, Ref<Position>)| (entity, Vec2::from(position.0));
    let everyone: Vec<_> = avatars.iter().map(place).collect();
    let newcomers: Vec<_> = avatars.iter().filter(|(_, it)| it.is_added()).map(place).collect();
    for (client, position, mut visibility) in &mut clients {
        let is_new = position.as_ref().is_none_or(|position| position.is_added());
        let here = position.map_or(Vec2::INFINITY, |position| position.0.into());
        for &(other, there) in if is_pass || is_new { &everyone } else { &newcomers } {
            let is_near = here.distance_squared(there) <= sight.range * sight.range;
            visibility.set(other, sight.bit, is_near && other != client);
        }
    }
}
