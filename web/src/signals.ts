// Descriptions and candidates, as the peer has them and as WebRTC's SDP does.

import { fromHex, toHex, type Reader, type Writer } from "./codec.js";

export interface Description {
  ufrag: string;
  password: string;
  fingerprint: Uint8Array;
}

/** `host` is an IP address, or a name of the form `<uuid>.local`. */
export interface Candidate {
  host: string;
  port: number;
}

export function fromSdp(sdp: string): Description {
  const field = (name: string) => new RegExp(`^a=${name}(\\S+)`, "im").exec(sdp)?.[1] ?? "";
  const fingerprint = fromHex(field("fingerprint:sha-256 ").replaceAll(":", ""), 32);
  if (!fingerprint) throw new Error("the browser's description has no SHA-256 fingerprint");
  return { ufrag: field("ice-ufrag:"), password: field("ice-pwd:"), fingerprint };
}

export function toSdp(type: "offer" | "answer", theirs: Description): RTCSessionDescriptionInit {
  const lines = [
    "v=0",
    "o=- 0 0 IN IP4 0.0.0.0",
    "s=-",
    "t=0 0",
    "a=group:BUNDLE 0",
    "m=application 9 UDP/DTLS/SCTP webrtc-datachannel",
    "c=IN IP4 0.0.0.0",
    "a=mid:0",
    `a=ice-ufrag:${theirs.ufrag}`,
    `a=ice-pwd:${theirs.password}`,
    "a=ice-options:trickle",
    `a=fingerprint:sha-256 ${toHex(theirs.fingerprint, ":").toUpperCase()}`,
    `a=setup:${type === "offer" ? "actpass" : "active"}`,
    "a=sctp-port:5000",
  ];
  return { type, sdp: `${lines.join("\r\n")}\r\n` };
}

/** The candidate on a line of SDP, if it is one that the peer can name. */
export function fromIce(line: string): Candidate | undefined {
  const [, , protocol, , host, port] = line.split(" ");
  return protocol?.toLowerCase() === "udp" && host && parseHost(host) ? { host, port: Number(port) } : undefined;
}

/** The `rank`th candidate of the other end's. Local ones come first, and are preferred. */
export function toIce({ host, port }: Candidate, rank: number): RTCIceCandidateInit {
  return { candidate: `candidate:${rank} 1 udp ${2 ** 30 - 256 * rank} ${host} ${port} typ host`, sdpMid: "0" };
}

export function writeDescription(out: Writer, { ufrag, password, fingerprint }: Description): void {
  out.bytes(ufrag).bytes(password).fixed(fingerprint);
}

export function readDescription(input: Reader): Description {
  return { ufrag: input.text(), password: input.text(), fingerprint: input.fixed(32) };
}

export function writeCandidate(out: Writer, { host, port }: Candidate): void {
  const bytes = parseHost(host) ?? new Uint8Array(4);
  if (host.endsWith(".local")) out.uint(1);
  else out.uint(0).uint(bytes.length === 4 ? 0 : 1);
  out.fixed(bytes).uint(port);
}

export function readCandidate(input: Reader): Candidate {
  const hex = (groups: RegExp, joined: string) => toHex(input.fixed(16)).replace(groups, joined);
  let host;
  if (input.uint() === 1) host = hex(/(.{8})(.{4})(.{4})(.{4})(.{12})/, "$1-$2-$3-$4-$5.local");
  else host = input.uint() === 0 ? input.fixed(4).join(".") : hex(/.{4}(?!$)/g, "$&:");
  return { host, port: input.uint() };
}

function parseHost(host: string): Uint8Array | undefined {
  if (host.endsWith(".local")) return fromHex(host.replace(/-|\.local$/g, ""), 16);
  if (/^\d+(\.\d+){3}$/.test(host)) return Uint8Array.from(host.split("."), Number);
  const [head = "", tail = ""] = host
    .split("::")
    .map((half) => half.split(":").map((group) => group.padStart(4, "0")).join(""));
  return host.includes(":") ? fromHex(head.padEnd(32 - tail.length, "0") + tail, 16) : undefined;
}
