import { setTimeout } from 'node:timers/promises';
import { agUi } from 'agui-local';
import { memorySessions } from 'agui-local/storage';
import { expect, test } from 'vitest';
import { codeAgent } from '../support/agents.js';
import { hostedClient, until } from '../support/client.js';
import { gate } from '../support/models.js';

test.each([
  ['adds to', ({ items }) => ({ items: [...items, 'b'] }), ['a', 'b']],
  ['undoes', { items: [] }, []],
])('an edit of the state %s one that is still on its way', async (_, second, items) => {
  const running = gate();
  const { client } = hostedClient({
    agent: codeAgent('main', () => running.opened, { state: { items: [] } }),
    adapter: agUi({ accept: { state: (state) => state } }),
  });
  const thread = client.thread('t-1');
  void thread.send('one');
  await until(thread, { state: { items: [] } });
  thread.setState({ items: ['a'] });
  void thread.send('two');
  thread.setState(second);
  const sending = thread.send('three');
  await until(thread, { queued: [{}, {}] });
  running.open();
  await sending;
  expect(thread.getSnapshot().state).toEqual({ items });
});

test('an edit that goes with a queued message is never shown twice, however slow the store', async () => {
  const running = gate();
  const sessions = memorySessions();
  const append = (...given) => setTimeout(70).then(() => sessions.append(...given));
  const { client } = hostedClient({
    agent: codeAgent('main', () => running.opened, { state: { items: [] } }),
    adapter: agUi({ accept: { state: (state) => state } }),
    sessions: { ...sessions, append },
  });
  const thread = client.thread('t-1');
  void thread.send('one');
  await until(thread, { state: { items: [] } });
  const shown = new Set();
  thread.subscribe(() => shown.add(thread.getSnapshot().state.items.join()));
  thread.setState(({ items }) => ({ items: [...items, 'a'] }));
  const sending = thread.send('two');
  await until(thread, { queued: [{}] });
  running.open();
  await sending;
  expect([...shown]).toEqual(['a']);
});
