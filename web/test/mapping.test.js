// What a page on both IPv4 and IPv6 makes of STUN's answers.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { PACKAGE } from "./rig.js";

const { outputFiles } = await build({ entryPoints: [join(PACKAGE, "src/mapping.ts")], format: "esm", write: false });
const { Mapping } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

/** The browser hides both addresses behind names. The first is IPv6. */
const local = [{ host: "a.local", port: 5000 }, { host: "b.local", port: 5001 }];

test("each family's public address is predicted for that family's port", () => {
  const mapping = new Mapping();
  mapping.learn({ host: "2001:db8::7", port: 5000 }, local);
  mapping.learn({ host: "192.0.2.7", port: 5001 }, local);
  assert.equal(mapping.mustAsk, false);
  assert.deepEqual(mapping.predict({ host: "c.local", port: 6000 }, 0), [{ host: "2001:db8::7", port: 6000 }]);
  assert.deepEqual(mapping.predict({ host: "d.local", port: 6001 }, 1), [{ host: "192.0.2.7", port: 6001 }]);
});

test("a port that is kept on IPv6 does not stop it asking for IPv4", () => {
  const mapping = new Mapping();
  mapping.learn({ host: "192.0.2.7", port: 40123 }, local);
  mapping.learn({ host: "2001:db8::7", port: 5000 }, local);
  assert.equal(mapping.mustAsk, true);
});
