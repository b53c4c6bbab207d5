// What the page shows is in its address, so a search can be shared, and Back undoes a step.
// Documents' text is only ever set as text.

const MODES = {
  hybrid: "hybrid: words and meaning",
  hash: "hash: meaning alone",
  rerank: "rerank: meaning, then words",
  bm25: "bm25: words alone",
};
const CONCEPTS = ["gistbit.concepts", "gistbit.keyword.concepts"]; // in a build, and in an attached index
const TYPING_MS = 120;

const $ = (selector, within = document) => within.querySelector(selector);
const [index, text, notice, main] = ["#index", "#text", "#notice", "main"].map((selector) => $(selector));
const sides = [$("#left"), $("#right")];
let running = new AbortController();
let typing;

function element(tag, content, className = "") {
  return Object.assign(document.createElement(tag), { textContent: content, className });
}

async function call(path, body, signal) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  // An address with user:password@ cannot be fetched from, and the origin has none.
  const response = await fetch(location.origin + location.pathname + path, { ...post, signal });
  const answer = await response.json().catch(() => ({}));
  signal?.throwIfAborted();
  if (!response.ok) throw new Error(answer.error?.reason ?? `The gateway answered ${response.status}.`);
  return answer;
}

function state() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { index: index.options[0].value, left: "hybrid", right: "bm25", q: "", ...given };
}

function go(changes, how = "pushState") {
  clearTimeout(typing);
  const next = Object.entries({ ...state(), ...changes }).filter(([, value]) => value);
  history[how](null, "", `#${new URLSearchParams(next)}`);
  return show();
}

async function show() {
  const now = state();
  running.abort();
  const { signal } = (running = new AbortController());
  index.value = now.index;
  if (text.value !== now.q) text.value = now.q;
  for (const side of sides) $("select", side).value = now[side.id];
  if (!now.like && !now.q.trim()) return say("Type a few words, and compare two ways of finding them.");

  const asked = now.like ? { like: now.like } : { query: now.q };
  if (now.concept) asked.filter = { multi_match: { query: now.concept, fields: CONCEPTS, lenient: true } };
  const search = (more) => call(`${encodeURIComponent(now.index)}/search`, { ...asked, ...more }, signal);
  main.ariaBusy = true;
  try {
    const [set, ...pages] = await Promise.all([
      search({ matching: true, size: 0, filter: null }),
      ...sides.map((side) => search({ mode: now[side.id] })),
    ]);
    showConcepts(set, now.concept);
    sides.forEach((side, number) => showHits(side, pages[number], pages[1 - number]));
    const nothing = set.total ? "" : "Nothing matches well. These are only the nearest.";
    say(now.like ? `More like: ${set.query.slice(0, 300)}` : nothing, true);
    if (document.activeElement === document.body) text.focus();
  } catch (error) {
    if (!signal.aborted) say(error.message);
  }
}

function say(message, withResults = false) {
  notice.textContent = message;
  main.hidden = !withResults;
  main.ariaBusy = false;
}

function showConcepts({ total, concepts }, chosen) {
  const focused = document.activeElement.closest("#concepts button")?.value;
  const counts = new Map([...(chosen ? [[chosen, null]] : []), ...concepts]);
  const items = [...counts].map(([name, count]) => {
    const button = Object.assign(element("button", name), { value: name, ariaPressed: name === chosen });
    button.append(element("span", count?.toLocaleString() ?? "", "faint"));
    button.onclick = () => go({ concept: name === chosen ? "" : name });
    const item = element("li", "");
    item.append(button);
    return item;
  });
  $("#total").textContent = `in ${total.toLocaleString()} matching ${total === 1 ? "text" : "texts"}`;
  $("#concepts").replaceChildren(...items);
  buttons($("#concepts")).find((button) => button.value === focused)?.focus();
}

function showHits(side, page, other) {
  const items = page.hits.map((hit) => {
    const item = $("#hit").content.firstElementChild.cloneNode(true);
    $(".text", item).append(...hit.pieces.map(([piece, isMatch]) => (isMatch ? element("mark", piece) : piece)));
    $(".reasons", item).textContent = hit.reasons;
    $(".about span", item).textContent = `score ${hit.score.toFixed(3)} · id ${hit.id}`;
    item.classList.toggle("alone", !other.hits.some(({ id }) => id === hit.id));
    $("button", item).onclick = async () => {
      await go({ like: hit.id, q: "", concept: "" });
      (buttons(side)[0] ?? text).focus();
    };
    return item;
  });
  $("ol", side).replaceChildren(...(items.length ? items : [element("li", "No hits.", "faint")]));
  $(".heading span", side).textContent = `${page.took} ms`;
}

function buttons(column) {
  return [...column.querySelectorAll("button")];
}

function move({ key, target }) {
  const columns = [...main.children].map(buttons);
  if (target === text) return key === "ArrowDown" && (columns[1][0] ?? columns[2][0]);
  if (key === "/" || key === "Escape") return text;
  const column = columns.findIndex((own) => own.includes(target));
  if (column < 0) return null;
  const row = columns[column].indexOf(target);
  const beside = (step) => columns[column + step]?.slice(0, row + 1).at(-1);
  return {
    ArrowUp: columns[column][row - 1] ?? text,
    ArrowDown: columns[column][row + 1],
    ArrowLeft: beside(-1),
    ArrowRight: beside(1),
  }[key];
}

function listen() {
  text.oninput = () => {
    clearTimeout(typing);
    const how = state().like ? "pushState" : "replaceState";
    typing = setTimeout(() => go({ q: text.value, like: "", concept: "" }, how), TYPING_MS);
  };
  index.onchange = () => go({ index: index.value, like: "", concept: "" });
  for (const side of sides) {
    $("select", side).append(...Object.entries(MODES).map(([mode, label]) => new Option(label, mode)));
    $("select", side).onchange = (event) => go({ [side.id]: event.target.value });
  }
  onpopstate = show;
  onkeydown = (event) => {
    const next = !(event.altKey || event.ctrlKey || event.metaKey || event.isComposing) && move(event);
    if (next) {
      event.preventDefault();
      next.focus();
      next.select?.();
    }
  };
}

try {
  const { indexes } = await call("indexes");
  if (!indexes.length) throw new Error("There is no index to search yet. `gistbit index` makes one.");
  index.append(...indexes.map((name) => new Option(name)));
  listen();
  await (text.value ? go({ q: text.value }, "replaceState") : show());
} catch (error) {
  say(error.message);
}
