// What the browser remembers, under the same names as on the server's web page, whose choices apply here too.

/** Where storage is blocked, as in a notebook's frame, the page works and forgets. */
function tolerant(storage) {
  return {
    get(name) {
      try {
        return storage().getItem(`zhuyi.${name}`);
      } catch {
        return null;
      }
    },
    set(name, value) {
      try {
        storage().setItem(`zhuyi.${name}`, value);
      } catch {}
    },
  };
}

export const preferences = tolerant(() => localStorage);
export const untilTabCloses = tolerant(() => sessionStorage);
