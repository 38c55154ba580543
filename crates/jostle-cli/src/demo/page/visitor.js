// "Walk in": this page as a real peer in the crowd. Names and chat are only ever set as text.

/** In metres a second: a brisk walk. */
const WALK_SPEED = 3;
/** Visitors start within this many metres of the middle, so that two tabs see each other. */
const DOORSTEP = 4;
const CHAT_LINES = 50;
/** Whatever others call themselves is cut to the length that this page allows. */
const LONGEST_NAME = 24;
/** @type {Record<string, Point>} */
const HEADINGS = {
  KeyW: [0, 1], ArrowUp: [0, 1], KeyS: [0, -1], ArrowDown: [0, -1],
  KeyA: [-1, 0], ArrowLeft: [-1, 0], KeyD: [1, 0], ArrowRight: [1, 0],
};

/** @type {(who: string, words: string) => void} */
function addChatLine(who, words) {
  const [log, line, name] = [element("chat"), document.createElement("p"), document.createElement("strong")];
  name.textContent = who.slice(0, LONGEST_NAME);
  line.append(name, " ", words);
  log.append(line);
  if (log.children.length > CHAT_LINES) log.firstElementChild?.remove();
  log.scrollTop = log.scrollHeight;
}

class Visitor {
  /**
   * @param {Scene} scene
   * @param {string} name
   */
  static async walkIn(scene, name) {
    const { join } = await import(new URL("jostle.js", location.href).href);
    const [low, high] = scene.extent;
    const [x, y] = [0, 1].map((axis) => (low[axis] + high[axis]) / 2 + DOORSTEP * (2 * Math.random() - 1));
    const options = { up: "z", scheme: scene.scheme, profile: name, pose: { position: { x, y, z: 0 } } };
    return new Visitor(await join(`${location.hostname}:${scene.backbone_port}`, options), name, [x, y]);
  }

  /**
   * @param {import("../../../../../web/src/index.js").Peer} peer
   * @param {string} name
   * @param {Point} at
   */
  constructor(peer, name, at) {
    this.peer = peer;
    this.name = name;
    this.at = at;
    /** @type {Set<string>} The keys that are down. */
    this.keys = new Set();
    /** @type {Point | null} Where a finger or the mouse has sent it. */
    this.goal = null;
    this.stepped = performance.now();
    peer.on("message", ({ from, text }) => {
      addChatLine(peer.nearby().find(({ id }) => id === from)?.profile || "Someone", text);
    });
  }

  /** @param {string} words */
  say(words) {
    try {
      this.peer.say(words);
      addChatLine(this.name, words);
    } catch (error) {
      addChatLine("Not sent:", /** @type {Error} */ (error).message);
    }
  }

  /** Walks for one frame. */
  step() {
    // The first frame after a tab was hidden is no leap.
    const reach = (WALK_SPEED * Math.min(performance.now() - this.stepped, 250)) / 1000;
    this.stepped = performance.now();
    if (this.keys.size > 0) this.goal = null;
    const [dx, dy] = [0, 1].map((axis) =>
      this.goal ? this.goal[axis] - this.at[axis] : [...this.keys].reduce((sum, key) => sum + HEADINGS[key][axis], 0));
    const share = Math.min(1, reach / Math.hypot(dx, dy)) || 0;
    this.at = [this.at[0] + dx * share, this.at[1] + dy * share];
    if (this.peer.connection.state === "refused") return;
    this.peer.setPose({ position: { x: this.at[0], y: this.at[1], z: 0 } });
  }

  /**
   * Draws what its own peer knows over the map, and says the same in the panel.
   * @param {CrowdMap} map
   */
  show(map) {
    const [avatars, { links, fallback }, spot] = [this.peer.nearby(), this.peer.diagnostics(), map.project(this.at)];
    map.paint(disc(spot, map.snapshot.scene.view * map.scale), { fill: "#ffffff08", stroke: MUTED, alpha: 0.8 });
    for (const { id, position, profile, firstHand } of avatars) {
      const there = map.project([position.x, position.y]);
      const way = links.find(({ peer }) => peer === id)?.way;
      const ray = new Path2D(`M${spot}L${there}`);
      if (way) map.paint(ray, { stroke: way === "direct" ? INK : RELAYED, alpha: 0.7 });
      map.paint(disc(there, 7), { fill: profile && RELAYED, stroke: firstHand ? INK : RELAYED, width: 1.5 });
      if (profile) map.label(profile.slice(0, LONGEST_NAME), [there[0], there[1] - 22], RELAYED);
    }
    map.paint(disc(spot, 8), { fill: INK, stroke: GROUND, width: 2 });
    map.label(this.name, [spot[0], spot[1] - 22], INK);

    const direct = links.filter(({ way }) => way === "direct").length;
    const company = avatars.filter(({ profile }) => profile).map(({ profile }) => profile.slice(0, LONGEST_NAME));
    const { state } = this.peer.connection;
    write("standing", [
      `You see ${counted(avatars.length, "avatar")}, over ${counted(direct, "WebRTC link")} and ${links.length - direct} forwarded.`,
      company.length > 0 ? `Also visiting: ${company.join(", ")}.` : "Open a second tab to meet yourself.",
      fallback ? `No direct links: ${fallback}.` : "",
      state === "connected" ? "" : `Backbone: ${state}.`,
    ].join(" "));
  }
}
