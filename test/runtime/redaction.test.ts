import { agUi, REDACTED } from 'agui-local';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { codeAgent, hostWithModel, resultsSeenBy, toolOf } from '../support/agents.js';
import { approval, testHost } from '../support/host.js';
import { calls, modelOfSteps, says } from '../support/models.js';

const redact = { fields: ['pin'] };
const adapter = agUi({ accept: { state: (state) => state } });

test('the page gets the placeholder, while the tool and the model get real values', async () => {
  const model = modelOfSteps(calls('echo', { pin: '1234', n: 1 }), says('pin 1234'));
  const run = await hostWithModel(model, { tools: [toolOf('echo', (args) => args)], redact }).send('go');
  expect(run.results).toEqual([{ pin: REDACTED, n: 1 }]);
  expect(resultsSeenBy(model)[0].value).toEqual({ pin: '1234', n: 1 });
  expect(run.text).toBe('pin 1234');
});

test('streamed arguments add up to the redacted whole, however they are written and cut', async () => {
  const key = fc.constantFrom('pin', 'a', 'p"in', ':');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, true, false, -1.5e-9, '', '"pin":', '\\', '}],', '😀'),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value')),
    ),
  }));
  const property = fc.asyncProperty(fc.dictionary(key, value), fc.nat(2), fc.nat(6), async (args, indent, cut) => {
    const input = JSON.stringify(args, null, indent);
    const pieces = input.match(new RegExp(`.{1,${cut + 1}}`, 'gs'));
    const parts = [
      { type: 'tool-input-start', id: 'c', toolName: 'x' },
      ...pieces.map((delta) => ({ type: 'tool-input-delta', id: 'c', delta })),
    ];
    const run = await hostWithModel(modelOfSteps(parts, says('ok')), { redact }).send('go');
    const served = run.ofType('TOOL_CALL_ARGS').map(({ delta }) => delta);
    expect(JSON.parse(served.join(''))).toEqual(JSON.parse(input, (name, item) => (name === 'pin' ? REDACTED : item)));
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test('a placeholder in edited arguments means unchanged, and a right guess reads like a wrong one', async () => {
  const input = z.object({ pin: z.string().length(4), n: z.number() });
  const pay = toolOf('pay', ({ pin, n }) => `${pin}:${n}`, { input, needsApproval: true, editable: ['n'] });
  const host = hostWithModel(modelOfSteps(calls('pay', { pin: '1234', n: 1 }), says('ok')), { tools: [pay], redact });
  const [interrupt] = (await host.send('go')).interrupts;
  const editedArgs = { ...interrupt.metadata['agui-local'].toolCall.args, n: 2 };
  const guess = async (pin) => (await host.resume(approval(interrupt, { editedArgs: { pin, n: 1 } }))).interrupts;
  expect(await guess('1234')).toEqual(await guess('0000'));
  expect((await host.resume(approval(interrupt, { editedArgs }))).results).toEqual(['1234:2']);
});

const card = (id, pin, note = '') => ({ id, pin, note });

test.each([
  ['moved', [card('b', REDACTED), card('a', REDACTED)], ['b2', 'a1']],
  ['edited after another was removed', [card('b', REDACTED, 'new')], ['b2']],
  ['moved and edited', [card('b', REDACTED, 'x'), card('a', REDACTED, 'y')], ['b2', 'a1']],
  ['renamed in place', [card('z', REDACTED), card('b', REDACTED)], ['z1', 'b2']],
  ['given a new value', [card('a', '9'), card('b', REDACTED)], ['a9', 'b2']],
  ['made up', [card('z', REDACTED)], ['zundefined']],
])('a list item that the page has %s never gets the hidden value of another', async (_, cards, expected) => {
  const state = { cards: [card('a', '1'), card('b', '2')] };
  const agent = codeAgent('main', (run) => run.state.cards.map(({ id, pin }) => id + pin), { state, redact });
  const host = testHost({ agent, adapter });
  await host.send('first');
  expect((await host.send('second', { state: { cards } })).finished.result).toEqual(expected);
});

test.each([
  ['two have changed places', [card('b', REDACTED, 'first'), card('a', REDACTED, 'second')], ['b2', 'a1']],
  ['the one before it is removed', [card('b', REDACTED, 'first')], ['b2']],
  [
    'one is put before them',
    [card('c', '3', 'first'), card('a', REDACTED, 'second'), card('b', REDACTED, 'third')],
    ['c3', 'a1', 'b2'],
  ],
])(
  'a list item with an id keeps its hidden value when %s and the list is numbered anew',
  async (_, cards, expected) => {
    const state = { cards: [card('a', '1', 'first'), card('b', '2', 'second')] };
    const agent = codeAgent('main', (run) => run.state.cards.map(({ id, pin }) => id + pin), { state, redact });
    const host = testHost({ agent, adapter });
    await host.send('first');
    expect((await host.send('second', { state: { cards } })).finished.result).toEqual(expected);
  },
);

test("a question's schema loses the defaults that hold a hidden value, and its answer still gets them", async () => {
  const schema = z.object({
    pin: z.string().default('4711'),
    card: z.object({ pin: z.string() }).default({ pin: '4712' }),
    name: z.string().default('Main'),
  });
  const agent = codeAgent('main', async (run) => Object.values((await run.ask({ message: 'Card?', schema })).value), {
    redact,
  });
  const host = testHost({ agent });
  const paused = await host.send('go');
  const [{ id, responseSchema }] = paused.interrupts;
  expect(JSON.stringify(paused.events)).not.toMatch(/"471\d"/);
  expect(responseSchema.properties.name.default).toBe('Main');
  const { finished } = await host.resume({ interruptId: id, status: 'resolved', payload: {} });
  expect(finished.result).toEqual(['4711', { pin: REDACTED }, 'Main']);
});

test('a policy added later covers what is stored, and its placeholders overwrite nothing', async () => {
  const agentWith = (policy) =>
    codeAgent('main', (run) => run.state.pin, { state: { pin: '1', n: 0 }, redact: policy });
  const host = testHost({ agent: agentWith(undefined), adapter });
  await host.send('first');
  host.restart({ agent: agentWith(redact) });
  const [{ snapshot }] = (await host.load()).ofType('STATE_SNAPSHOT');
  expect(snapshot).toEqual({ pin: REDACTED, n: 0 });
  expect((await host.send('second', { state: { ...snapshot, n: 1 } })).finished.result).toBe('1');
});

test("an undeclared sub-agent's policy holds from when it runs, and outlasts the agent", async () => {
  const inner = codeAgent('inner', () => ({ pin: '1234' }), { redact });
  const host = testHost({ agent: codeAgent('main', (run) => run.agent(inner)) });
  expect((await host.send('go')).finished.result).toEqual({ pin: REDACTED });
  host.restart({ agent: codeAgent('other', () => null) });
  expect(JSON.stringify((await host.load()).events)).not.toContain('"1234"');
});
