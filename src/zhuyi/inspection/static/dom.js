// Building elements. Text always goes in as text nodes, so a user's sentence can never become markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    // The content security policy forbids style attributes, but not the style object.
    else if (name === "style") Object.entries(value).forEach((rule) => node.style.setProperty(...rule));
    else node.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child !== false && child != null) node.append(child);
  return node;
}

export function el(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace what `parent` holds, keeping the focus and the scroll positions, which go by id. */
export function redraw(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  const scrolled = [...parent.querySelectorAll(".scroll[id]")].map((box) => [
    box.id,
    box.scrollLeft,
    box.scrollTop,
  ]);
  parent.replaceChildren(filled(document.createDocumentFragment(), {}, children));
  for (const [id, left, top] of scrolled) document.getElementById(id)?.scrollTo(left, top);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/**
 * Do `change`, and keep the stage that is being read where it is on the screen. A browser's own scroll
 * anchoring can't: it holds on to an element, and redrawing replaces that.
 */
export function holdingStill(change) {
  const middle = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  const stage = scrollY > 0 && (document.querySelector("section:hover") ?? middle?.closest("section"));
  const top = stage && stage.getBoundingClientRect().top;
  change();
  if (stage) scrollBy(0, stage.getBoundingClientRect().top - top);
}

/** Bring a stage to just below the bar. `scrollIntoView` would also scroll a notebook around the page. */
export function scrollToStage(id) {
  window.scrollBy(
    0,
    document.getElementById(id).getBoundingClientRect().top - document.getElementById("bar").offsetHeight,
  );
}

export function range(length) {
  return Array.from({ length }, (_, index) => index);
}

export function total(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

export function largestAt(values) {
  return values.reduce((best, value, index) => (value > values[best] ? index : best), 0);
}

/** Large numbers get fewer decimals: the data holds between four and five significant digits. */
export function number(value, decimals = 2) {
  if (value === -Infinity) return "−∞";
  const size = Math.abs(value);
  const digits = value.toFixed(size >= 1000 ? 0 : size >= 100 ? 1 : decimals);
  return Number(digits) === 0 ? digits.replace("-", "") : digits.replace("-", "−");
}

export function percent(share) {
  return share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/** As the second half of a product or a sum. */
export function operand(value, decimals) {
  const printed = number(value, decimals);
  return printed.startsWith("−") ? `(${printed})` : printed;
}

/** A token without SentencePiece's sign for "a space comes first". A token that is only a space shows as ␣. */
export function bare(token) {
  return token.replace(/^▁/u, "") || "␣";
}

/** A token as the vocabulary spells it, with that sign toned down. */
export function piece(token) {
  return el(
    "bdi",
    {},
    token.split(/(▁)/).map((part) => (part === "▁" ? el("span", { class: "space" }, part) : part)),
  );
}

export function quoted(token) {
  return el("bdi", { class: "quoted" }, bare(token));
}

/** One of several. These are real radio buttons, so the arrow keys and screen readers work. */
export function choices(name, label, options, chosen, choose, look = "segments") {
  const radio = ([value, content, attributes = {}]) =>
    el(
      "label",
      attributes,
      el("input", {
        type: "radio",
        name,
        id: `${name}-${value}`,
        checked: value === chosen,
        onchange: () => choose(value),
      }),
      el("span", {}, content),
    );
  return el("div", { class: look, role: "radiogroup", "aria-label": label }, options.map(radio));
}

export function menu(id, label, options, chosen, choose) {
  const select = el(
    "select",
    { id, onchange: (event) => choose(options[event.target.selectedIndex][0]) },
    options.map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );
  return el("label", { class: "menu" }, el("span", {}, label), select);
}

export function checkbox(id, label, checked, onchange) {
  return el("label", { class: "hint" }, el("input", { type: "checkbox", id, checked, onchange }), " ", label);
}

export function meter(share, text, colour = "var(--accent)") {
  const bar = el(
    "span",
    { class: "track" },
    el("span", { style: { width: `${100 * share}%`, background: colour } }),
  );
  return el("span", { class: "meter" }, bar, el("span", { class: "value" }, text));
}

const tip = document.getElementById("tip");
addEventListener("pointerdown", () => (tip.hidden = true));

/**
 * Show `describe(x, y)` for the place that is pointed at or tapped, with x and y as shares of `node`'s size.
 * A finger leaves as it lifts, so what a tap shows stays until the next touch. A click also calls `choose(x, y)`.
 */
export function withTip(node, describe, choose) {
  const place = ({ clientX, clientY }) => {
    const box = node.getBoundingClientRect();
    const share = (offset, size) => Math.min(0.9999, Math.max(0, offset / size));
    return [share(clientX - box.left, box.width), share(clientY - box.top, box.height)];
  };
  const show = (event) => {
    Object.assign(tip, { textContent: describe(...place(event)), hidden: false });
    const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 4;
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, rightmost))}px`;
    tip.style.top = `${Math.max(4, event.clientY - tip.offsetHeight - 14)}px`;
  };
  node.addEventListener("pointermove", (event) => event.pointerType !== "touch" && show(event));
  node.addEventListener("pointerleave", (event) => (tip.hidden ||= event.pointerType !== "touch"));
  node.addEventListener("click", (event) => {
    show(event);
    choose?.(...place(event));
  });
  return node;
}
