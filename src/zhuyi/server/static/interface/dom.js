// Building elements. Strings always become text, never markup.

export const byId = (id) => document.getElementById(id);

/** An element with these properties. Children that are false, null or empty are left out. */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}
