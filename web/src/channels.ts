// The page's data channels: a peer connection for each, opened and closed as the peer orders.

import type { Bytes } from "./codec.js";
import type { News } from "./commands.js";
import type { Order } from "./reports.js";
import { fromIce, fromSdp, toIce, toSdp, type Description } from "./signals.js";

/** A channel with this many bytes unsent drops more, as a full router would. */
const BACKLOG_BYTES = 32 * 1024;
/** Chromium refuses a page its 501st connection, and counts closed ones until they are collected. */
const MOST_UNCOLLECTED = 200;
/** An allocation of this size sets off a full collection. Its pages are never touched. */
const NUDGE_BYTES = 128 * 1024 * 1024;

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
    const connection = new RTCPeerConnection(this.#configuration);
    collector.register(connection, undefined);
    uncollected++;
    this.made++;
    const channel = connection.createDataChannel("", { negotiated: true, id: 0, ordered: false, maxRetransmits: 0 });
    this.#lines.set(id, { connection, channel, candidates: 0 });

    const tell = (news: News) => this.#listener.news(id, news);
    channel.binaryType = "arraybuffer";
    channel.onopen = () => tell("opened");
    channel.onclose = () => tell("closed");
    channel.onmessage = ({ data }) => {
      if (data instanceof ArrayBuffer) this.#listener.received(id, new Uint8Array(data));
    };
    connection.onicecandidate = ({ candidate }) => {
      const found = fromIce(candidate?.candidate ?? "");
      if (found) tell({ found });
    };
    await Promise.all([offer && connection.setRemoteDescription(toSdp("offer", offer)), connection.setLocalDescription()]);
    tell({ described: fromSdp(connection.localDescription?.sdp ?? "") });
  }

  #close(id: number): void {
    const line = this.#lines.get(id);
    if (!line) return;
    this.#lines.delete(id);
    // Listeners would keep it from being collected.
    line.channel.onopen = line.channel.onclose = line.channel.onmessage = line.connection.onicecandidate = null;
    line.connection.close();
  }
}
