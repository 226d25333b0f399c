// Files, dropped or chosen: each gets a card that shows how it is going, and then its downloads.

import { settings } from "../client/api.js";
import { FileJob, hasFormat } from "../client/file-job.js";
import { byId, el } from "../interface/dom.js";
import { isInEnglish, say, sayWarning } from "../interface/locale.js";

const LASTING_PROBLEMS = ["badFormat", "tooLarge", "noText", "fileGone", "badEncoding", "notText", "locked", "scanned", "tooMuch"];

export class Files {
  #languages;
  #parameters;
  #cards = new Map(); // for each job
  #downloaded = new WeakSet();

  /** `parameters` gives the source, target and glossary of the moment, or throws a Problem. */
  constructor(languages, parameters) {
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
    addEventListener("beforeunload", (event) => {
      if ([...this.#cards.keys()].some((job) => !job.problem && !this.#downloaded.has(job))) event.preventDefault();
    });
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

  #add(file, parameters = this.#parameters, isBilingual = false) {
    const job = new FileJob(file, parameters, isBilingual, () => this.#drawCard(job));
    const card = el("li", { className: "card" });
    this.#cards.set(job, card);
    byId("files").prepend(card);
    job.start();
    card.scrollIntoView({ block: "nearest" });
  }

  #remove(job) {
    job.stop();
    this.#cards.get(job).remove();
    this.#cards.delete(job);
  }

  retryWithKey() {
    for (const job of this.#cards.keys()) if (job.problem?.isAboutKey) job.start();
  }

  #state({ problem, result, target, isBilingual, isSlow }) {
    if (problem) return "";
    if (result?.isEmpty) return say("noText");
    if (result) return say(isBilingual ? "bilingualFile" : "translatedFile", this.#languages.nameOf(target));
    return say(isSlow ? "slowFile" : "translatingFile");
  }

  #actions(job) {
    const { file, result, problem } = job;
    const button = (phrase, onclick, className = "") => el("button", { onclick, className }, say(phrase));
    const link = (phrase, { name, href }, className, onclick) => el("a", { href, download: name, className, onclick }, say(phrase));
    const canRetry = problem ? !LASTING_PROBLEMS.includes(problem.key) : !result && job.isSlow;
    const canBeBilingual = result && !job.isBilingual && hasFormat(file, settings.bilingualFilesFormat);
    return [
      result && link("download", result.translation, "button primary", () => void this.#downloaded.add(job)),
      result?.report && link("report", result.report, "button"),
      canBeBilingual && button("bilingual", () => this.#add(file, () => job.sent, true)),
      canRetry && button("retry", () => job.start()),
      button(result || problem ? "dismiss" : "cancel", () => this.#remove(job), "quiet"),
    ];
  }

  #drawCard(job) {
    const { file, problem, result } = job;
    const warningItem = (warning) => el("li", { title: warning.message }, warning.location && `${warning.location}: `, sayWarning(warning));
    const folded = (className, summary, content, open = false) => el("details", { className, open }, el("summary", {}, summary), content);
    const parts = [
      el("div", {}, el("strong", {}, file.name), el("span", { className: "muted" }, this.#state(job))),
      el("div", { className: "actions" }, this.#actions(job)),
      problem && el("p", { className: "notice error" }, String(problem)),
      problem?.detail && folded("muted", say("detail"), el("p", { lang: "en" }, problem.detail), isInEnglish()),
      result?.warnings && folded("notice", say("fileWarnings", result.warnings.length), el("ul", {}, result.warnings.map(warningItem))),
    ];
    this.#cards.get(job).replaceChildren(...parts.filter(Boolean));
  }

  draw() {
    for (const job of this.#cards.keys()) this.#drawCard(job);
  }
}
