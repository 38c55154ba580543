// What the page asks of the module. `crates/jostle-web/src/command.rs` reads the same, by position.

import { fromHex, type Writer } from "./codec.js";
import { writeCandidate, writeDescription, type Candidate, type Description } from "./signals.js";
import { JostleError, type JoinOptions, type Payload, type Pose, type Vector, type Who } from "./types.js";

export type Command = (out: Writer) => unknown;
export type Up = "y" | "z";

/** What has become of a data channel. */
export type News = { described: Description } | { found: Candidate } | "opened" | "closed";

const ORIGIN: Pose = { position: { x: 0, y: 0, z: 0 } };

function writeVector(out: Writer, { x, y, z }: Vector, up: Up): void {
  out.f64(x).f64(up === "y" ? z : y).f64(up === "y" ? y : z);
}

function writePose(out: Writer, pose: Pose, up: Up): void {
  const position = (pose as Partial<Pose> | undefined)?.position;
  if (![position?.x, position?.y, position?.z].every((coordinate) => typeof coordinate === "number")) {
    throw new JostleError("invalid", "a pose needs a position with x, y and z: { position: { x: 0, y: 0, z: 0 } }");
  }
  const { x, y, z, w } = pose.quaternion ?? { x: 0, y: 0, z: 0, w: 1 };
  writeVector(out, pose.position, up);
  out.option(pose.velocity, (velocity) => writeVector(out, velocity, up));
  out.f32(x).f32(y).f32(z).f32(w).bytes(pose.state ?? "");
}

function writeId(out: Writer, id: string): Writer {
  const bytes = fromHex(id, 6);
  if (!bytes) throw new JostleError("invalid", `${JSON.stringify(id)} is not an avatar's id`);
  return out.fixed(bytes);
}

function writeKey(out: Writer, key: string): void {
  const bytes = fromHex(key.trim(), 32);
  if (!bytes) throw new JostleError("key", "backboneKey is not the 64 hex digits that `jostle keygen` prints");
  out.fixed(bytes);
}

function writeCount(out: Writer, name: string, count: number | undefined): void {
  if (count !== undefined && !(Number.isInteger(count) && count >= 0 && count < 2 ** 31)) {
    throw new JostleError("invalid", `${name} is ${JSON.stringify(count)}; it must be a positive whole number`);
  }
  out.option(count, (count) => out.uint(count));
}

function userId(who: { user?: unknown; id?: unknown } | undefined): string {
  const id = who && "user" in who ? who.user : who?.id;
  if (typeof id === "string") return id;
  throw new JostleError("invalid", "give an avatar's id, its user, or { user: id }");
}

export const join = (options: JoinOptions, backbones: number, hasChannels: boolean, up: Up): Command => (out) => {
  const text = (value: string) => out.bytes(value);
  out.uint(0).fixed(crypto.getRandomValues(new Uint8Array(32))).uint(backbones);
  out.option(options.backboneKey, (key) => writeKey(out, key));
  out.option(options.space, text).option(options.token, text).bytes(options.profile ?? "");
  out.option(options.scheme, text);
  writeCount(out, "maxLinks", options.maxLinks);
  writeCount(out, "uploadKbps", options.uploadKbps);
  out.bool(Boolean(options.leaf) || document.hidden).bool(Boolean(options.private)).bool(hasChannels);
  writePose(out, options.pose ?? ORIGIN, up);
};

export const tick: Command = (out) => out.uint(1);

export const streamed = (bytes: Uint8Array): Command => (out) => out.uint(2).bytes(bytes);

export const received = (channel: number, bytes: Uint8Array): Command => (out) =>
  out.uint(3).uint(channel).bytes(bytes);

export const news = (channel: number, news: News): Command => (out) => {
  out.uint(4).uint(channel);
  if (typeof news === "string") out.uint(news === "opened" ? 2 : 3);
  else if ("described" in news) writeDescription(out.uint(0), news.described);
  else writeCandidate(out.uint(1), news.found);
};

export const move = (pose: Pose, up: Up, teleport: boolean): Command => (out) => {
  writePose(out.uint(5), pose, up);
  out.bool(teleport);
};

export const setProfile = (profile: Payload): Command => (out) => out.uint(6).bytes(profile);

export const setToken = (token: string): Command => (out) => out.uint(7).bytes(token);

export const setLeaf = (leaf: boolean): Command => (out) => out.uint(8).bool(leaf);

export const setBlocked = (who: Who, blocked: boolean): Command => (out) => {
  if (typeof who === "string") writeId(out.uint(9).uint(1), who);
  else out.uint(9).uint(0).bytes(userId(who));
  out.bool(blocked);
};

export const say = (message: Payload): Command => (out) => out.uint(10).bool(false).bytes(message);

export const send = (to: string, message: Payload): Command => (out) =>
  writeId(out.uint(10).bool(true), to).bytes(message);

export const leave = (atOnce: boolean): Command => (out) => out.uint(11).bool(atOnce);

export const nearby: Command = (out) => out.uint(12);

export const diagnose: Command = (out) => out.uint(13);

export const why = (id: string): Command => (out) => writeId(out.uint(14), id);
