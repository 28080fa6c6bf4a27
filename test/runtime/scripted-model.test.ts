import { scriptedModel } from 'agui-local';
import { expect, test } from 'vitest';
import { hostWithModel } from '../support/agents.js';
import { approval, cancelled } from '../support/host.js';
import { shop } from '../support/shop.js';

test.each([
  ['refund order', 'My ORDER needs refunding!', true],
  ['refund order', 'a refund', false],
  ['hi', 'history', false],
  ['cafe', 'Un café', true],
  ['退款', '我要退款', true],
  ['カート', 'カードで払う', false],
  ['カード', 'ｶｰﾄﾞで払う', true],
  ['कम', 'मेरा काम', false],
  ['काम', 'मेरा काम', true],
  ['ข้าว', 'อ่านข่าว', false],
  ['مرحبا', 'مَرْحَبًا', true],
  ['שלום', 'שָׁלוֹם', true],
  ['환불', '환불해 주세요', true],
  ['1', '1️⃣', true],
  [['bye', /^hel+o/g], 'hello', true],
  [(input) => input.length > 3, 'abc', false],
])('the rule %s matches "%s": %s', async (when, input, matches) => {
  const host = hostWithModel(scriptedModel({ rules: [{ when, steps: ['yes'] }], fallback: 'no' }));
  for (const run of [await host.send(input), await host.send(input)]) expect(run.text).toBe(matches ? 'yes' : 'no');
});

test('it streams word by word, gives steps the groups of their match, and says when it has no answer', async () => {
  const host = hostWithModel(
    scriptedModel({ rules: [{ when: /order (\S+)/, steps: [({ match }) => `Found ${match[1]}`] }] }),
  );
  const run = await host.send('order o-7');
  expect(run.ofType('TEXT_MESSAGE_CONTENT').map(({ delta }) => delta)).toEqual(['Found ', 'o-7']);
  expect(run.finished).not.toHaveProperty('usage');
  expect((await host.send('weather')).text).toContain('scripted model');
});

test.each([
  [(item) => approval(item), { ok: true, edited: false, value: { refunded: 5 }, args: { amount: 5 } }],
  [
    (item) => approval(item, { editedArgs: { orderId: 'o', amount: 2 } }),
    { ok: true, edited: true, value: { refunded: 2 }, args: { amount: 2 } },
  ],
  [cancelled, { ok: false, denied: true, error: { kind: 'approval-denied' } }],
])('a step reads what became of its call, after a restart (%#)', async (answer, expected) => {
  const steps = [{ call: { tool: 'refund', args: { orderId: 'o', amount: 5 } } }, ({ last }) => JSON.stringify(last)];
  const host = hostWithModel(scriptedModel({ rules: [{ when: 'go', steps }] }), { tools: shop().tools });
  const [interrupt] = (await host.send('go')).interrupts;
  host.restart();
  expect(JSON.parse((await host.resume(answer(interrupt))).text)).toMatchObject(expected);
});

test('it also answers without streaming', async () => {
  expect((await hostWithModel(scriptedModel({ fallback: 'a b' }), { stream: false }).send('go')).text).toBe('a b');
});
