// The drop-in chat beside the peers' chats that are best at each figure.
import { fileURLToPath } from 'node:url';
import { sizeOf } from '../../budgets/bundle-size.js';
import { chatSize } from '../../budgets/chat-size.js';
import { OURS } from '../harness/compare.js';
import { atLeast, atMost, interleave, median } from '../harness/figures.js';
import { sleep } from '../mocks/pacing.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const PAGES = Object.fromEntries(
  [OURS, 'ai-sdk', 'assistant-ui'].map((name) => [
    name,
    { entry: 'chat-ui.jsx', contender: `chat-ui/${name}.jsx`, isPeer: name !== OURS },
  ]),
);

/** Only the parts of a bare thread, with the lighter of its Markdown renderers, no styles and no protocol client. */
const ASSISTANT_UI = `
  import { ActionBarPrimitive as A, ComposerPrimitive as C, MessagePrimitive as M, ThreadPrimitive as T } from '@assistant-ui/react';
  export const parts = [A.Root, A.Copy, C.Root, C.Input, C.Send, M.Root, M.Parts, T.Root, T.Viewport, T.Messages];
  export { AssistantRuntimeProvider, useLocalRuntime } from '@assistant-ui/react';
  export { MarkdownTextPrimitive } from '@assistant-ui/react-markdown';
  export { default as gfm } from 'remark-gfm';`;

const THE_REST = "export { ThreadList } from 'agui-local/ui'; export { startAgentWorker } from 'agui-local/client';";

const ANSWER_LENGTH = 20_000;
const MS_PER_TOKEN = 5;
/** A sample of a stream takes 25 s. */
const MAX_STREAM_RUNS = 2;

/** The thread's own time, which other work on the machine hardly changes. */
const cpuMs = (tab) => tab.busyMs('threadTicks');

/** Waits until the page has done what it had put off, and gives its time up to then. */
async function settledCpuMs(tab) {
  let [before, now] = [0, await cpuMs(tab)];
  do {
    await sleep(300);
    [before, now] = [now, await cpuMs(tab)];
  } while (now - before > 10);
  return now;
}

/** Each chat's medians, and for a figure the ratio of the best peer's to ours. */
async function compare(lab, { runs, isWanted }, sample, goals) {
  const names = Object.keys(PAGES).filter((name) => name === OURS || isWanted(name, PAGES[name]));
  for (const name of names) await lab.build(PAGES[name]);
  const samples = await interleave(names, runs, (name) => lab.withTab(PAGES[name], sample));
  const table = names.map((chat) => {
    const figures = Object.keys(samples[chat][0]).map((key) => [key, median(samples[chat].map((each) => each[key]))]);
    return { chat, ...Object.fromEntries(figures) };
  });
  const [ours, ...peers] = table;
  const lead = (figure) => Math.min(...peers.map((peer) => peer[figure])) / ours[figure];
  return { table, goals: peers.length > 0 ? goals(lead) : [] };
}

const streamRow = (title, usualHistory, { showsAll } = {}) => ({
  title,
  measure(lab, { runs, scale, history = usualHistory, pace, isWanted }) {
    async function sample(tab) {
      await tab.call('prepare', history);
      await tab.call('open');
      if (showsAll) await tab.call('search');
      const before = await settledCpuMs(tab);
      const rendersBefore = await tab.renders();
      await tab.measure('stream', ANSWER_LENGTH * scale, typeof pace === 'number' ? pace : MS_PER_TOKEN);
      const mainThread = (await settledCpuMs(tab)) - before;
      const renders = (await tab.renders()) - rendersBefore;
      return { 'main thread': mainThread, renders, elements: await tab.call('check') };
    }
    const options = { runs: Math.min(runs, MAX_STREAM_RUNS), isWanted };
    return compare(lab, options, sample, (lead) => [atLeast('lead in main-thread time:', lead('main thread'), 2)]);
  },
});

export const chatRows = {
  'chat-bundle': {
    title: 'The chat with the client, the hooks and the stylesheet, gzipped, without React',
    async measure(_lab, { isWanted }) {
      const table = [
        { chat: OURS, kB: await chatSize() },
        { chat: "with the thread list and the worker's start-up", kB: await chatSize(THE_REST) },
      ];
      if (isWanted('assistant-ui', {})) table.push({ chat: 'assistant-ui', kB: await sizeOf(ASSISTANT_UI, ROOT) });
      return { table, goals: [atMost('kB:', table[0].kB, 70)] };
    },
  },
  'chat-stream': streamRow('A Markdown answer of 20 KB at 200 tokens a second, in an empty chat', 0),
  'chat-stream-long': streamRow('The same answer after 200 messages', 200),
  'chat-stream-shown': streamRow('The same after a search, for which ours shows all 200', 200, { showsAll: true }),
  'chat-open': {
    title: 'Opening a chat of 1,000 messages, until its last is in view',
    measure(lab, { scale, history = 2 * Math.ceil(500 * scale), ...options }) {
      async function sample(tab) {
        await tab.call('prepare', history);
        const before = await settledCpuMs(tab);
        const ms = await tab.measure('open');
        const mainThread = (await cpuMs(tab)) - before;
        await settledCpuMs(tab);
        const elements = await tab.call('check');
        const renders = await tab.renders();
        return { ms, 'main thread': mainThread, renders, 'heap, MB': (await tab.heaps()).page / 1000, elements };
      }
      return compare(lab, options, sample, (lead) => [
        atLeast('lead in time:', lead('ms'), 6),
        atLeast('lead in heap:', lead('heap, MB'), 3),
      ]);
    },
  },
};
