const K1 = 1.2;
const B = 0.75;

/** Creates the baseline ranker, BM25 over each skill's full text, which returns the top ten ids. */
export async function createBm25Ranker(skills) {
  const { tokenizeText } = await import('../../dist/analysis/tokenizer.js');
  const postings = new Map();
  const lengths = skills.map(({ text }, index) => {
    const terms = tokenizeText(text);
    for (const term of terms) {
      const counts = postings.getOrInsertComputed(term, () => new Map());
      counts.set(index, (counts.get(index) ?? 0) + 1);
    }
    return terms.length;
  });
  const averageLength = lengths.reduce((sum, length) => sum + length) / skills.length;

  return (query) => {
    const scores = new Float64Array(skills.length);
    for (const term of tokenizeText(query)) {
      const counts = postings.get(term) ?? new Map();
      const idf = Math.log(1 + (skills.length - counts.size + 0.5) / (counts.size + 0.5));
      for (const [index, count] of counts) {
        scores[index] +=
          (idf * count) / (count + K1 * (1 - B + (B * lengths[index]) / averageLength));
      }
    }
    return [...scores.keys()]
      .sort((a, b) => scores[b] - scores[a])
      .slice(0, 10)
      .map((index) => skills[index].id);
  };
}
