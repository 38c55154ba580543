// Pages and native peers that walk in circles by the system's clock, so that every view can be judged.

import { setTimeout as sleep } from "node:timers/promises";
import { until, WALKERS } from "./rig.js";


/** As in the simulator's scoring. */
const TOLERANCE_M = 1;

/** The path of the example `walkers`. Pages take the places between those of the natives. */
function place(number, natives, millis) {
  const radius = 3 + 9 * Math.sqrt(number / natives);
  const angle = number * 0.382 * 2 * Math.PI + ((number % 2 === 1 ? -1 : 1) * millis) / 1000 / radius;
  return { x: radius * Math.cos(angle), y: 0, z: radius * Math.sin(angle) };
}

export class Crowd {
  /** Each has an id, a number, a name and a function that gives its view; a page also has its page. */
  members = [];

  constructor(rig, backbone, nativeCount) {
    Object.assign(this, { rig, backbone, nativeCount });
  }

  get pages() {
    return this.members.filter(({ page }) => page);
  }

  get natives() {
    return this.members.filter(({ page }) => !page);
  }

  async addNatives(...flags) {
    const latest = [];
    this.rig.start(WALKERS, [this.backbone.address, String(this.nativeCount), ...flags], (line) => {
      const report = JSON.parse(line);
      latest[report.walker] = { ...report, at: Date.now() };
    });
    await until("the walkers", () => latest[this.nativeCount - 1]);
    this.members.push(...latest.map(({ id }, number) => ({ id, number, name: `Walker ${number}`, view: () => latest[number] })));
  }

  async addPage(number, options) {
    const page = await this.rig.page(options);
    const view = () => page.evaluate(() => ({
      at: Date.now(),
      sees: Object.fromEntries(window.peer.nearby().map(({ id, position: { x, y, z } }) => [id, [x, y, z]])),
    }));
    const member = { number, name: `Page ${number}`, page, view };
    await this.walkIn(member);
    this.members.push(member);
    return member;
  }

  /** Has a member's page join, and keep what it is told in `window.told`. */
  async walkIn(member) {
    await member.page.evaluate(`window.place = ${place}`);
    member.id = await member.page.evaluate(async ([url, number, natives, profile]) => {
      const pose = () => ({ position: window.place(number, natives, Date.now()) });
      const peer = await window.jostle.join(url, { profile, pose: pose() });
      Object.assign(window, { peer, told: [] });
      for (const type of ["entered", "left", "message"]) {
        peer.on(type, (detail) => window.told.push({ type, at: Date.now(), ...detail }));
      }
      setInterval(() => peer.setPose(pose()), 50);
      return peer.id;
    }, [this.backbone.url, member.number, this.nativeCount, member.name]);
  }

  remove(member) {
    this.members = this.members.filter((other) => other !== member);
  }

  /** Each pair in which the first does not show the second where it truly is. */
  async wrongs() {
    const views = await Promise.all(this.members.map(({ view }) => view()));
    return this.members.flatMap((observer, index) => {
      const { at, sees } = views[index];
      const isWrong = ({ id, number }) => {
        const { x, z } = place(number, this.nativeCount, at);
        return id !== observer.id && !(sees[id] && Math.hypot(sees[id][0] - x, sees[id][2] - z) <= TOLERANCE_M);
      };
      return this.members.filter(isWrong).map(({ name }) => `${observer.name} -> ${name}`);
    });
  }

  allSeeEachOther() {
    return until(async () => `these to see: ${await this.wrongs()}`, async () => (await this.wrongs()).length === 0);
  }

  /** Watches for so long, and returns the longest that anyone was wrong about anyone, in seconds. */
  async longestWrong(seconds) {
    let [since, longest] = [new Map(), 0];
    for (const end = Date.now() + 1000 * seconds; Date.now() < end; await sleep(150)) {
      const asked = Date.now();
      since = new Map((await this.wrongs()).map((pair) => [pair, since.get(pair) ?? asked]));
      longest = Math.max(longest, ...[...since.values()].map((start) => Date.now() - start));
    }
    return longest / 1000;
  }

  /** Waits until nobody shows the avatar `id`, and returns how many seconds after `start` that was. */
  async goneAfter(id, start) {
    await until(`${id} to go`, async () => (await Promise.all(this.members.map(({ view }) => view()))).every(({ sees }) => !sees[id]));
    return (Date.now() - start) / 1000;
  }
}
