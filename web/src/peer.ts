// A visit, as a game sees it.

import * as calls from "./calls.js";
import type { Driver } from "./driver.js";
import type { Report } from "./reports.js";
import type { Avatar, Connection, Diagnostics, Events, Payload, Pose, Who } from "./types.js";

/**
 * One visit of one avatar. No call waits for the network, and the links stay alive without calls.
 * A call with a bad argument throws a `JostleError`, and changes nothing. So does one that would act once
 * the visit is over.
 */
export interface Peer {
  /** The visit's id, which stays the same through every reconnection. */
  readonly id: string;
  readonly connection: Connection;
  /** Moves the avatar. Call it every frame: something is sent only when the others' prediction would be off. */
  setPose(pose: Pose): void;
  /** Moves the avatar in one jump. */
  teleport(pose: Pose): void;
  /** The avatars in view, as they should be drawn at this instant. Each has had its `entered` event. */
  nearby(): Avatar[];
  /** Listens for events from now on, and returns a function that stops it. */
  on<Type extends keyof Events>(type: Type, listener: (detail: Events[Type]) => void): () => void;
  /** Sends a message to those in view, and returns its number. */
  say(message: Payload): number;
  /** Sends a message that only the avatar `to` can read, and returns its number. */
  send(to: string, message: Payload): number;
  setProfile(profile: Payload): void;
  /** Replaces the token, and has the pass renewed with it. */
  setToken(token: string): void;
  /** Says whether others may rely on this peer. */
  setLeaf(leaf: boolean): void;
  /** Says whether this peer offers to carry for others. `undefined` leaves it to the device. */
  setCarry(carry: boolean | undefined): void;
  /** Stops showing a visit, or a user on every visit, and taking their messages. They are not told. */
  block(who: Who): void;
  unblock(who: Who): void;
  /** Says in a line why an avatar is or is not shown. */
  why(id: string): string;
  diagnostics(): Diagnostics;
  /** Says goodbye. A page that is closed does so by itself. */
  leave(): void;
}

/** The report that a call which succeeded is sure to have. */
export function only<Kind extends Report["kind"]>(kind: Kind, reports: Report[]): Report & { kind: Kind } {
  return reports.find((report) => report.kind === kind) as Report & { kind: Kind };
}

/** `fallback` says why it has no WebRTC, if it has none. */
export function makePeer(driver: Driver, id: string, up: calls.Up, fallback: string | undefined): Peer {
  const give = (call: calls.Call) => void driver.run(call);
  return {
    id,
    get connection() {
      return driver.connection;
    },
    setPose: (pose) => give(calls.move(pose, up, false)),
    teleport: (pose) => give(calls.move(pose, up, true)),
    nearby: () =>
      driver.run(calls.nearby).flatMap((report) => {
        const visitor = report.kind === "avatar" && driver.audience.visitor(report.avatar.id);
        return visitor ? [Object.assign(report.avatar, visitor)] : [];
      }),
    on: (type, listener) => driver.audience.on(type, listener),
    say: (message) => only("posted", driver.run(calls.say(message))).message,
    send: (to, message) => only("posted", driver.run(calls.send(to, message))).message,
    setProfile: (profile) => give(calls.setProfile(profile)),
    setToken(token) {
      calls.requireKey(driver.guardsTokens);
      give(calls.setToken(token));
    },
    setLeaf: (leaf) => driver.setLeaf(leaf),
    setCarry: (carry) => driver.setCarry(carry),
    block: (who) => give(calls.setBlocked(who, true)),
    unblock: (who) => give(calls.setBlocked(who, false)),
    why: (id) => only("account", driver.run(calls.why(id))).text,
    diagnostics() {
      const reports = driver.run(calls.diagnose);
      const { standing } = only("standing", reports);
      const isWalledIn = standing.leaf && !driver.leaf && !document.hidden;
      return {
        ...standing,
        fallback: fallback ?? (isWalledIn ? "few can reach it; it is behind a strict NAT, or a firewall blocks UDP" : undefined),
        links: reports.flatMap((report) => (report.kind === "link" ? [report.link] : [])),
        peerConnections: driver.channels.made,
        memoryBytes: driver.core.memoryBytes,
      };
    },
    leave: () => driver.leave(false),
  };
}
