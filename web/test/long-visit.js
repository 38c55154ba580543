// One page walks through a moving crowd: `npm run endure -- [MINUTES]`. It must go on seeing the
// crowd over direct links, and its memory must stay flat. No collection is forced. Linux only.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Rig } from "./rig.js";

const MINUTES = Number(process.argv[2] ?? 20);
const SAMPLE_MS = 5000;
/** The last quarter of the visit may use this much more memory than the second. */
const GROWTH = 1.15;

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** Runs in the page: walks at 3 m/s from one random point to the next. */
async function wander({ backbone_port, extent: [low, high] }) {
  const anywhere = () => ({ x: low[0] + Math.random() * (high[0] - low[0]), y: low[1] + Math.random() * (high[1] - low[1]), z: 0 });
  let goal = anywhere();
  const position = anywhere();
  const peer = await window.jostle.join(`127.0.0.1:${backbone_port}`, { up: "z", pose: { position } });
  Object.assign(window, { peer, position });
  setInterval(() => {
    const distance = Math.hypot(goal.x - position.x, goal.y - position.y);
    for (const axis of ["x", "y"]) position[axis] += ((goal[axis] - position[axis]) * 0.15) / distance;
    if (distance < 1) goal = anywhere();
    peer.setPose({ position });
    peer.nearby();
  }, 50);
}

const rig = new Rig();
try {
  await rig.browser();
  const demo = await rig.jostle(["demo", "--avatars", "60"]);
  const snapshot = async () => (await fetch(`http://${demo.address}/snapshot`)).json();
  const page = await rig.page();
  await page.evaluate(wander, (await snapshot()).scene);
  const [browser, tab] = [await rig.launched.newBrowserCDPSession(), await page.context().newCDPSession(page)];
  await tab.send("Performance.enable");

  async function sample() {
    const [{ avatars, scene }, { position, seen, links, peerConnections, memoryBytes }] = await Promise.all([
      snapshot(),
      page.evaluate(() => ({ position: window.position, seen: window.peer.nearby().map(({ id }) => id), ...window.peer.diagnostics() })),
    ]);
    const inView = avatars.filter(({ at: [x, y] }) => Math.hypot(x - position.x, y - position.y) < scene.view - 1);
    const { metrics } = await tab.send("Performance.getMetrics");
    const metric = (wanted) => metrics.find(({ name }) => name === wanted).value;
    const renderers = (await browser.send("SystemInfo.getProcessInfo")).processInfo.filter(({ type }) => type === "renderer");
    const resident = ({ id }) => Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))[1]);
    return {
      seenShare: inView.length > 0 ? mean(inView.map(({ id }) => +seen.includes(id.toString(16).padStart(12, "0")))) : 1,
      directLinks: links.filter(({ way }) => way === "direct").length,
      forwardedLinks: links.filter(({ way }) => way !== "direct").length,
      connectionsMade: peerConnections,
      connectionsUncollected: metric("RTCPeerConnections"),
      heapMB: metric("JSHeapUsedSize") / 1e6,
      wasmMB: memoryBytes / 1e6,
      rendererMB: Math.max(...renderers.map(resident)) / 1e3,
    };
  }

  const quarters = [];
  for (let quarter = 0; quarter < 4; quarter++) {
    const samples = [];
    for (const end = Date.now() + MINUTES * 15_000; Date.now() < end; samples.push(await sample())) await sleep(SAMPLE_MS);
    const means = Object.keys(samples[0]).map((key) => [key, +mean(samples.map((sample) => sample[key])).toFixed(3)]);
    quarters.push({ ...Object.fromEntries(means), connectionsMade: samples.at(-1).connectionsMade });
    console.log(JSON.stringify(quarters.at(-1)));
  }
  assert.deepEqual(rig.errors, []);
  assert.ok(quarters.every(({ seenShare, directLinks, forwardedLinks }) => seenShare >= 0.97 && directLinks > forwardedLinks));
  for (const key of ["wasmMB", "rendererMB"]) assert.ok(quarters[3][key] <= GROWTH * quarters[1][key], `${key} grew`);
} finally {
  await rig.stop();
}
