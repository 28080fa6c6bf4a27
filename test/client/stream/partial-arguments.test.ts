import fc from 'fast-check';
import { expect, test } from 'vitest';
import { call, finished, plainServer } from '../../support/client.js';

/** What a page shows of calls whose arguments have come this far. */
async function shownOf(texts) {
  const events = texts.flatMap((delta, index) => {
    const [start, args, end] = call(`c-${index}`, 'save');
    return [start, { ...args, delta }, end];
  });
  const thread = plainServer(() => [...events, finished()]).client.thread('t-1');
  await thread.send('go');
  return thread.getSnapshot().toolCalls.map(({ args }) => args);
}

test.each([
  ['', {}],
  ['{"ti', {}],
  ['{"title":', {}],
  ['{"title": "a, [b', { title: 'a, [b' }],
  ['{"title": "say \\"hi\\', { title: 'say "hi' }],
  ['{"title": "caf\\u00e', { title: 'caf' }],
  ['{"title": "caf\\u00e9', { title: 'café' }],
  ['{"a": 1, "b": 12.', { a: 1, b: 12 }],
  ['{"a": 1, "b": -', { a: 1 }],
  ['{"a": true', { a: true }],
  ['{"a": [{"b": 1}, {"c": [2, nu', { a: [{ b: 1 }, { c: [2] }] }],
  ['{"a": [1], ', { a: [1] }],
  ['not JSON', {}],
  ['{"a": ]]] "b"', {}],
])('the arguments %s show as %j', async (delta, expected) => {
  expect(await shownOf([delta])).toEqual([expected]);
});

/** Numbers are exempt, since 1 may go on to be 1e-7. */
function leadsTo(earlier, later) {
  if (typeof earlier === 'string') return later.startsWith(earlier);
  if (typeof earlier === 'number') return typeof later === 'number';
  if (typeof earlier !== 'object' || !earlier) return earlier === later;
  return Object.keys(earlier).every((key) => Object.hasOwn(later, key) && leadsTo(earlier[key], later[key]));
}

test('wherever arguments are cut they can be read, and nothing that has shown goes away', async () => {
  const args = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2, stringUnit: 'binary-ascii' }), { maxKeys: 3 });
  const property = fc.asyncProperty(args, fc.constantFrom(0, 1), async (value, indent) => {
    const text = JSON.stringify(value, null, indent);
    const shown = await shownOf(Array.from(text, (_, at) => text.slice(0, at + 1)));
    expect(shown.at(-1)).toEqual(JSON.parse(text));
    expect(shown.findIndex((later, at) => at > 0 && !leadsTo(shown[at - 1], later))).toBe(-1);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
