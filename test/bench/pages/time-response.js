import { tokens } from '../mocks/workload.js';

const TEXT = ['TEXT_MESSAGE_CONTENT', 'text-delta'];
const RESULT = ['TOOL_CALL_RESULT', 'tool-output-available'];
const END = ['RUN_FINISHED', 'finish'];

function sseEvents(bytes) {
  const frames = new TextDecoder().decode(bytes).matchAll(/^data: (\{.*)$/gm);
  return Array.from(frames, ([, json]) => JSON.parse(json));
}

function check(events, { kind, size }, speakers) {
  const expected = kind === 'text' ? tokens(Math.ceil(size / speakers)) : ['done'];
  const texts = new Map();
  for (const { type, messageId, id, delta } of events) {
    if (!TEXT.includes(type)) continue;
    if (!texts.has(messageId ?? id)) texts.set(messageId ?? id, []);
    texts.get(messageId ?? id).push(delta);
  }
  const results = events.flatMap(({ type, content, output }) =>
    RESULT.includes(type) ? (output ?? JSON.parse(content)) : [],
  );
  const isRight =
    texts.size === speakers &&
    [...texts.values()].every((deltas) => deltas.join('|') === expected.join('|')) &&
    results.length === (kind === 'loop' ? size - 1 : 0) &&
    results.every(({ n }, index) => n === index + 1) &&
    END.includes(events.at(-1).type);
  if (!isRight) throw new Error(`The stream is wrong. It ends with ${JSON.stringify(events.slice(-3))}`);
}

/** Reads a contender's `respond(work)` to the end, and then checks that it holds one event for each delta. */
export async function timeResponse({ respond, decode = sseEvents, speakers = 1 }, work) {
  const start = performance.now();
  const reader = (await respond(work)).body.getReader();
  const chunks = [];
  for (let read = await reader.read(); !read.done; read = await reader.read()) chunks.push(read.value);
  const ms = performance.now() - start;
  check(decode(new Uint8Array(await new Blob(chunks).arrayBuffer())), work, speakers);
  return { ms };
}
