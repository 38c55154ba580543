// Where the world sees the page's ports.
//
// A connection that has a STUN server asks it again every ten seconds, for as long as it lasts. For a
// crowd, that would be more traffic than all else that the backbone has. But most routers keep a
// port's number, and once one has been seen to, the page can name its public candidates unasked.

import type { Candidate } from "./signals.js";

/** After this long, one connection asks again. */
const TRUSTED_MS = 120_000;

export class Mapping {
  /** Public IP addresses at which a port kept its number, the last of each family. */
  readonly #hosts = new Map<boolean, string>();
  #seen = -Infinity;

  /** Whether a new connection needs a STUN server. */
  get mustAsk(): boolean {
    return performance.now() - this.#seen > TRUSTED_MS;
  }

  /** Takes a connection's `reflexive` candidate, which STUN gave for one of its `local` ones. */
  learn(reflexive: Candidate, local: readonly Candidate[]): void {
    const family = reflexive.host.includes(":");
    if (local.some(({ port }) => port === reflexive.port)) {
      this.#hosts.set(family, reflexive.host);
      this.#seen = performance.now();
    } else {
      this.#hosts.delete(family);
    }
  }

  /** Where a local port is probably seen. That is worth a try even while STUN gives no answer. */
  predict({ port }: Candidate): Candidate[] {
    return Array.from(this.#hosts.values(), (host) => ({ host, port }));
  }

  /** A channel did not open, perhaps because the page has moved. */
  doubt(): void {
    this.#seen = -Infinity;
  }
}
