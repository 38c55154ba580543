export { join } from "./join.js";
export type { Peer } from "./peer.js";
export * from "./types.js";
