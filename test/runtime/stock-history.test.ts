import { expect, test } from 'vitest';
import { hostWithModel } from '../support/agents.js';
import { approval, toolReply, user } from '../support/host.js';
import { calls, finish, mockModel, says } from '../support/models.js';
import { PICK_DATE, shop } from '../support/shop.js';

function hostCalling(...call) {
  const model = mockModel(({ prompt }) => [...(prompt.length === 1 ? calls(...call) : says('done')), finish()]);
  return { model, host: hostWithModel(model, { tools: shop().tools }) };
}

async function bookedTurn() {
  const { host, model } = hostCalling('pick_date', { month: '2027-03' });
  const run = (...messages) => host.run({ messages, tools: PICK_DATE });
  const asked = user('book');
  const reply = toolReply((await run(asked)).pendingCallIds[0], { date: '2027-03-01' });
  await run(asked, reply);
  return { model, run, asked, reply };
}

test("a caller's stand-in for an approval's result is taken back before the real one is sent", async () => {
  const { host } = hostCalling('refund', { orderId: 'o-7', amount: 5 });
  const asked = user('refund');
  const [interrupt] = (await host.run({ messages: [asked] })).interrupts;
  const standIn = toolReply(interrupt.toolCallId, { approved: true });
  const { messages } = await host.load();
  const resumed = await host.run({ messages: [...messages, standIn], resume: [approval(interrupt)] });
  expect(resumed.messages).toEqual(messages);
  expect(resumed.results).toEqual([{ refunded: 5 }]);
});

test('a frontend call that is told again on regenerating comes with its result', async () => {
  const { run, asked } = await bookedTurn();
  const again = await run(asked);
  expect([again.ofType('TOOL_CALL_START').length, again.results]).toEqual([1, [{ date: '2027-03-01' }]]);
});

test('a history that ends at a stored result regenerates only what followed it', async () => {
  const { run, asked, reply } = await bookedTurn();
  const again = await run(asked, reply);
  expect([again.ofType('TOOL_CALL_START'), again.results, again.text]).toEqual([[], [], 'done']);
});

test("another tab's late answer to the same call regenerates nothing", async () => {
  const { model, run, asked, reply } = await bookedTurn();
  expect([(await run(asked, { ...reply, id: 'late' })).text, model.requests.length]).toEqual(['', 2]);
});
