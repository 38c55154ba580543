// Pages among five times as many native peers that will not carry, so that pages must.
// `JOSTLE_PAGES=12` is the full size, which two cores only just keep up with.

import assert from "node:assert/strict";
import { afterEach, beforeEach, test } from "node:test";
import { Crowd } from "./crowd.js";
import { IS_FIREFOX, processOf, Rig, until } from "./rig.js";

const rig = new Rig();
beforeEach(() => rig.browser());
afterEach(() => rig.stop());

const diagnostics = ({ page }) => page.evaluate(() => window.peer.diagnostics());

test("pages carry a crowd, and when the busiest is killed nobody is wrong for over 3 s", async (t) => {
  const pages = Number(process.env.JOSTLE_PAGES ?? 6);
  const natives = 5 * pages;
  const crowd = new Crowd(rig, await rig.jostle(["serve", "--dev"]), natives);
  await crowd.addNatives("--no-carry");
  for (let page = 0; page < pages; page++) await crowd.addPage(5 * page + 0.5);
  const listeners = async () => (await Promise.all(crowd.pages.map(diagnostics))).map(({ listeners }) => listeners ?? 0);
  const loads = await until(async () => `most to be carried: ${await listeners()}`, async () => {
    const loads = await listeners();
    return loads.reduce((sum, load) => sum + load) > (pages + natives) / 2 && loads;
  });
  await crowd.allSeeEachOther();

  const busiest = crowd.pages[loads.indexOf(Math.max(...loads))];
  crowd.remove(busiest);
  // A Firefox under remote control quits when one of its processes dies, so there it is stopped instead.
  const pid = await processOf(busiest.page);
  process.kill(pid, IS_FIREFOX ? "SIGSTOP" : "SIGKILL");
  const killed = Date.now();
  const [wrong, gone] = await Promise.all([crowd.longestWrong(8), crowd.goneAfter(busiest.id, killed)]);
  if (IS_FIREFOX) process.kill(pid, "SIGCONT");
  t.diagnostic(`listeners ${loads}; longest wrong ${wrong} s; the carrier was gone after ${gone} s`);
  assert.ok(wrong <= 3 && gone <= 3);
  assert.deepEqual(rig.errors, []);
});

test("a phone does not offer to carry, unless the game says so", async () => {
  const crowd = new Crowd(rig, await rig.jostle(["serve", "--dev"]), 20);
  await crowd.addNatives("--no-carry");
  const phone = await crowd.addPage(0.5, { userAgent: "Mozilla/5.0 (Android 16; Mobile)" });
  await crowd.longestWrong(5);
  assert.equal((await diagnostics(phone)).listeners, undefined);
  await phone.page.evaluate(() => window.peer.setCarry(true));
  await until("the phone to carry", async () => (await diagnostics(phone)).listeners > 0);
});
