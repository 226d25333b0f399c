// What the browser remembers: preferences between visits, and the text and the key only until the tab closes.

/** Where the user has blocked storage, the page works and forgets. */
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
