// One file's way to the server and back. The page holds both the file and its translation, so neither depends
// on what the server remembers.

import { Problem, fetchFile, postForm, settings, watched } from "./api.js";

const MEGABYTE = 1e6;
// The server words its refusals for a command line, and in English. The first of these that fits is said instead.
const REFUSALS = [
  [/line (\d+): not valid [\w-]+\. Mend that line or/, "badEncoding"],
  [/is a binary file/, "notText"],
  [/password|encrypted|DRM/i, "locked"],
  [/\bOCR\b|\bscan/, "scanned"],
  [/Split it/, "tooMuch"],
];

let queue = Promise.resolve(); // one at a time, so that a folder's worth is not refused as overload

export const hasFormat = ({ name }, extensions) => extensions.some((extension) => name.toLowerCase().endsWith(extension));

export class FileJob {
  #attempt = new AbortController();
  #parameters;
  #onChange;
  problem = null;
  result = null; // its `translation` and `report`, each a `name` and an `href`; and its `warnings`
  isSlow = false;

  /** `parameters` gives the source, target and glossary, or throws a Problem. */
  constructor(file, parameters, isBilingual, onChange) {
    this.file = file;
    this.isBilingual = isBilingual;
    this.#parameters = parameters;
    this.#onChange = onChange;
  }

  start() {
    this.stop();
    const { signal } = this.#attempt;
    const settle = (changes) => {
      if (signal.aborted) return;
      Object.assign(this, changes);
      this.#onChange();
    };
    try {
      this.#check();
      const sent = this.#parameters();
      settle({ sent, target: sent.target, problem: null, isSlow: false });
      const send = () => watched(this.#send(sent, signal), () => settle({ isSlow: true }));
      queue = queue.then(send).then(settle, (problem) => settle({ problem: this.#reworded(problem) }));
    } catch (problem) {
      settle({ problem });
    }
  }

  stop() {
    this.#attempt.abort();
    this.#attempt = new AbortController();
    for (const link of [this.result?.translation, this.result?.report]) if (link) URL.revokeObjectURL(link.href);
    this.result = null;
  }

  #check() {
    const { supportedFilesFormat: formats, fileLimit } = settings;
    if (!hasFormat(this.file, formats)) throw new Problem("badFormat", formats.join(" "));
    if (this.file.size > fileLimit) throw new Problem("tooLarge", fileLimit / MEGABYTE);
    if (!this.file.size) throw new Problem("noText");
  }

  async #send({ source, target, glossary }, signal) {
    // A browser will not read a file that has changed since it was chosen, and that looks like a fault of the network.
    await this.file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Problem("fileGone")));
    const fields = { file: this.file, source, target, glossary: JSON.stringify(glossary), bilingual: this.isBilingual, report: true };
    const reply = await postForm("translate_file", fields, signal);
    if (reply.empty && !reply.warnings) throw new Problem("noText");
    const [translation, report] = await Promise.all([reply.translatedFileUrl, reply.reportUrl].map((link) => link && this.#held(link, signal)));
    return { target: reply.target, result: { translation, report, warnings: reply.warnings, isEmpty: reply.empty } };
  }

  async #held(link, signal) {
    const file = await fetchFile(link, signal);
    return { name: this.isBilingual ? file.name.replace(/\.[^.]+$/, ".bilingual$&") : file.name, href: URL.createObjectURL(file) };
  }

  #reworded(problem) {
    if (problem.key !== "refused") return problem;
    const message = String(problem.values[0]);
    const cause = message.replace(this.file.name, "");
    for (const [pattern, key] of REFUSALS) {
      const found = cause.match(pattern);
      if (found) return Object.assign(new Problem(key, found[1]), { detail: key === "tooMuch" && withoutOptions(message) });
    }
    return Object.assign(new Problem("unreadable"), { detail: withoutOptions(message) });
  }
}

const withoutOptions = (message) => message.split(/(?<=\.) /).filter((sentence, index) => !index || !/ --\w/.test(sentence)).join(" ");
