import { streamOf } from './pacing.js';
import { tokens } from './workload.js';

const finish = (unified) => ({
  type: 'finish',
  finishReason: { unified, raw: unified },
  usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
});

const says = (deltas) => [
  { type: 'text-start', id: 'answer' },
  ...deltas.map((delta) => ({ type: 'text-delta', id: 'answer', delta })),
  { type: 'text-end', id: 'answer' },
  finish('stop'),
];

function calls(toolName, step) {
  const id = `c${step}`;
  const input = JSON.stringify({ n: step });
  return [
    { type: 'tool-input-start', id, toolName },
    { type: 'tool-input-delta', id, delta: input },
    { type: 'tool-input-end', id },
    { type: 'tool-call', toolCallId: id, toolName, input },
    finish('tool-calls'),
  ];
}

/**
 * What the mock model does at a step of a turn, counted from 1. `text` is `size` tokens; `loop` is `size` steps, the
 * last of which says "done"; `approval` is `size` steps, then a call that needs approval, then "done".
 */
export function stepOf({ kind, size }, step) {
  if (kind === 'text') return { deltas: tokens(size) };
  if (step < size || (kind === 'approval' && step === size)) return { tool: 'echo' };
  return kind === 'approval' && step === size + 1 ? { tool: 'confirm' } : { deltas: ['done'] };
}

/** An AI SDK language model with no memory: the latest user message is its work, as JSON. */
export const model = {
  specificationVersion: 'v4',
  provider: 'mock',
  modelId: 'mock',
  supportedUrls: {},
  async doStream({ prompt }) {
    const asked = prompt.findLastIndex(({ role }) => role === 'user');
    const work = JSON.parse(prompt[asked].content[0].text);
    const step = (prompt.length - asked + 1) / 2;
    const { tool, deltas } = stepOf(work, step);
    return { stream: streamOf(tool ? calls(tool, step) : says(deltas), work.pace) };
  },
};
