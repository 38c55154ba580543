// "Walk in", in a browser with no flags for WebRTC, as a visitor has it.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { IS_FIREFOX, Rig, until } from "./rig.js";

const rig = new Rig();
after(() => rig.stop());

test("two visitors walk in, see each other, move and chat, and what they type stays text", async () => {
  await rig.browser({ onOneMachine: false });
  const demo = await rig.jostle(["demo", "--avatars", "20"]);
  const walkIn = async (name) => {
    const page = await rig.page({ url: `http://${demo.address}/`, hasTouch: true, viewport: { width: 800, height: 500 } });
    await page.locator("#scene", { hasText: "real peers" }).waitFor();
    await page.fill("#own-name", name);
    await page.click("#enter");
    await page.locator("#visit").waitFor();
    return page;
  };
  const [first, second] = [await walkIn("<i>Ada</i>"), await walkIn("Bob")];
  await second.locator("#standing", { hasText: "Also visiting: <i>Ada</i>." }).waitFor();
  await first.locator("#standing", { hasText: "Also visiting: Bob." }).waitFor();

  await first.fill("#words", "<img src=x> hello");
  await first.press("#words", "Enter");
  await second.locator("#chat", { hasText: "<i>Ada</i> <img src=x> hello" }).waitFor();
  assert.equal(await second.locator("#visit i, #visit img").count(), 0);

  // A third peer, which stands in the middle of the plaza, watches them go.
  const { scene } = await (await fetch(`http://${demo.address}/snapshot`)).json();
  const watcher = await rig.page();
  await watcher.evaluate(async ({ backbone_port, extent: [low, high] }) => {
    const position = { x: (low[0] + high[0]) / 2, y: (low[1] + high[1]) / 2, z: 0 };
    window.peer = await window.jostle.join(`127.0.0.1:${backbone_port}`, { up: "z", pose: { position } });
  }, scene);
  const place = (name) => watcher.evaluate((name) => window.peer.nearby().find(({ profile }) => profile === name)?.position, name);
  const [ada, bob] = [await until("Ada", () => place("<i>Ada</i>")), await until("Bob", () => place("Bob"))];
  await first.keyboard.down("ArrowUp");
  await (IS_FIREFOX ? second.mouse.click(20, 250) : second.touchscreen.tap(20, 250));
  await until("Ada to walk north", async () => (await place("<i>Ada</i>"))?.y > ada.y + 2);
  await until("Bob to walk west", async () => (await place("Bob"))?.x < bob.x - 2);
  assert.deepEqual(rig.errors, []);
});
