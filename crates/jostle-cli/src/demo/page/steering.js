// Takes the forms, keys and touches with which a visitor walks in, moves, chats and leaves.

/** @type {Visitor | null} */
let visitor = null;

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (element(id));

/** @param {Visitor | null} next */
function become(next) {
  visitor?.peer.leave();
  visitor = next;
  element("door").hidden = Boolean(visitor);
  element("visit").hidden = !visitor;
  document.body.classList.toggle("walking", Boolean(visitor));
}

/** Says whether the package has been built and, if it has not, how to build it. */
async function hasPackage() {
  const response = await fetch("jostle.js");
  write("door-note", response.ok ? "Join the crowd as a real peer, over WebRTC." : await response.text());
  return response.ok;
}

element("door").addEventListener("submit", async (event) => {
  event.preventDefault();
  field("enter").disabled = true;
  try {
    const name = field("own-name").value.trim() || `Visitor ${Math.ceil(99 * Math.random())}`;
    if (map && (await hasPackage())) become(await Visitor.walkIn(map.snapshot.scene, name));
    select(null);
  } catch (error) {
    write("door-note", /** @type {Error} */ (error).message);
  }
  field("enter").disabled = false;
});

element("visit").addEventListener("submit", (event) => {
  event.preventDefault();
  if (field("words").value.trim()) visitor?.say(field("words").value);
  field("words").value = "";
  field("words").blur();
});

element("leave").addEventListener("click", () => become(null));

addEventListener("keydown", (event) => {
  if (!visitor || document.activeElement === field("words") || event.ctrlKey || event.metaKey) return;
  if (event.code in HEADINGS) visitor.keys.add(event.code);
  else if (event.key === "Enter" && event.target === document.body) field("words").focus();
  else return;
  event.preventDefault();
});
addEventListener("keyup", ({ code }) => visitor?.keys.delete(code));
addEventListener("blur", () => visitor?.keys.clear());

for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
  element("map").addEventListener(type, (event) => {
    if (visitor && map && event.buttons) visitor.goal = map.unproject([event.offsetX, event.offsetY]);
  });
}

hasPackage();
