import { expect, test } from 'vitest';
import { hostedClient, said, until } from '../support/client.js';
import { collectGarbage } from '../support/garbage.js';
import { shop } from '../support/shop.js';

/** Uses 24 threads, and returns a weak reference to each. `use` gets each thread first. */
async function manyThreads(client, use = (_thread, _index) => {}) {
  const references = [];
  for (let index = 0; index < 24; index++) {
    const thread = client.thread(`t-${index}`);
    use(thread, index);
    await thread.send('hi');
    references.push(new WeakRef(thread));
  }
  await collectGarbage();
  return references;
}

test('a page keeps its latest threads and those in use, and loads the others again', async () => {
  const { client } = hostedClient({ agent: shop().agent });
  const references = await manyThreads(client, (thread, index) => {
    if (index === 0) thread.subscribe(() => {});
    if (index === 1) thread.registerTool({ name: 'pick_date' });
  });
  const kept = references.flatMap((reference, index) => (reference.deref() ? index : []));
  expect(kept).toEqual([0, 1, ...Array.from({ length: 15 }, (_, index) => 9 + index)]);

  await until(client.thread('t-2'), { status: 'idle' });
  expect(said(client.thread('t-2').getSnapshot())).toEqual(['hi', 'You said: hi']);
});

test('a thread never splits in two while any part of it is held', async () => {
  const { client } = hostedClient({ agent: shop().agent });
  const held = client.thread('held');
  const { getSnapshot } = client.thread('partly-held');
  await manyThreads(client);
  expect(client.thread('held')).toBe(held);
  expect(client.thread('partly-held').getSnapshot).toBe(getSnapshot);
});
