// Holds what is selected and what is being tried, and redraws the parts that depend on what has changed.

import { el, holdingStill, redraw } from "./dom.js";
import { Experiment, fetchTrace, requestFor } from "./experiment.js";
import { controls, experimentBar, precision, summary } from "./frame.js";
import { locale, readLocale, say, toggleLocale } from "./locale.js";
import { openingSelection, reselected } from "./selection.js";
import { attentionStage } from "./stages/attention.js";
import { headStage } from "./stages/head.js";
import { inputStage } from "./stages/input.js";
import { layerStage } from "./stages/layer.js";
import { outputStage } from "./stages/output.js";
import { statesStage } from "./stages/states.js";
import { preferences } from "./storage.js";
import { traceOf } from "./trace.js";
import { keepVisit, lastVisit } from "./visit.js";

const SELECTION = ["kind", "layer", "head", "token"];
// For each element's id: what draws it, and what it reads besides the trace and the locale.
const PARTS = {
  summary: [summary, []],
  controls: [controls, SELECTION],
  experiment: [experimentBar, ["wanted"]],
  input: [inputStage, ["kind", "head", "token"]],
  attention: [attentionStage, [...SELECTION, "key", "hiddenHeads", "allLines", "enhanced", "wanted"]],
  head: [headStage, SELECTION],
  layer: [
    (view) => (view.trace.model.kind === "transformer" ? layerStage : statesStage)(view),
    ["kind", "layer", "token"],
  ],
  output: [outputStage, ["step"]],
  precision: [precision, []],
};

const byId = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(byId(id).textContent);

function readPreferences() {
  readLocale();
  document.documentElement.dataset.theme = preferences.get("theme") ?? "";
}

function label(subject) {
  document.documentElement.lang = locale();
  document.title = [subject, say("title")].filter(Boolean).join(" · ");
  byId("controls").ariaLabel = say("controls");
}

function showStatus({ isWaiting, failure }) {
  document.body.classList.toggle("waiting", isWaiting);
  byId("status").textContent = failure ? say(...failure) : isWaiting ? say("running") : "";
  byId("status").className = failure ? "error" : "";
}

/** Draw `original`, as it was left at `visit` if that was to the same sentence. */
function start(original, live, visit) {
  const experiment = new Experiment(original, live, () => update());
  const place = { opening: requestFor(original.data, original.setup), model: original.data.model };
  const resumes = visit && JSON.stringify([visit.opening, visit.model]) === JSON.stringify(Object.values(place));
  let chosen = resumes ? visit.state : openingSelection(original);
  let drawn = {};

  function switchLocale() {
    toggleLocale();
    update();
  }

  function update(changes) {
    const { trace, wanted } = experiment;
    // Only the reader's own choices are kept, so a step that one translation lacks is there again in the next.
    const state = reselected(trace, chosen, changes);
    if (changes) chosen = state;
    const view = { state, trace, experiment, set: update, switchLocale };
    const now = { ...state, trace, wanted, locale: locale() };
    const isStale = (reads) => ["trace", "locale", ...reads].some((name) => now[name] !== drawn[name]);
    const focused = document.activeElement;
    holdingStill(() => {
      for (const [id, [part, reads]] of Object.entries(PARTS)) if (isStale(reads)) redraw(byId(id), part(view));
      showStatus(experiment);
    });
    drawn = now;
    // A button that has done its work is gone, and the keyboard needs somewhere to be.
    if (!focused.isConnected && document.activeElement === document.body)
      byId(focused.matches(".next") ? `step-${state.step}` : "choose-kind").focus({ preventScroll: true });
    label(trace.data.source);
    if (live) keepVisit({ ...place, key: live.api_key, setup: wanted, state: chosen });
  }

  // The web page is in another tab, and its switches apply here at once.
  addEventListener("storage", () => {
    readPreferences();
    update();
  });
  experiment.run(resumes ? visit.setup : original.setup);
}

/** A page that was asked for by its address alone has no sentence, unless this tab remembers one. */
async function startFrom(visit, live) {
  const tell = (...message) => {
    label();
    const back = el("a", { href: "./" }, say("toTranslator"));
    redraw(byId("summary"), el("p", { class: "note" }, say(...message), " ", back));
  };
  if (!visit) return tell("nothingHere");
  const keyed = { ...live, api_key: visit.key };
  await fetchTrace(keyed, visit.opening).then(
    (original) => start(original, keyed, visit),
    (error) => tell(...error.saying),
  );
}

readPreferences();
const [sent, server] = [embedded("data"), embedded("live")];
// This makes a reload a GET, so that the browser does not ask whether to send the form again.
if (server) history.replaceState(null, "", location.href);
if (sent) start(await traceOf(sent), server, server && lastVisit());
else await startFrom(lastVisit(), server);
