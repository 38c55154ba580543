// What one data channel costs in Chromium, on loopback: `node test/channel-cost.js`. The peer's budget
// and the simulator's model use these figures. Bytes are one end's, with IP and UDP headers.

import { Rig } from "./rig.js";

/** Runs in the page, which holds both ends. */
async function measure(stunUrl) {
  const [HEADERS, CHECK, ANSWER, PAYLOAD, MESSAGES] = [28, 96, 64, 60, 250];
  const sleep = (millis) => new Promise((resume) => setTimeout(resume, millis));
  const certificates = [await RTCPeerConnection.generateCertificate({ name: "ECDSA", namedCurve: "P-256" })];

  async function connect(iceServers) {
    const started = performance.now();
    const ends = [0, 1].map(() => new RTCPeerConnection({ certificates, iceServers }));
    const channels = ends.map((end) => end.createDataChannel("", { negotiated: true, id: 0, ordered: false, maxRetransmits: 0 }));
    const opened = Promise.all(channels.map((channel) => new Promise((resolve) => (channel.onopen = resolve))));
    for (const [from, to] of [ends, ends.toReversed()]) {
      from.onicecandidate = ({ candidate }) => candidate?.protocol === "udp" && to.addIceCandidate(candidate);
      await from.setLocalDescription();
      await to.setRemoteDescription(from.localDescription);
    }
    await opened;
    return { ends, channels, millis: performance.now() - started };
  }

  async function sent(ends) {
    const stats = (await Promise.all(ends.map((end) => end.getStats()))).flatMap((report) => [...report.values()]);
    const sum = (key) => stats.filter(({ type }) => type === "candidate-pair").reduce((sum, pair) => sum + (pair[key] ?? 0), 0) / 2;
    return {
      data: sum("bytesSent") + HEADERS * sum("packetsSent"),
      ice: (HEADERS + CHECK) * sum("requestsSent") + (HEADERS + ANSWER) * sum("responsesSent"),
    };
  }

  const times = [];
  for (let round = 0; round < 15; round++) {
    const { ends, millis } = await connect([]);
    times.push(Math.round(millis));
    ends.forEach((end) => end.close());
  }
  const { ends, channels } = await connect([{ urls: stunUrl }]);
  await sleep(3000);
  const [opening, started] = [await sent(ends), performance.now()];
  for (let message = 0; message < MESSAGES; message++, await sleep(100)) {
    channels.forEach((channel) => channel.send(new Uint8Array(PAYLOAD)));
  }
  const used = await sent(ends);
  return {
    openingMedianMs: times.sort((a, b) => a - b)[7],
    openingBytes: opening.data + opening.ice,
    overheadPerDatagram: (used.data - opening.data) / MESSAGES - PAYLOAD,
    consentBytesPerSecond: (1000 * (used.ice - opening.ice)) / (performance.now() - started),
  };
}

const rig = new Rig();
try {
  await rig.browser();
  const { address } = await rig.jostle(["serve", "--dev"]);
  const costs = await (await rig.page()).evaluate(measure, `stun:${address}`);
  const metrics = await (await fetch(`http://${address}/metrics`)).text();
  console.log({ ...costs, stunAnswersToBothEndsIn28s: /^jostle_sent_bytes_total\S* (\d+)/m.exec(metrics)[1] / 60 });
} finally {
  await rig.stop();
}
