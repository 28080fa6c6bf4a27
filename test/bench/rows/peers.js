import { comparison, OURS } from '../harness/compare.js';
import { atLeast, atMost } from '../harness/figures.js';

const FRAME_MS = 16.7;
const THROTTLED = 'ai-sdk-throttled';
const HEAVY = ['assistant-ui', 'copilotkit'];

function pagesIn(folder, entry, names) {
  const extension = entry.split('.')[1];
  const pageOf = (name) => ({
    entry,
    contender: `${folder}/${name}.${extension}`,
    isPeer: name !== OURS,
    isHeavy: HEAVY.includes(name),
    hasWorker: folder === 'whole-path' && name === OURS,
  });
  return Object.fromEntries([OURS, ...names].map((name) => [name, pageOf(name)]));
}

const clients = pagesIn('clients', 'chat.jsx', ['ag-ui-client', 'ai-sdk', THROTTLED, 'tanstack', ...HEAVY]);
const runtimes = pagesIn('runtimes', 'runtime.js', ['ai-sdk', 'tanstack']);

const faster =
  (times) =>
  ({ lead }) => [atLeast('times faster than the best peer:', lead(), times)];

export const peerRows = {
  tokens: comparison({
    title: 'Tokens into an empty thread, to the DOM',
    pages: clients,
    work: { kind: 'text', size: 10_000 },
    warmUp: 0.1,
    goals: faster(4),
  }),
  'long-thread': comparison({
    title: 'Tokens into a long thread, to the DOM',
    pages: clients,
    work: { kind: 'text', size: 10_000, history: 1000 },
    warmUp: 0.01,
    goals: faster(6),
  }),
  paced: comparison({
    title: 'Main-thread time at 200 tokens a second, in a long thread',
    pages: clients,
    work: { kind: 'text', size: 500, history: 1000, pace: 5 },
    warmUp: 0.1,
    metric: 'main thread',
    goals: ({ lead, ours }) => [
      atLeast(
        'times less than the best default:',
        lead((name) => name !== THROTTLED),
        2,
      ),
      atLeast(
        'times less than the throttled peer:',
        lead((name) => name === THROTTLED),
        1,
      ),
      atMost('ms for the first token to show:', ours['first token'], FRAME_MS),
    ],
  }),
  arguments: comparison({
    title: 'Bytes of streamed tool arguments, rendered as they come',
    pages: clients,
    work: { kind: 'args', size: 200_000 },
    warmUp: 0.05,
    goals: faster(100),
  }),
  patches: comparison({
    title: 'Patches on a 200 KB state',
    // The AI SDK has no patches, and TanStack ignores them.
    pages: pagesIn('clients', 'chat.jsx', ['ag-ui-client', ...HEAVY]),
    work: { kind: 'patches', size: 2000 },
    warmUp: 0.025,
    goals: faster(50),
  }),
  deltas: comparison({
    title: 'Runtime: deltas to SSE bytes, memory store',
    pages: runtimes,
    work: { kind: 'text', size: 10_000 },
    warmUp: 1,
    repeats: 5,
    goals: faster(3),
  }),
  'tool-loop': comparison({
    title: 'Runtime: steps of a tool loop, memory store',
    pages: runtimes,
    work: { kind: 'loop', size: 50 },
    warmUp: 1,
    repeats: 5,
    goals: faster(2),
  }),
  'whole-path': comparison({
    title: 'Model, worker, IndexedDB, hook, DOM; the peer runs in the page and stores nothing',
    pages: pagesIn('whole-path', 'chat.jsx', ['ai-sdk', THROTTLED]),
    work: { kind: 'text', size: 10_000 },
    warmUp: 0.1,
    goals: faster(5),
  }),
};
