// Runs in the top-level document before the page's own scripts. page.py calls the actions at the end.
(() => {
  if (window !== top) return;
  let selectors = {};
  let scrolling = false;
  let maxBytes = 0;
  const all = (css, root = document) => [...root.querySelectorAll(css)];
  const isVisible = (element) => element.checkVisibility({ visibilityProperty: true });

  // A dialog would stop the page until someone answers it.
  Object.assign(window, { alert() {}, confirm: () => true, prompt: () => null, print() {} });

  // Rows

  const LOADING = /^\W*(loading|please wait)\b\D{0,20}$/i;
  const DATA_ATTRIBUTE = /^(data-|href$|datetime$|value$|title$|alt$)/;
  const clocks = new WeakSet();
  let cachedRows = null;

  const observer = new MutationObserver(changed);
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });

  function changed() {
    cachedRows = null;
    if (trail) extendTrail();
  }

  function tableRows(table) {
    const lines = [...table.rows];
    const wide = lines.some((line) => line.cells.length > 1);
    // One cell across the table is a message, not a reading.
    const isMessage = ({ cells }) => cells.length === 1 && (wide || cells[0].colSpan > 1);
    return lines.filter((line) => line.querySelector("td") && !isMessage(line));
  }

  function rowElements() {
    if (selectors.rows) {
      return all(selectors.rows).flatMap((match) => {
        if (match.rows instanceof HTMLCollection) return tableRows(match);
        const isHeading = match.cells && !match.querySelector("td");
        return isHeading || (match.cells?.length === 1 && match.cells[0].colSpan > 1) ? [] : [match];
      });
    }
    const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    const inButton = (element) => selectors.click && element.closest(selectors.click);
    return all("body, body :not(script, style, noscript)").filter((each) => hasText(each) && !inButton(each));
  }

  function content(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    // A ticking clock is no new page. But a virtualised list rewrites its cells in just the same way.
    if (clocks.has(node) && !scrolling) return "";
    let text = "|";
    for (const name of node.getAttributeNames()) if (DATA_ATTRIBUTE.test(name)) text += node.getAttribute(name);
    for (let child = node.firstChild; child; child = child.nextSibling) {
      // Without a selector, each element with text is a row of its own.
      if (selectors.rows || child.nodeType === Node.TEXT_NODE) text += content(child);
    }
    return text;
  }

  function digestOf(keys) {
    const text = keys.join("\n");
    let [low, high] = [1, 1];
    for (let i = 0; i < text.length; i++) {
      low = Math.imul(low ^ text.charCodeAt(i), 16777619);
      high = (Math.imul(high, 48271) + (low >>> 7)) | 0;
    }
    return `${text.length}:${low}:${high}`;
  }

  function rows() {
    if (cachedRows) return cachedRows;
    let elements = rowElements().filter((row) => !LOADING.test(row.textContent.trim()));
    // Blank rows are placeholders, unless the data is all in attributes.
    const written = elements.filter((row) => row.textContent.trim() || row instanceof HTMLFormElement);
    elements = written.length ? written : elements.filter((row) => /[^|\s]/.test(content(row)));
    const keys = elements.map(content);
    return (cachedRows = { elements, keys, digest: digestOf(keys) });
  }

  function hasSpinner() {
    if (all('[aria-busy="true"]').some(isVisible)) return true;
    const texts = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      if (LOADING.test(texts.currentNode.data.trim()) && isVisible(texts.currentNode.parentElement)) return true;
    }
    return false;
  }

  function frame() {
    const html = document.documentElement?.outerHTML ?? "";
    const tooLarge = maxBytes && html.length > maxBytes;
    return { url: location.href, html: tooLarge ? null : html.toWellFormed(), digest: rows().digest };
  }

  // Timers. One that has not fired yet may bring rows; one that comes round again without doing so is a
  // clock or a poll. Knowing which is what lets a simple page be taken at once and a slow one be waited for.

  const timers = new Map();
  let fired = new Set();
  let background = new Set();
  let mostRows = 0;

  function track(start, repeats) {
    return (callback, delay, ...rest) => {
      if (typeof callback !== "function") callback = ((code) => () => (0, eval)(code))(String(callback));
      const source = Function.prototype.toString.call(callback);
      // All promise resolvers look alike, so those are told apart by where they were set.
      const kind = source.includes("[native code]") ? new Error().stack : source;
      const timer = { kind, key: `${delay} ${kind}`, delay: Number(delay) || 0 };
      timer.again = fired.has(timer.key);
      const id = start(function (...values) {
        if (!repeats) timers.delete(id);
        fired.add(timer.key);
        timer.again = true;
        try {
          return callback.apply(this, values);
        } finally {
          noteChangesBy(timer);
        }
      }, delay, ...rest);
      timers.set(id, timer);
      return id;
    };
  }

  function noteChangesBy({ kind }) {
    const records = observer.takeRecords();
    if (!records.length) return;
    if ([...timers.values()].some((timer) => timer.kind === kind)) {
      for (const { target, type } of records) {
        const element = type === "characterData" ? target.parentElement : target;
        if (type !== "attributes" && element?.childElementCount === 0 && element.textContent) clocks.add(element);
      }
    }
    changed();
  }

  window.setTimeout = track(setTimeout.bind(window), false);
  window.setInterval = track(setInterval.bind(window), true);
  const clear = clearTimeout.bind(window);
  window.clearTimeout = window.clearInterval = (id) => {
    timers.delete(id);
    clear(id);
  };

  function shortestTimer() {
    if (rows().keys.length > mostRows) {
      mostRows = rows().keys.length;
      for (const timer of timers.values()) timer.again = false;
    }
    const pending = [...timers.values()].filter((each) => !each.again && !background.has(each.key));
    return pending.reduce((least, each) => Math.min(least, each.delay / 1000), Number.MAX_SAFE_INTEGER);
  }

  function beginAction() {
    const recurring = [...timers.values()].map((timer) => timer.key);
    background = new Set(recurring.filter((key) => fired.has(key) || background.has(key)));
    fired = new Set();
    mostRows = rows().keys.length;
  }

  // The button

  const CONTROL = "a, button, input";

  function isDisabled(element) {
    // "disabled:opacity-50" is a style for later, not a state.
    const marked = (each) => each && [...each.classList].some((name) => /^([\w-]+[-_])?disabled$/.test(name));
    return element.closest('[disabled], [aria-disabled="true"]') || marked(element) || marked(element.closest("li"));
  }

  function button() {
    for (const match of selectors.click ? all(selectors.click) : []) {
      const inner = match.closest(CONTROL) ? [] : all(CONTROL, match);
      const control = inner.length === 1 ? inner[0] : match;
      if (isVisible(control) && !isDisabled(match) && !isDisabled(control)) return control;
    }
    return null;
  }

  // Events go straight to the button, so nothing that covers it is in the way.
  function click() {
    const [control, { digest }] = [button(), rows()];
    if (!control) return { done: false, digest };
    beginAction();
    trail = null;
    control.closest("a[target]")?.setAttribute("target", "_self");
    press(control);
    return { done: true, digest };
  }

  function press(control) {
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
      const Kind = type.startsWith("mouse") ? MouseEvent : PointerEvent;
      control.dispatchEvent(new Kind(type, { bubbles: true, cancelable: true, composed: true, view: window }));
    }
  }

  // The form

  let filling = null;

  function give(field, values) {
    if (field.type === "radio" || field.type === "checkbox") {
      const isWanted = values.includes(field.value);
      if (field.type === "radio" && !isWanted) field.checked = false;
      else if (field.checked !== isWanted) field.click();
      return field.checked ? [field.value] : [];
    }
    const held = () => (field.options ? [...field.selectedOptions].map((each) => each.value) : [field.value]);
    if (String(held()) === String(values)) return held();
    if (field.options) for (const option of field.options) option.selected = values.includes(option.value);
    // Frameworks put a setter of their own on the element, and overlook what goes through it.
    else Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, values[0] ?? "");
    for (const type of ["input", "keyup", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
    return held();
  }

  // Returns the name of a field that did not take its value.
  function fill() {
    const controls = [...(document.forms[filling.form]?.elements ?? [])];
    const untaken = Object.entries(filling.values).filter(([name, values]) => {
      const named = controls.filter((each) => (each.name || each.id) === name);
      const shown = named.filter((each) => each.type !== "hidden");
      const held = (shown.length ? shown : named).flatMap((field) => give(field, values));
      return !values.every((value) => held.includes(value));
    });
    return untaken[0]?.[0] ?? "";
  }

  // Returns the browser's objection, if it has one.
  function submit() {
    const form = document.forms[filling.form];
    const controls = all("input, button, select, textarea").filter((each) => each.form === form && !each.disabled);
    const invalid = !form.noValidate && controls.find((each) => !each.checkValidity());
    if (invalid) return invalid.validationMessage;
    beginAction();
    form.setAttribute("target", "_self");
    const plain = controls.filter((each) => each.type === "button");
    const searching = plain.find((each) => /search|find|查|搜/i.test(each.textContent + each.value));
    const button = controls.filter((each) => ["submit", "image"].includes(each.type))[filling.button] ?? searching;
    if (button) press(button);
    else HTMLFormElement.prototype.requestSubmit.call(form);
    return "";
  }

  // Scrolling

  const handedOut = new Set();
  let trail = null; // the page before a scroll step, and each state since then

  function extendTrail() {
    if (trail.at(-1)?.frame.digest === rows().digest) return;
    const keys = new Set(rows().keys);
    if (trail.length > 1 && [...trail.at(-1).keys].every((key) => keys.has(key))) trail.pop();
    trail.push({ keys, frame: frame() });
  }

  function vanished() {
    const [states, present] = [trail ?? [], new Set(rows().keys)];
    // The next trail starts at once, since a late redraw may come before the next step.
    trail = [];
    extendTrail();
    // States in between may be half drawn, so they are used only where there could be a gap.
    const overlaps = present.has([...(states[0]?.keys ?? [])].at(-1));
    const frames = [];
    for (const { keys, frame } of overlaps ? states.slice(0, 1) : states) {
      if ([...keys].every((key) => present.has(key) || handedOut.has(key))) continue;
      for (const key of keys) handedOut.add(key);
      frames.push(frame);
    }
    return frames;
  }

  // Those around the rows, innermost first.
  function scrollers() {
    const around = new Set();
    for (const row of rows().elements) {
      for (let box = row.parentElement; box && !around.has(box); box = box.parentElement) around.add(box);
    }
    const page = document.scrollingElement ?? document.documentElement;
    const scrolls = (box) => box !== page && /auto|scroll/.test(getComputedStyle(box).overflowY);
    return [...[...around].filter(scrolls), page];
  }

  // Most of a screen, or as far as the rows already in the document run on without a gap.
  function stride(box) {
    const isPage = box === document.scrollingElement;
    const [edge, height] = isPage ? [0, innerHeight] : [box.getBoundingClientRect().top, box.clientHeight];
    let reach = edge + height;
    const places = selectors.rows ? rows().elements.map((row) => row.getBoundingClientRect()) : [];
    for (const place of places.sort((a, b) => a.top - b.top)) {
      if (place.top - reach < place.height / 2) reach = Math.max(reach, place.bottom);
    }
    return reach - edge - height / 5;
  }

  async function scroll(move) {
    beginAction();
    trail ??= [];
    extendTrail();
    const moved = move(scrollers());
    // Scroll events and intersection observers run with the next frame.
    for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame);
    return moved;
  }

  function moveBy(box, distance) {
    const before = box.scrollTop;
    box.scrollBy({ top: distance, behavior: "instant" });
    return Math.abs(box.scrollTop - before) >= 1;
  }

  function down(boxes) {
    const moved = boxes.find((box) => moveBy(box, stride(box)));
    if (moved && moved !== boxes.at(-1)) moved.scrollIntoView({ block: "nearest", behavior: "instant" });
    // A list too short to scroll still loads more on this event.
    if (!moved) {
      for (const box of boxes.slice(0, -1)) box.dispatchEvent(new Event("scroll"));
      document.dispatchEvent(new Event("scroll", { bubbles: true }));
    }
    return Boolean(moved);
  }

  const actions = {
    frame,
    click,
    fill,
    submit,
    vanished,
    scrollToTop: () => scroll((boxes) => boxes.filter((box) => moveBy(box, -box.scrollTop)).length > 0),
    scrollDown: () => scroll(down),
    state: () => ({
      parsed: document.readyState !== "loading",
      loaded: document.readyState === "complete",
      found: !selectors.wait || document.querySelector(selectors.wait) !== null,
      count: rows().keys.length,
      digest: rows().digest,
      spinner: hasSpinner(),
      button: button() !== null,
      timer: shortestTimer(),
      height: scrolling ? scrollers().reduce((sum, box) => sum + box.scrollHeight, 0) : 0,
    }),
  };

  window[Symbol.for("gleanery")] = async (action, settings) => {
    if (settings.selectors.rows !== selectors.rows) cachedRows = null;
    ({ selectors, scrolling, maxBytes, filling } = settings);
    for (const [key, css] of Object.entries(selectors)) {
      try {
        if (css) document.createDocumentFragment().querySelector(css);
      } catch {
        return { problem: `The \`${key}\` selector "${css}" is not CSS that a browser understands.` };
      }
    }
    return { result: (await actions[action]()) ?? null };
  };
})();
