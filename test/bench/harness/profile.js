const SHOWN = 24;

/** The functions of a CPU profile with the most self time. Line numbers are those of the files in `dist`. */
export function describeProfile({ nodes, samples, timeDeltas }) {
  const names = new Map(
    nodes.map(({ id, callFrame: { functionName, lineNumber } }) => [
      id,
      (functionName || '(anonymous)') + (lineNumber < 0 ? '' : `:${lineNumber + 1}`),
    ]),
  );
  const times = new Map();
  for (const [index, id] of samples.entries()) {
    times.set(names.get(id), (times.get(names.get(id)) ?? 0) + timeDeltas[index] / 1000);
  }
  times.delete('(idle)');
  const ranked = [...times].sort((a, b) => b[1] - a[1]);
  const total = ranked.reduce((sum, [, ms]) => sum + ms, 0);
  const shown = ranked.slice(0, SHOWN).map(([name, ms]) => `${name} ${ms.toFixed(1)}`);
  return `${total.toFixed(1)} ms busy\n  ${shown.join(', ')}`;
}
