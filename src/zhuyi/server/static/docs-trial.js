// A form that sends one route a real request and shows the reply.

import { el } from "./dom.js";

/** The required parameters, with languages that this server has. */
function example({ properties, required }, { language, keyRequired }) {
  const own = { source: language.source.code, target: language.target.code };
  const values = required.filter((name) => name !== "file").map((name) => [name, own[name] ?? properties[name].examples[0]]);
  return { ...Object.fromEntries(values), ...(keyRequired && { api_key: "" }) };
}

export function trial(path, method, takes, settings) {
  const text = takes && JSON.stringify(example(takes, settings), null, 2);
  const editor = takes && el("textarea", { value: text, rows: text.split("\n").length, spellcheck: false, ariaLabel: "Parameters" });
  const upload = takes?.properties.file && el("input", { type: "file", required: true, ariaLabel: "File" });
  const reply = el("pre", { ariaLive: "polite" });

  function content() {
    if (!upload) return editor && { body: editor.value, headers: { "Content-Type": "application/json" } };
    const body = new FormData();
    for (const [name, value] of Object.entries(JSON.parse(editor.value))) body.append(name, typeof value === "string" ? value : JSON.stringify(value));
    body.append("file", upload.files[0]);
    return { body };
  }

  async function send(event) {
    event.preventDefault();
    try {
      const response = await fetch(`.${path}`, { method, ...content() });
      reply.textContent = `${response.status} ${response.statusText}\n${JSON.stringify(await response.json(), null, 2)}`;
    } catch (error) {
      reply.textContent = error.message;
    }
  }

  return el("form", { onsubmit: send }, editor, upload, el("button", { className: "primary" }, "Send"), reply);
}
