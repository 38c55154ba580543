// The package as a developer meets it: every call, and every way of calling it wrongly.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { JOSTLE, Rig, until } from "./rig.js";

const [rig, folder] = [new Rig(), mkdtempSync(join(tmpdir(), "jostle-"))];
const jostle = (...args) => execFileSync(JOSTLE, args, { cwd: folder, encoding: "utf8", stdio: "pipe" }).trim();
let page, development, studio, backboneKey;

/** How `join` fails. */
const failure = (url, options) => page.evaluate(
  ([url, options]) => window.jostle.join(url, options).then(() => "joined", ({ code, message }) => `${code}: ${message}`),
  [url, options],
);

before(async () => {
  writeFileSync(join(folder, "jostle.toml"), 'key_file = "backbone.key"\n[tokens]\nsecret = "a secret that is only for these tests"\n');
  backboneKey = jostle("keygen");
  studio = await rig.jostle(["serve", "--config", join(folder, "jostle.toml")]);
  development = await rig.jostle(["serve", "--dev"]);
  await rig.browser();
  page = await rig.page();
});

after(async () => {
  await rig.stop();
  rmSync(folder, { recursive: true });
  assert.deepEqual(rig.errors, []);
});

test("a wrong address, key, token or setting is named", async () => {
  const stopped = await rig.jostle(["serve", "--dev"]);
  stopped.child.kill("SIGKILL");
  await once(stopped.child, "exit");
  assert.match(await failure("ftp://127.0.0.1"), /^address: "ftp:\/\/127.0.0.1" is not/);
  assert.match(await failure("ws://"), /^address: /);
  assert.match(await failure(stopped.url), new RegExp(`^unreachable: no backbone answers at ${stopped.url}`));
  assert.equal(await failure(stopped.url, { fallbacks: [development.address], space: "apart" }), "joined");
  assert.match(await failure(studio.url), /^key: .*backboneKey/);
  assert.match(await failure(studio.url, { backboneKey: "abc" }), /^key: .*64 hex digits/);
  assert.match(await failure(studio.url, { backboneKey }), /^token: .*the token is missing/);
  assert.match(await failure(studio.url, { backboneKey, token: "a.b.c" }), /^token: /);
  assert.match(await failure(studio.url, { backboneKey, token: null }), /^token: .*the token is missing/);
  assert.match(await failure("/ws"), /^address: /);
  assert.match(await failure(development.url, { profile: {} }), /^invalid: .*string or a Uint8Array/);
  assert.match(await failure(development.url, { fallbacks: "host:7400" }), /^invalid: .*an array/);
  assert.match(await failure(development.url, { uploadKbps: 128 }), /^invalid: .*at least 256/);
  assert.match(await failure(development.url, { downloadKbps: 8 }), /^invalid: a download of 8 kbit.s is too low/);
  assert.match(await failure(development.url, { trail: -1 }), /^invalid: a trail of -1 m is not from 0/);
  assert.match(await failure(development.url, { trail: "long" }), /^invalid: trail is "long"/);
  assert.equal(await failure(development.url, { space: "patient", timeoutMs: Infinity }), "joined");
  assert.match(await failure(development.url, { maxLinks: 2 }), /^invalid: a cap of 2 links/);
  assert.match(await failure(development.url, { pose: { position: [1, 2, 3] } }), /^invalid: a pose needs a position/);
});

test("a token goes under the development key only to loopback", async () => {
  // It is refused before any WebSocket is opened.
  const options = { token: "a.b.c", fallbacks: ["ws://192.0.2.1:7400"] };
  assert.match(await failure(development.url, options), /^key: .*backboneKey/);
});

test("a first address that hangs leaves a fallback most of the time", async (t) => {
  const silent = createServer().listen(0, "127.0.0.1");
  t.after(() => silent.close());
  await once(silent, "listening");
  const options = { fallbacks: [development.url], space: "hanging", timeoutMs: 7000 };
  assert.equal(await failure(`ws://127.0.0.1:${silent.address().port}`, options), "joined");
});

test("a browser without URL.canParse joins", async () => {
  const old = await rig.page({ prepare: () => delete URL.canParse });
  assert.equal(await old.evaluate(async (url) => (await window.jostle.join(url, { space: "old" })).connection.state, development.url), "connected");
});

test("after leaving, every call that would change anything throws", async () => {
  const errors = await page.evaluate(async (url) => {
    const peer = await window.jostle.join(url, { space: "gone" });
    const pose = { position: { x: 0, y: 0, z: 0 } };
    peer.leave();
    return Object.entries({ setPose: pose, teleport: pose, setProfile: "", setToken: "t", setLeaf: true, block: { user: "u" } }).map(([name, value]) => {
      try {
        return peer[name](value);
      } catch (error) {
        return error.message;
      }
    });
  }, development.url);
  errors.forEach((message) => assert.match(message, /is over/));
});

test("a bad argument throws, and the visit goes on", async () => {
  const errors = await page.evaluate(async (url) => {
    const peer = await window.jostle.join(url, { space: "alone" });
    const calls = [
      () => peer.setPose({ position: { x: NaN, y: 0, z: 0 } }),
      () => peer.say("x".repeat(100_000)),
      () => peer.say({ an: "object" }),
      () => peer.send("nobody", "hi"),
      () => peer.on("enter", () => {}),
      () => peer.block(),
      () => peer.say("fine"),
      () => (peer.leave(), peer.say("late")),
    ];
    return calls.map((call) => {
      try {
        return typeof call();
      } catch (error) {
        return error.message;
      }
    });
  }, development.url);
  const expected = [/NaN/, /100000 bytes; the limit/, /string or a Uint8Array/, /not an avatar's id/, /entered, left/, /its user/, /^number$/, /is over/];
  expected.forEach((pattern, index) => assert.match(errors[index], pattern));
});

test("poses, users, profiles and messages arrive as they were given", async () => {
  const tokens = ["ada", "bob"].map((user) => jostle("token", user, "--name", user.toUpperCase(), "--config", "jostle.toml"));
  const pose = { position: { x: 1, y: 2, z: -3 }, quaternion: { x: 0, y: 1, z: 0, w: 0 }, state: "waves" };
  await page.evaluate(async ([url, backboneKey, tokens, pose]) => {
    const bob = await window.jostle.join(url, { backboneKey, token: tokens[1] });
    window.told = [];
    for (const type of ["entered", "left", "teleported", "profile", "message"]) {
      bob.on(type, (detail) => window.told.push({ type, ...detail }));
    }
    Object.assign(window, { bob, ada: await window.jostle.join(url, { backboneKey, token: tokens[0], profile: "Ada", pose }) });
  }, [studio.url, backboneKey, tokens, pose]);
  const next = async (type, action) => {
    if (action) await page.evaluate(action);
    return until(type, () => page.evaluate((type) => window.told.splice(0).find((event) => event.type === type), type));
  };

  const { profile, user } = await next("entered");
  assert.deepEqual([profile, user], ["Ada", { id: "ada", name: "ADA", role: "player", roles: ["player"] }]);
  const seen = await until("the pose's state", () => page.evaluate(() => window.bob.nearby().find(({ state }) => state.length > 0)));
  assert.deepEqual([seen.position, Math.abs(seen.quaternion.y)], [pose.position, 1]);
  assert.equal(Buffer.from(seen.state).toString(), "waves");

  const changed = await next("profile", () => window.ada.setProfile("Lady Ada"));
  assert.deepEqual([changed.profile, changed.user], ["Lady Ada", user]);
  const message = await next("message", () => window.ada.send(window.bob.id, new Uint8Array([0, 255])));
  assert.deepEqual([message.direct, [...message.bytes], message.user], [true, [0, 255], user]);
  await next("teleported", () => window.ada.teleport({ position: { x: 20, y: 0, z: 0 } }));
  assert.equal((await next("left", () => window.bob.block(window.bob.nearby()[0].user))).reason, "blocked");
  assert.match(await page.evaluate(() => window.bob.why(window.ada.id)), /blocked/);
  await next("entered", () => window.bob.unblock({ user: "ada" }));
  assert.equal((await next("left", () => window.ada.leave())).reason, "goodbye");
});
