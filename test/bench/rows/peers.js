import { comparison, OURS } from '../harness/compare.js';
import { atLeast, atMost } from '../harness/figures.js';

const FRAME_MS = 16.7;
const THROTTLED = 'ai-sdk-throttled';
/** Not a peer. It shows how much of the time goes to receiving and rendering. */
const NO_PARSING = 'no-parsing';
const HEAVY = ['assistant-ui', 'copilotkit'];

function pagesIn(folder, entry, names) {
  const extension = entry.split('.')[1];
  const pageOf = (name) => ({
    entry,
    contender: `${folder}/${name}.${extension}`,
    isPeer: name !== OURS,
    isHeavy: HEAVY.includes(name),
    isReference: name === NO_PARSING,
    hasWorker: folder === 'whole-path' && name === OURS,
  });
  return Object.fromEntries([OURS, ...names].map((name) => [name, pageOf(name)]));
}

const clients = pagesIn('clients', 'chat.jsx', ['ag-ui-client', 'ai-sdk', THROTTLED, 'tanstack', ...HEAVY]);
// The AI SDK has no patches, and TanStack ignores them.
const patchingClients = pagesIn('clients', 'chat.jsx', ['ag-ui-client', ...HEAVY]);
const noParsing = pagesIn('clients', 'chat.jsx', [NO_PARSING]);
const wholePaths = pagesIn('whole-path', 'chat.jsx', ['ai-sdk', THROTTLED]);
const runtimes = pagesIn('runtimes', 'runtime.js', ['ai-sdk', 'tanstack']);

const faster =
  (times) =>
  ({ lead }) => [atLeast('times faster than the best peer:', lead(), times)];

const lighter =
  (times) =>
  ({ lead }) => [atLeast('times less than the best peer:', lead(), times)];

export const peerRows = {
  turn: comparison({
    title: 'The tokens of an ordinary answer, to the DOM',
    pages: clients,
    work: { kind: 'text', size: 800 },
    warmUp: 1,
    repeats: 2,
    goals: faster(2),
  }),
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
    pages: patchingClients,
    work: { kind: 'patches', size: 2000 },
    warmUp: 0.025,
    goals: faster(50),
  }),
  'paced-arguments': comparison({
    title: 'Main-thread time for bytes of tool arguments at 200 deltas a second, rendered as they come',
    pages: { ...clients, ...noParsing },
    // With a token in each delta, a sample would take four minutes.
    work: { kind: 'args', size: 200_000, pace: 5, deltaBytes: 100 },
    warmUp: 0.05,
    metric: 'main thread',
    goals: lighter(10),
  }),
  'paced-patches': comparison({
    title: 'Main-thread time for 200 patches a second on a 200 KB state, rendered as they come',
    pages: { ...patchingClients, ...noParsing },
    work: { kind: 'patches', size: 500, pace: 5 },
    warmUp: 0.1,
    metric: 'main thread',
    goals: lighter(10),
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
  'runtime-turn': comparison({
    title: 'Runtime: the tokens of an ordinary answer, memory store',
    pages: runtimes,
    work: { kind: 'text', size: 800 },
    warmUp: 1,
    repeats: 5,
    goals: faster(2),
  }),
  'runtime-steps': comparison({
    title: 'Runtime: six tool steps and an answer, memory store',
    pages: runtimes,
    work: { kind: 'loop', size: 7 },
    warmUp: 1,
    repeats: 5,
    goals: faster(2),
  }),
  'whole-path': comparison({
    title: 'Model, worker, IndexedDB, hook, DOM; the peer runs in the page and stores nothing',
    pages: wholePaths,
    work: { kind: 'text', size: 10_000 },
    warmUp: 0.1,
    goals: faster(5),
  }),
  'whole-turn': comparison({
    title: 'The same path for the tokens of an ordinary answer',
    pages: wholePaths,
    work: { kind: 'text', size: 800 },
    warmUp: 1,
    repeats: 2,
    goals: faster(2),
  }),
  'whole-steps': comparison({
    title: 'The same path for six tool steps and an answer; ours syncs the start of each tool to the disk',
    pages: wholePaths,
    work: { kind: 'loop', size: 7 },
    warmUp: 1,
    repeats: 2,
    goals: faster(2),
  }),
};
