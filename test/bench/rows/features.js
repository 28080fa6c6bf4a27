// What the runtime's options cost, each beside the plain runtime.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from '../../sqlite/index.js';
import { importInNode } from '../harness/build.js';
import { comparison, OURS } from '../harness/compare.js';
import { interleave, median } from '../harness/figures.js';

const TEXT = { kind: 'text', size: 10_000 };
const LOOP = { kind: 'loop', size: 50 };

const variants = (...names) =>
  Object.fromEntries([OURS, ...names].map((name) => [name, { entry: 'runtime.js', contender: `runtimes/${name}.js` }]));

async function measureSqlite(_lab, { runs, scale }) {
  const folder = await mkdtemp(join(tmpdir(), 'agui-local-bench-'));
  const { close, ...stores } = (await importInNode('sqlite.js')).stores(Database, folder);
  const table = [];
  try {
    for (const { kind, size } of [{ kind: 'text', size: 74 }, TEXT, LOOP]) {
      const work = { kind, size: Math.ceil(size * scale) };
      const samples = await interleave(Object.keys(stores), runs + 1, async (name) => (await stores[name](work)).ms);
      const medians = Object.entries(samples).map(([name, [_warmUp, ...times]]) => [`${name}, ms`, median(times)]);
      table.push({ work: JSON.stringify(work), ...Object.fromEntries(medians) });
    }
  } finally {
    close();
    await rm(folder, { recursive: true });
  }
  return { table };
}

export const featureRows = {
  'feature-deltas': comparison({
    title: 'Deltas with redaction on, from ten sub-agents at once, as protobuf, and from a recording',
    pages: variants('redaction', 'ten-sub-agents', 'protobuf', 'replay'),
    work: TEXT,
    warmUp: 1,
  }),
  'feature-loop': comparison({
    title: 'A tool loop with redaction on, as protobuf, and from a recording',
    pages: variants('redaction', 'protobuf', 'replay'),
    work: LOOP,
    warmUp: 1,
  }),
  sqlite: { title: 'A SQLite file beside the memory store, in Node', measure: measureSqlite },
};
