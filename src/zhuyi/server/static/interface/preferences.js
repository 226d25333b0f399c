// What the browser remembers between visits. The text is never among it.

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
