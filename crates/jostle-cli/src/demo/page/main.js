// Joins the feed, the map and the panel, and takes the visitor's clicks and keys.

const canvas = /** @type {HTMLCanvasElement} */ (element("map"));
/** @type {CrowdMap | null} */
let map = null;
/** @type {number | null} */
let selected = null;

/** @param {number | null} id */
function select(id) {
  selected = id;
  if (map) showSelection(map.snapshot, selected);
}

function animate() {
  map?.draw(selected);
  visitor?.step();
  if (map) visitor?.show(map);
  requestAnimationFrame(animate);
}

canvas.addEventListener("click", (event) => visitor || select(map?.pick(event) ?? null));

canvas.addEventListener("mousemove", (event) => {
  canvas.style.cursor = map?.pick(event) ? "pointer" : "";
});

addEventListener("keydown", ({ key, target }) => {
  if (visitor || target instanceof HTMLInputElement) return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (key === "Escape") select(null);
  if (!step || !map) return;
  const ids = map.snapshot.avatars.map(({ id }) => id);
  select(ids.at((ids.findIndex((id) => id === selected) + step) % ids.length) ?? null);
});

animate();
follow(
  () => selected,
  (snapshot) => {
    element("notice").hidden = Boolean(snapshot);
    if (!snapshot) return;
    // A demo that was restarted has another backbone.
    if (visitor && map?.snapshot.scene.backbone_port !== snapshot.scene.backbone_port) become(null);
    map = new CrowdMap(canvas, snapshot, map?.spotsById() ?? new Map());
    showCrowd(snapshot);
    showTraffic(snapshot);
    select(selected);
  },
);
