import { expect, onTestFinished, test, vi } from 'vitest';
import { hostedClient } from '../support/client.js';
import { shop } from '../support/shop.js';
import { virtualBrowser } from './support/virtual-browser.js';

test('old threads are dropped from memory, but not one that has a tool', async () => {
  onTestFinished(virtualBrowser());
  const { client } = hostedClient({ agent: shop().agent }, { history: 'host' });
  const [unused, withTool] = [client.thread('unused'), client.thread('with-tool')];
  withTool.registerTool({ name: 'pick_date' });
  for (let i = 0; i < 30; i++) client.thread(`t-${i}`);
  await vi.advanceTimersByTimeAsync(5000);
  expect(client.thread('unused')).not.toBe(unused);
  expect(client.thread('with-tool')).toBe(withTool);
});
