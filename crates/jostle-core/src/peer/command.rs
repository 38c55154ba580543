//! What a game asks of its peer. Every binding turns its own calls into these.

use serde::Deserialize;

use super::config::{MAX_PROFILE, MAX_TOKEN, TooLong};
use super::mail::SendError;
use super::{Peer, Stage};
use crate::base::{Pose, PoseError, Time, VisitId};
use crate::connectivity::Willingness;
use crate::crypto::{Party, TooManyBlocked};
use crate::schemes::SchemeEvent;

/// Something that the game wants done. What comes of it later is an [`Event`](super::Event).
///
/// The browser's package writes these by position: append, and never reorder.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub enum Command {
    /// Moves the avatar. Only what the others could not predict is sent.
    SetPose(Pose),
    /// Moves the avatar in one jump.
    Teleport(Pose),
    /// Replaces the profile.
    SetProfile(Vec<u8>),
    /// Replaces the token, and has the pass renewed with it.
    SetToken(String),
    /// Says whether nobody should rely on the peer. One that few can reach is a leaf regardless.
    SetLeaf(bool),
    /// Stops showing someone, and taking their messages. They are not told.
    Block(Party),
    /// Undoes that.
    Unblock(Party),
    /// Sends a message to those in view.
    Say(Vec<u8>),
    /// Sends a message that only this avatar can read.
    Send(VisitId, Vec<u8>),
    /// Ends the visit, once its last messages are through. Keep driving the peer until it
    /// [is gone](Peer::is_gone), so that its goodbye survives a lost packet.
    Leave,
    /// Ends it without waiting for them, for a driver that is about to stop.
    LeaveAtOnce,
    /// Says whether the peer offers to carry for others. A carrier hands its listeners over first.
    SetWillingness(Willingness),
}

/// Why a command was refused. It has changed nothing.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum CommandError {
    #[error(transparent)]
    Pose(#[from] PoseError),
    #[error(transparent)]
    TooLong(#[from] TooLong),
    #[error(transparent)]
    Block(#[from] TooManyBlocked),
    #[error(transparent)]
    Send(#[from] SendError),
    #[error("the visit is over")]
    Over,
}

impl Peer {
    /// Carries out a command. If that sends a message, returns its number.
    pub fn handle_command(
        &mut self,
        now: Time,
        command: Command,
    ) -> Result<Option<u32>, CommandError> {
        match command {
            _ if self.stage != Stage::Visiting
                && !matches!(command, Command::Leave | Command::LeaveAtOnce) =>
            {
                return Err(CommandError::Over);
            }
            Command::SetPose(pose) => {
                pose.check()?;
                self.parts.own.set_pose(now, &pose);
                self.act(now, Self::publish);
            }
            Command::Teleport(pose) => {
                pose.check()?;
                self.parts.own.teleport(now, &pose);
                self.act(now, Self::land);
            }
            Command::SetProfile(profile) => {
                TooLong::check("profile", profile.len(), MAX_PROFILE)?;
                self.act(now, |peer| peer.mail.set_profile(&mut peer.parts, &profile));
            }
            Command::SetToken(token) => {
                TooLong::check("token", token.len(), MAX_TOKEN)?;
                self.parts.uplink.set_token(token);
            }
            Command::SetLeaf(leaf) => {
                self.leaf = leaf;
                self.act(now, Self::publish);
            }
            Command::Block(party) => self.set_blocked(now, party, true)?,
            Command::Unblock(party) => self.set_blocked(now, party, false)?,
            Command::Say(bytes) => return Ok(Some(self.post(now, None, &bytes)?)),
            Command::Send(to, bytes) => return Ok(Some(self.post(now, Some(to), &bytes)?)),
            Command::SetWillingness(willingness) => self.parts.willingness = willingness,
            Command::Leave => self.leave(now),
            Command::LeaveAtOnce => self.act(now, Self::end_visit),
        }
        Ok(None)
    }

    fn land(&mut self) {
        if self.is_admitted() {
            self.publish();
            self.look_around();
            self.tell_scheme(SchemeEvent::Teleported);
        }
    }

    fn set_blocked(
        &mut self,
        now: Time,
        party: Party,
        blocked: bool,
    ) -> Result<(), TooManyBlocked> {
        self.parts.moderation.set_blocked(party, blocked)?;
        self.act(now, Self::look_around);
        Ok(())
    }

    fn post(&mut self, now: Time, to: Option<VisitId>, bytes: &[u8]) -> Result<u32, SendError> {
        self.wake(now);
        let number = self.mail.post(&mut self.parts, to, bytes)?;
        self.act(now, Self::publish);
        Ok(number)
    }
}
