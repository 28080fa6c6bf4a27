import { defineAgent } from 'agui-local';
import { expect, test } from 'vitest';
import { testHost, user } from '../support/host.js';
import { calls, finish, mockModel, says } from '../support/models.js';
import { shop } from '../support/shop.js';

test('a tool loop that never waits can still be stopped', async () => {
  const model = mockModel(() => [...calls('order_total', { orderId: 'o-7' }), finish('tool-calls')]);
  const maxIterations = 5000;
  const host = testHost({ agent: defineAgent({ name: 'a', model, tools: [shop().orderTotal], maxIterations }) });
  const response = await host.post({ messages: [user('go')] });
  setTimeout(() => host.handler.stopAll());
  expect(await response.text()).toContain('"cancelled"');
  expect(model.requests.length).toBeLessThan(maxIterations);
});

test('the first token of a model that never waits leaves before the rest are read', async () => {
  const model = mockModel(() => [...says('first', ...Array(20).fill('later')), finish()]);
  const response = await testHost({ agent: defineAgent({ name: 'a', model }) }).post({ messages: [user('go')] });
  const chunks = [];
  for await (const chunk of response.body) chunks.push(new TextDecoder().decode(chunk));
  expect(chunks.find((chunk) => chunk.includes('first'))).not.toContain('later');
});
