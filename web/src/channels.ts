// The page's data channels: a peer connection for each, opened and closed as the peer orders.

import type { Bytes } from "./codec.js";
import type { News } from "./calls.js";
import { Mapping } from "./mapping.js";
import type { Order } from "./reports.js";
import { fromIce, fromSdp, toIce, toSdp, type Candidate, type Description } from "./signals.js";

/** A signal holds six candidates. Those of many interfaces must leave room for what STUN finds. */
const HOST_CANDIDATES = 3;
/** A channel with this many bytes unsent drops more, as a full router would. */
const BACKLOG_BYTES = 32 * 1024;
/** Chromium refuses a page its 501st connection, and counts closed ones until they are collected. */
const MOST_UNCOLLECTED = 200;
/** An allocation of this size sets off a full collection. Its pages are never touched. */
const NUDGE_BYTES = 128 * 1024 * 1024;
/** A channel that is closed unopened at this age has failed. A younger one's link has only ended. */
const FAILED_MS = 4000;

let uncollected = 0;
const collector = new FinalizationRegistry(() => uncollected--);

export interface ChannelListener {
  news(channel: number, news: News): void;
  received(channel: number, bytes: Bytes): void;
}

interface Line {
  connection: RTCPeerConnection;
  channel: RTCDataChannel;
  /** How many of the other end's candidates it has been given. */
  candidates: number;
  /** When it was made, until it has opened. */
  opening: number | undefined;
}

/** The settings of every connection of a visit. It throws, with the cause, if none can be made. */
export async function prepare(iceServers: RTCIceServer[]): Promise<RTCConfiguration> {
  if (typeof RTCPeerConnection !== "function") throw new Error("this browser has no WebRTC, or has it turned off");
  // One certificate serves them all, which spares each link the making of a key.
  const certificate = await RTCPeerConnection.generateCertificate({ name: "ECDSA", namedCurve: "P-256" } as Algorithm);
  const configuration = { iceServers, certificates: [certificate] };
  new RTCPeerConnection(configuration).close();
  return configuration;
}

export class Channels {
  readonly #configuration: RTCConfiguration | undefined;
  readonly #listener: ChannelListener;
  readonly #lines = new Map<number, Line>();
  readonly #mapping = new Mapping();
  /** How many connections have been made. */
  made = 0;

  constructor(configuration: RTCConfiguration | undefined, listener: ChannelListener) {
    this.#configuration = configuration;
    this.#listener = listener;
  }

  /** The listener hears what comes of it later, never during this call. */
  obey(order: Order): void {
    this.#carryOut(order).catch(() => this.#listener.news(order.channel, "closed"));
  }

  send(id: number, bytes: Bytes): void {
    const channel = this.#lines.get(id)?.channel;
    if (channel?.readyState === "open" && channel.bufferedAmount < BACKLOG_BYTES) channel.send(bytes);
  }

  closeAll(): void {
    for (const id of this.#lines.keys()) this.#close(id);
  }

  async #carryOut(order: Order): Promise<void> {
    const line = this.#lines.get(order.channel);
    switch (order.verb) {
      case "call": return this.#open(order.channel);
      case "answer": return this.#open(order.channel, order.description);
      case "connect": return line?.connection.setRemoteDescription(toSdp("answer", order.description));
      // One candidate that the browser will not take does not spoil the others.
      case "try": return line?.connection.addIceCandidate(toIce(order.candidate, line.candidates++)).catch(() => undefined);
      case "close": return this.#close(order.channel);
    }
  }

  async #open(id: number, offer?: Description): Promise<void> {
    if (uncollected > MOST_UNCOLLECTED) void new ArrayBuffer(NUDGE_BYTES);
    const connection = new RTCPeerConnection(this.#configure());
    collector.register(connection, undefined);
    uncollected++;
    this.made++;
    const channel = connection.createDataChannel("", { negotiated: true, id: 0, ordered: false, maxRetransmits: 0 });
    const line: Line = { connection, channel, candidates: 0, opening: performance.now() };
    this.#lines.set(id, line);

    const tell = (news: News) => this.#listener.news(id, news);
    channel.binaryType = "arraybuffer";
    channel.onopen = () => {
      line.opening = undefined;
      tell("opened");
    };
    channel.onclose = () => tell("closed");
    channel.onmessage = ({ data }) => {
      if (data instanceof ArrayBuffer) this.#listener.received(id, new Uint8Array(data));
    };
    const local: Candidate[] = [];
    connection.onicecandidate = ({ candidate }) => {
      const found = fromIce(candidate?.candidate ?? "");
      if (!found) return;
      if (candidate?.type !== "host" || local.length < HOST_CANDIDATES) tell({ found });
      if (candidate?.type === "srflx") this.#mapping.learn(found, local);
      if (candidate?.type !== "host") return;
      this.#mapping.predict(found, local.length).forEach((found) => tell({ found }));
      local.push(found);
    };
    await Promise.all([offer && connection.setRemoteDescription(toSdp("offer", offer)), connection.setLocalDescription()]);
    tell({ described: fromSdp(connection.localDescription?.sdp ?? "") });
  }

  /** Leaves out the STUN servers when it can. A TURN server is for when all else fails, and stays. */
  #configure(): RTCConfiguration {
    const isNeeded = ({ urls }: RTCIceServer) => this.#mapping.mustAsk || /(^|,)turns?:/.test(String(urls));
    return { ...this.#configuration, iceServers: this.#configuration?.iceServers?.filter(isNeeded) ?? [] };
  }

  #close(id: number): void {
    const line = this.#lines.get(id);
    if (!line) return;
    this.#lines.delete(id);
    if (performance.now() - (line.opening ?? Infinity) > FAILED_MS) this.#mapping.doubt();
    // Listeners would keep it from being collected.
    line.channel.onopen = line.channel.onclose = line.channel.onmessage = line.connection.onicecandidate = null;
    line.connection.close();
  }
}
