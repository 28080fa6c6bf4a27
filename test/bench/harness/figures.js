export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const number = (value) =>
  value.toLocaleString('en', { maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0 });

/** Takes turns between `names`, starting each round with the next, and gives each one's samples. */
export async function interleave(names, runs, sample, hasEnough = () => false) {
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < runs; round++) {
    for (const index of names.keys()) {
      const name = names[(index + round) % names.length];
      if (!hasEnough(samples[name])) samples[name].push(await sample(name));
    }
  }
  return samples;
}

export function printTable(rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const text = (cell = '') => (typeof cell === 'number' ? number(cell) : cell);
  const lines = [columns, ...rows.map((row) => columns.map((column) => text(row[column])))];
  const widths = columns.map((_, at) => Math.max(...lines.map((line) => line[at].length)));
  const pad = (cell, at) => (at === 0 ? cell.padEnd(widths[at]) : cell.padStart(widths[at]));
  for (const line of lines) console.log(`  ${line.map(pad).join('  ')}`);
}

const goal = (isMet, what, value, bound) => `${isMet ? 'met' : 'MISSED'}: ${what} ${number(value)} (goal: ${bound})`;

export const atLeast = (what, value, bound) => goal(value >= bound, what, value, `at least ${bound}`);
export const atMost = (what, value, bound) => goal(value <= bound, what, value, `at most ${bound}`);
