//! `bevy_replicon` over renet's UDP transport. This file has what both ends must agree on.

mod client;
mod server;

use std::time::{Duration, SystemTime};

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use bevy_replicon_renet::renet::ConnectionConfig;
use bevy_replicon_renet::{RenetChannelsExt, RepliconRenetPlugins};
use serde::{Deserialize, Serialize};

pub use self::client::Apps;
pub use self::server::serve;

const PROTOCOL_ID: u64 = 1;

/// The visit that an avatar belongs to. It is sent once.
#[derive(Component, Serialize, Deserialize, Clone, Copy)]
struct Visit(u32);

/// Where an avatar is on the ground.
#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq)]
struct Position([f32; 2]);

/// A client's first word.
#[derive(Message, Serialize, Deserialize, Clone)]
struct Enter(Visit, Position);

/// Its avatar has moved.
#[derive(Message, Serialize, Deserialize, Clone)]
struct Move(Position);

/// An app that replicates at every update, and the channels that its connection needs.
fn app() -> (App, ConnectionConfig) {
    let mut app = App::new();
    let replicon = RepliconPlugins.build().set(ServerPlugin::new(PostUpdate));
    app.add_plugins((MinimalPlugins, StatesPlugin, replicon, RepliconRenetPlugins))
        .replicate::<Visit>()
        .replicate::<Position>()
        .add_client_message::<Enter>(Channel::Ordered)
        .add_client_message::<Move>(Channel::Unreliable);
    let channels = app.world().resource::<RepliconChannels>();
    let connection = ConnectionConfig {
        server_channels_config: channels.server_configs(),
        client_channels_config: channels.client_configs(),
        ..default()
    };
    (app, connection)
}

fn unix_time() -> anyhow::Result<Duration> {
    Ok(SystemTime::UNIX_EPOCH.elapsed()?)
}
