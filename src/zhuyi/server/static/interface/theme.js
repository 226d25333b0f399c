// Light or dark: the system's choice, until the user makes another.

import { preferences } from "./preferences.js";

const root = document.documentElement;
root.dataset.theme = preferences.get("theme") ?? "";

export function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  preferences.set("theme", root.dataset.theme);
}
