// Files, dropped or chosen: each gets a card that shows how it is going, and then its download.

import { Problem, postForm } from "../client/api.js";
import { byId, el } from "../interface/dom.js";
import { say, sayWarning } from "../interface/locale.js";

const MEGABYTE = 1e6;

export class Files {
  #settings;
  #languages;
  #parameters;
  #jobs = new Set();
  #queue = Promise.resolve(); // one at a time, so that a folder's worth is not refused as overload

  /** `parameters` gives the source, target and glossary of the moment, or throws a Problem. */
  constructor(settings, languages, parameters) {
    this.#settings = settings;
    this.#languages = languages;
    this.#parameters = parameters;
    const input = byId("file");
    input.accept = String(settings.supportedFilesFormat);
    input.onchange = () => {
      for (const file of input.files) this.#add(file);
      input.value = ""; // or the same file could not be chosen again
    };
    byId("choose-file").onclick = () => input.click();
    byId("formats").textContent = settings.supportedFilesFormat.join(" ");
    this.#acceptDrops();
  }

  #acceptDrops() {
    let depth = 0; // entering a child also leaves its parent
    const steps = { dragenter: () => depth + 1, dragover: () => depth, dragleave: () => depth - 1, drop: () => 0 };
    for (const [type, step] of Object.entries(steps)) {
      document.addEventListener(type, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        depth = step();
        byId("drop").hidden = depth <= 0;
        if (type === "drop") for (const file of event.dataTransfer.files) this.#add(file);
      });
    }
  }

  #add(file) {
    const job = { name: file.name, cancelling: new AbortController(), card: el("li", { className: "card" }) };
    this.#jobs.add(job);
    byId("files").prepend(job.card);
    try {
      this.#check(file);
      const { source, target, glossary } = this.#parameters();
      job.target = target;
      this.#queue = this.#queue.then(() => this.#send(job, { file, source, target, glossary: JSON.stringify(glossary) }));
    } catch (problem) {
      job.problem = problem;
    }
    this.#drawCard(job);
    job.card.scrollIntoView({ block: "nearest" });
  }

  #check({ name, size }) {
    const { supportedFilesFormat: formats, fileLimit } = this.#settings;
    if (!formats.some((extension) => name.toLowerCase().endsWith(extension))) throw new Problem("badFormat", formats.join(" "));
    if (size > fileLimit) throw new Problem("tooLarge", fileLimit / MEGABYTE);
  }

  async #send(job, fields) {
    try {
      const reply = await postForm("translate_file", fields, job.cancelling.signal);
      job.link = `download_file/${reply.translatedFileUrl.split("/").at(-1)}`;
      job.warnings = reply.warnings;
    } catch (problem) {
      job.problem = problem;
    }
    this.#drawCard(job);
  }

  #drawCard(job) {
    const { name, target, link, warnings, problem } = job;
    const remove = () => {
      job.cancelling.abort();
      job.card.remove();
      this.#jobs.delete(job);
    };
    const state = !problem && say(link ? "translatedFile" : "translatingFile", this.#languages.nameOf(target));
    const warningItem = (warning) => el("li", {}, warning.location && `${warning.location}: `, sayWarning(warning));
    const parts = [
      el("div", {}, el("strong", {}, name), el("span", { className: "muted" }, state)),
      link ? el("a", { className: "button primary", href: link, download: "" }, say("download")) : el("span"),
      el("button", { className: "quiet", onclick: remove }, say(link || problem ? "dismiss" : "cancel")),
      problem && el("p", { className: "notice error" }, String(problem)),
      warnings && el("details", { className: "notice" }, el("summary", {}, say("fileWarnings", warnings.length)), el("ul", {}, warnings.map(warningItem))),
    ];
    job.card.replaceChildren(...parts.filter(Boolean));
  }

  draw() {
    for (const job of this.#jobs) this.#drawCard(job);
  }
}
