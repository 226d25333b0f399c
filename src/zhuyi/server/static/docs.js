// Draws the OpenAPI description: each route with its parameters and replies, then the types that they name.

import "./theme.js";
import { trial } from "./docs-trial.js";
import { el } from "./dom.js";

const [api, settings] = await Promise.all(["openapi.json", "frontend/settings"].map(async (path) => (await fetch(path)).json()));
const types = api.components.schemas;
const nameOf = (reference) => reference.split("/").at(-1);
const resolved = (schema) => (schema.$ref ? types[nameOf(schema.$ref)] : schema);
const separated = (items, separator) => items.flatMap((item, index) => (index ? [separator, item] : [item])).flat();

/** A schema in a few words, as a list of strings and links. */
function typeOf(schema) {
  if (schema.$ref) {
    const name = nameOf(schema.$ref);
    return [el("a", { href: `#${name}`, onclick: () => (document.getElementById(name).open = true) }, name)];
  }
  if (schema.anyOf) return separated(schema.anyOf.filter(({ type }) => type !== "null").map(typeOf), " or ");
  if (schema.enum) return [schema.enum.join(" or ")];
  if (schema.prefixItems) return ["[", ...separated(schema.prefixItems.map(typeOf), ", "), "]"];
  if (schema.items) return ["list of ", ...typeOf(schema.items)];
  return [schema.format === "binary" ? "file" : schema.type];
}

const row = (...cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell)));

function fields({ properties, required }, marksRequired) {
  const name = (field) => [el("code", {}, field), marksRequired && required.includes(field) && el("small", {}, "required")];
  return el("table", {}, Object.entries(properties).map(([field, schema]) => row(name(field), typeOf(schema), schema.description)));
}

function replies(responses) {
  const body = (content) => Object.entries(content).flatMap(([media, { schema }]) => (schema ? typeOf(schema) : media));
  return el("table", {}, Object.entries(responses).map(([status, reply]) => row(status, body(reply.content), reply.description)));
}

function route(path, method, { description, parameters, requestBody, responses }) {
  const bodies = requestBody?.content;
  const takes = bodies && resolved(Object.values(bodies)[0].schema);
  const canTry = !parameters && !path.startsWith("/inspect"); // whose replies run to megabytes
  return el(
    "details",
    { className: "card", id: path, open: path === "/translate" },
    el("summary", {}, el("span", { className: "method" }, method), el("code", {}, path), el("span", { className: "muted" }, description)),
    takes && [el("h3", {}, "Parameters"), el("p", { className: "muted" }, `As ${Object.keys(bodies).join(" or ")}.`), fields(takes, true)],
    [el("h3", {}, "Replies"), replies(responses)],
    canTry && [el("h3", {}, "Try it"), trial(path, method, takes, settings)],
  );
}

function type([name, schema]) {
  const summary = el("summary", {}, el("code", {}, name), el("span", { className: "muted" }, schema.description));
  return el("details", { className: "card", id: name }, summary, fields(schema, false));
}

document.querySelector("main").append(
  el("p", {}, `${api.info.description} Version ${api.info.version}.`),
  ...Object.entries(api.paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, operation]) => route(path, method.toUpperCase(), operation))),
  el("h2", {}, "Types"),
  ...Object.entries(types).filter(([name]) => !name.endsWith("Parameters")).map(type),
);
