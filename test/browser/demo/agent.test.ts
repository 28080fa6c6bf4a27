import { localThreads, streamHandler } from 'agui-local';
import { createAgUiClient } from 'agui-local/client';
import { memorySessions } from 'agui-local/storage';
import { expect, onTestFinished, test } from 'vitest';
import { memoryOrders, sampleOrders, supportDesk } from '../../../demo/agent/index.js';

const TODAY = '2030-05-01';

function openDesk() {
  const orders = memoryOrders(sampleOrders(TODAY));
  const agent = supportDesk({ orders, today: () => TODAY });
  const handler = streamHandler({ agent, threads: localThreads(), sessions: memorySessions() });
  const client = createAgUiClient({ url: 'http://localhost/agent', fetch: (...call) => handler(new Request(...call)) });
  onTestFinished(() => client.close());
  const refunds = async () => (await orders.list()).flatMap((order) => order.refunds.map(({ amount }) => amount));
  return { agent, client, thread: client.thread('t-1'), refunds };
}

const lastWords = (thread) => thread.getSnapshot().messages.at(-1).content;
const proposed = (thread) =>
  thread
    .getSnapshot()
    .toolCalls.flatMap(({ name, args }) => (name === 'refund_order' ? [`${args.orderId} ${args.amount}`] : []));
const approve = (thread) =>
  thread.answer({
    interruptId: thread.getSnapshot().interrupts[0].id,
    status: 'resolved',
    payload: { approved: true },
  });

test.each([
  ['REFUND O7!!', ['o-7 129']],
  ['can i get my money back for order #7?', ['o-7 129']],
  ['refund 7 please', ['o-7 129']],
  ['I would like to return the headphones', ['o-7 129']],
  ['refund $20.50 on order 4', ['o-4 20.5']],
  ['refund 20 dollars for the lamp', ['o-6 20']],
  ['refund o-7 for 20', ['o-7 20']],
  ['refund 10% of o-7', ['o-7 12.9']],
  ['refund half of o-5', ['o-5 44.75']],
  ['refund $1,000 of o-3', ['o-3 64']],
  ['refund o-7 from 2 days ago', ['o-7 129']],
  ['refund o-3 and o-7', ['o-3 64', 'o-7 129']],
  ['refund o-99 and o-7', ['o-7 129']],
])('"%s" proposes %j', async (message, expected) => {
  const { thread } = openDesk();
  await thread.send(message);
  expect(proposed(thread)).toEqual(expected);
  expect(thread.getSnapshot().interrupts).toHaveLength(expected.length);
});

test.each([
  ['refund order o-99', 'I could not find order o-99.'],
  ['refund $0 of o-7', 'at least one cent'],
  ["don't refund o-7", 'I will leave it as it is.'],
  ['has o-7 been refunded?', 'Order o-7 is the wireless headphones'],
  ['where is my blanket', 'due on Tuesday, May 7'],
  ['o-4', 'Order o-4 is the standing desk'],
  ['reschedule o-3', 'there is no delivery to move'],
  ['my kettle is broken', 'All three have answered.'],
  ['what orders do I have', 'Name one by its number'],
  ['hi, is this the support desk?', 'Hello.'],
  ['write me a poem', 'I follow a short script'],
])('"%s" is answered with "%s"', async (message, expected) => {
  const { thread } = openDesk();
  await thread.send(message);
  expect(lastWords(thread)).toContain(expected);
  expect(thread.getSnapshot().status).toBe('idle');
});

test('asks which order is meant, unless one is under discussion', async () => {
  const { thread } = openDesk();
  await thread.send('I want a refund');
  expect(thread.getSnapshot().interrupts).toMatchObject([{ message: 'Which order is this about?' }]);
  await thread.send('the lamp');
  await thread.send('refund 20 of it');
  expect(proposed(thread)).toEqual(['o-6 20']);
});

test('leaves the delivery alone if no day is picked', async () => {
  const { thread } = openDesk();
  thread.registerTool({ name: 'pick_date', handler: () => ({ date: null }) });
  await thread.send('change the delivery date of o-5');
  expect(lastWords(thread)).toBe('No change, then. Order o-5 is still due on Tuesday, May 7.');
});

test('two threads cannot refund more than was paid between them', async () => {
  const { client, thread, refunds } = openDesk();
  const other = client.thread('t-2');
  await Promise.all([thread.send('refund $100 of o-7'), other.send('refund $100 of o-7')]);
  await approve(thread);
  await approve(other);
  expect(lastWords(other)).toBe('The refund did not go through. Only $29.00 is left to refund on o-7.');
  expect(await refunds()).toEqual([100]);
});

test('a refund that runs again under its call id pays nothing more', async () => {
  const { agent, refunds } = openDesk();
  const { execute } = agent.tools.find(({ name }) => name === 'refund_order');
  for (const callId of ['first', 'first', 'second'])
    await execute({ orderId: 'o-7', amount: 10 }, { callId, setState() {} });
  expect(await refunds()).toEqual([10, 10]);
});
