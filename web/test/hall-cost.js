// What a native carrier and a listening page cost among 300 synthetic players, on Linux:
// `cargo build --release --bins --examples && JOSTLE_PROFILE=release node test/hall-cost.js`

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { JOSTLE, Rig, until, WALKERS } from "./rig.js";

const [SIDE, SETTLING_S, MEASURED_S, FRAMES_PER_S, CLOCK_TICKS_PER_S] = [55, 15, 15, 60, 100];

/** Writes the hall, with its middle at the origin, where the example `walkers` is. */
function writeHall(path) {
  execFileSync(JOSTLE, ["generate", "players", "--avatars", "300", "--side", `${SIDE}`, "--duration", "45", "-o", path]);
  const lines = readFileSync(path, "utf8").trim().split("\n");
  const centred = (line) => line.split(",").map((cell, column) => (column === 2 || column === 3 ? cell - SIDE / 2 : cell)).join(",");
  writeFileSync(path, lines.map((line) => (/^\d/.test(line) ? centred(line) : line)).join("\n"));
}

function cpuSeconds({ pid }) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ");
  return (Number(fields[13]) + Number(fields[14])) / CLOCK_TICKS_PER_S;
}

const [rig, folder] = [new Rig(), mkdtempSync(join(tmpdir(), "jostle-"))];
try {
  const hall = join(folder, "hall.csv");
  writeHall(hall);
  await rig.browser();
  const { address, url } = await rig.jostle(["serve", "--dev"]);
  // The players have too few links to carry, so the walkers fill up.
  rig.start(JOSTLE, ["replay", hall, "--backbone", address, "--max-links", "16"], () => {});
  const { space } = await until("the players", async () => (await (await fetch(`http://${address}/admin/roster`)).json()).visits[200]);
  const listeners = [];
  const page = await rig.page();
  await page.evaluate(async ([url, space, framesPerSecond]) => {
    const pose = { position: { x: 0, y: 0, z: 0 } };
    window.peer = await window.jostle.join(url, { space, pose, carry: false });
    setInterval(() => {
      window.peer.setPose(pose);
      window.inView = window.peer.nearby().length;
    }, 1000 / framesPerSecond);
  }, [url, space, FRAMES_PER_S]);
  const carriers = [0, 1, 2].map((index) => rig.start(WALKERS, [address, "1", `--space=${space}`], (line) => (listeners[index] = JSON.parse(line).listeners)));
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return [metrics.find(({ name }) => name === "ScriptDuration").value, ...carriers.map(cpuSeconds)];
  };
  await sleep(1000 * SETTLING_S);
  const before = await spent();
  await sleep(1000 * MEASURED_S);
  const [script, ...cpu] = (await spent()).map((seconds, index) => (seconds - before[index]) / MEASURED_S);
  console.log({
    page: { msPerFrame: (1000 * script) / FRAMES_PER_S, ...(await page.evaluate(() => ({ inView: window.inView, standing: window.peer.diagnostics().standing }))) },
    carriers: cpu.map((share, index) => ({ percentOfCore: 100 * share, listeners: listeners[index] })),
  });
} finally {
  await rig.stop();
  rmSync(folder, { recursive: true });
}
