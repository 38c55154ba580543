// Where the world sees the page's ports.
//
// A connection that has a STUN server asks it again every ten seconds, for as long as it lasts. For a
// crowd, that would be more traffic than all else that the backbone has. But most routers keep a
// port's number, and once one has been seen to, the page can name its public candidates unasked.

import type { Candidate } from "./signals.js";

/** After this long, one connection asks again. */
const TRUSTED_MS = 120_000;

export class Mapping {
  /**
   * For IPv4 and for IPv6, what STUN last said: the public address and the place among the local
   * candidates of the port that kept its number there, or `undefined` if none did.
   */
  readonly #families = new Map<boolean, { host: string; place: number } | undefined>();
  #seen = -Infinity;

  /** Whether a new connection needs a STUN server. What holds for IPv6 says nothing of IPv4. */
  get mustAsk(): boolean {
    return performance.now() - this.#seen > TRUSTED_MS || [...this.#families.values()].includes(undefined);
  }

  /** Takes a connection's `reflexive` candidate, which STUN gave for one of its `local` ones. */
  learn(reflexive: Candidate, local: readonly Candidate[]): void {
    const place = local.findIndex(({ port }) => port === reflexive.port);
    this.#families.set(reflexive.host.includes(":"), place < 0 ? undefined : { host: reflexive.host, place });
    this.#seen = performance.now();
  }

  /** Where the local candidate in this `place` is probably seen. That is worth a try even while STUN gives no answer. */
  predict({ port }: Candidate, place: number): Candidate[] {
    return [...this.#families.values()].flatMap((kept) => (kept?.place === place ? [{ host: kept.host, port }] : []));
  }

  /** A channel did not open, perhaps because the page has moved. */
  doubt(): void {
    this.#seen = -Infinity;
  }
}
