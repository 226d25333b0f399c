// From the server's alignment of one sentence to words that a reader can point at.

const segmenter = new Intl.Segmenter("zh", { granularity: "word" });

/** The server counts code points, and JavaScript UTF-16 units: they part ways at an emoji or a rare Chinese character. */
export function inUnits(text) {
  const offsets = [0];
  for (const character of text) offsets.push(offsets.at(-1) + character.length);
  return (span) => span.map((index) => offsets[index]);
}

/** For each of the server's spans, its word. The server gives Chinese by characters, which are joined here. */
function wordsOf(text, spans) {
  const wordStarts = new Set(Array.from(segmenter.segment(text), ({ index }) => index));
  let word;
  return spans.map(inUnits(text)).map(([start, end]) => {
    if (word?.end === start && !wordStarts.has(start)) word.end = end;
    else word = { start, end };
    return word;
  });
}

/** Each word's `span` in the translation and its `sources`, in order. The strongest has a `strength` of 1. */
export function linkedWords({ source, text, sourceWords, words }) {
  const sources = wordsOf(source, sourceWords);
  const targets = wordsOf(text, words.map(({ span }) => span));
  const attention = new Map(targets.map((target) => [target, new Map()]));
  words.forEach(({ drawnFrom }, index) => {
    const shares = attention.get(targets[index]);
    for (const [place, share] of drawnFrom) shares.set(sources[place], share + (shares.get(sources[place]) ?? 0));
  });
  return Array.from(attention, ([{ start, end }, shares]) => {
    const largest = Math.max(...shares.values());
    const found = Array.from(shares, ([word, share]) => ({ ...word, strength: share / largest }));
    return { span: [start, end], sources: found.sort((first, second) => first.start - second.start) };
  });
}
