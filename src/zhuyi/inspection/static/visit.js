// What a served page keeps until its tab is closed, so that it can be reloaded.

import { untilTabCloses } from "./storage.js";

const VISIT_FORMAT = 1;

/** {opening, model, key, setup, state}: the request that opened the page, and how the page was left. */
export function lastVisit() {
  const visit = JSON.parse(untilTabCloses.get("inspection"));
  return visit?.format === VISIT_FORMAT ? visit : null;
}

export function keepVisit(visit) {
  untilTabCloses.set("inspection", JSON.stringify({ format: VISIT_FORMAT, ...visit }));
}
