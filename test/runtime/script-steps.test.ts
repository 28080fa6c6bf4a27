import { inspect } from 'node:util';
import { agUi, scriptedModel } from 'agui-local';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { hostRunning, hostWithModel, toolOf } from '../support/agents.js';
import { chatWith, fileOf, modelThat, refusal, withFiles } from '../support/chat.js';
import { approval, user } from '../support/host.js';

const always = (...steps) => scriptedModel({ rules: [{ when: () => true, steps }] });
const acceptsContext = { adapter: agUi({ accept: { context: (entries) => entries[0]?.value } }) };
const withContext = (value) => ({ context: [{ description: 'page', value }] });

describe('what a step reads', () => {
  test('the state as the tools have left it, and the context, after a restart too', async () => {
    const add = toolOf('add', (_, { setState }) => setState({ count: 2 }), { needsApproval: true });
    const tell = ({ state, context }) => `${state.count} on ${context}.`;
    const model = always((turn) => ({ text: tell(turn), call: { tool: add } }), tell);
    const agent = { tools: [add], state: { count: 1 }, instructions: () => 'Be brief.' };
    const host = hostWithModel(model, agent, acceptsContext);
    const paused = await host.send('go', withContext('cart'));
    host.restart();
    expect([paused.text, (await host.resume(approval(paused.interrupts[0]))).text]).toEqual([
      '1 on cart.',
      '2 on cart.',
    ]);
  });

  test('the earlier turns, each with its own results', async () => {
    const echo = toolOf('echo', () => 'echoed');
    const tell = ({ earlier }) => ({ output: earlier.map(({ input, results }) => [input, results.length]) });
    const model = scriptedModel({
      rules: [{ when: 'call', steps: [{ call: { tool: echo } }, 'Done.'] }],
      fallback: tell,
    });
    const host = hostWithModel(model, { tools: [echo] });
    expect((await host.send('first')).text).toBe('[]');
    await host.send('call');
    expect(JSON.parse((await host.send('third')).text)).toEqual([
      ['first', 0],
      ['call', 1],
    ]);
  });

  test('neither is in the request that a model or a middleware gets', async () => {
    const model = modelThat(() => 'Hello.');
    const host = hostWithModel(model, { state: { key: 'secret' }, instructions: () => 'Hi.' }, acceptsContext);
    await host.send('go', withContext('secret'));
    const [request] = model.accepted;
    expect(inspect(request, { depth: null, showHidden: true })).not.toContain('secret');
  });

  test('the files of the latest message, small or stored, as bytes or as text', async () => {
    const model = scriptedModel({
      rules: [
        {
          when: (_, { attachments }) => attachments.length > 0,
          steps: [
            async ({ input, attachments: [notes, large] }) => ({
              output: [input, notes.name, notes.type, await notes.text(), (await large.bytes()).length],
            }),
          ],
        },
      ],
      fallback: 'No files.',
    });
    const host = hostWithModel(model);
    const notes = fileOf('notes.txt', 'text/plain', Buffer.from('\ufeffcafé', 'utf16le'));
    const run = await host.send(withFiles('read', notes, fileOf('large.csv', 'text/csv', 'x'.repeat(100_000))));
    expect(JSON.parse(run.text)).toEqual(['read', 'notes.txt', 'text/plain', 'café', 100_000]);
    expect((await host.send('again')).text).toBe('No files.');
  });

  test('a link, which is not fetched', async () => {
    const url = 'https://files.test/cat.png';
    const chat = chatWith({
      model: always(async ({ attachments: [file] }) => `${file.url} ${await file.bytes().catch(String)}`),
    });
    const said = await chat.say(withFiles('look', { type: 'image', source: { type: 'url', value: url } }));
    expect(said).toMatch(/^https:\/\/files.test\/cat.png .*never fetched/);
    expect(chat.notices()).toEqual([]);
  });

  test('a copy of each result, as the tool gave it', async () => {
    const value = [{ type: 'image-data', data: 'AAAA', mediaType: 'image/png' }];
    const draw = toolOf('draw', () => [2, 1], { toModelOutput: () => ({ type: 'content', value }) });
    const again = ({ last }) => ({ text: last.value.sort().join(), call: { tool: draw } });
    const model = always({ call: { tool: draw } }, again, ({ input, results }) => `${input} ${results[0].value}`);
    expect(await chatWith({ model, tools: [draw] }).say('go')).toBe('go 2,1');
  });

  test('without copying again and again the results that it does not read', async () => {
    const copying = vi.spyOn(globalThis, 'structuredClone');
    onTestFinished(() => copying.mockRestore());
    const work = toolOf('work', () => 'rows');
    const tell = ({ earlier, last }) => `${earlier.length} ${last.value}`;
    const chat = chatWith({ model: always(...Array(10).fill({ call: { tool: work } }), tell), tools: [work] });
    expect([await chat.say('go'), await chat.say('go')]).toEqual(['0 rows', '1 rows']);
    expect(copying.mock.calls.filter(([copied]) => copied?.value === 'rows').length).toBeLessThanOrEqual(20);
  });

  test('a signal that aborts on a stop, which is no failure', async () => {
    const controller = new AbortController();
    const aborted = vi.fn();
    const chat = chatWith({
      model: always(
        ({ signal }) =>
          new Promise((_, reject) => {
            signal.addEventListener('abort', () => reject(aborted()));
            controller.abort();
          }),
      ),
    });
    expect((await chat.run({ message: 'go', signal: controller.signal })).kind).toBe('cancelled');
    expect([aborted.mock.calls.length, chat.errors]).toEqual([1, []]);
  });
});

describe('what a step gives', () => {
  test.each([true, false])('sources, with stream: %s', async (stream) => {
    const sources = [{ url: 'https://shop.test/terms', title: 'Terms' }, { title: 'Invoice' }];
    const run = await hostWithModel(always({ text: 'See these.', sources }), { stream }).send('go');
    const events = run.ofType('CUSTOM').filter(({ name }) => name === 'agui-local.source');
    expect(events.map(({ value }) => value.source)).toEqual([
      { type: 'url', url: 'https://shop.test/terms', title: 'Terms' },
      { type: 'document', title: 'Invoice', mediaType: 'text/plain' },
    ]);
  });

  test.each([[{ title: 'A"😀', tags: ['one', 'two'] }], ['text'], [0], [null]])('the output %j', async (output) => {
    const settings = { responseFormat: { type: 'json' } };
    const run = await hostWithModel(always({ output }), { settings }).send('go');
    expect(JSON.parse(run.text)).toEqual(output);
    expect(run.ofType('TEXT_MESSAGE_CONTENT')).toHaveLength(Math.ceil([...run.text].length / 12));
  });

  test("the result of an agent with an `output`, after its tools' results", async () => {
    const model = always({ call: { tool: 'work' } }, ({ last }) => ({ output: { total: last.value } }));
    const chat = chatWith({ model, tools: [toolOf('work', () => 7)], output: z.object({ total: z.number() }) });
    expect(await chat.say('go')).toEqual({ total: 7 });
  });

  test("a provider's error", async () => {
    const chat = chatWith({ model: always(() => Promise.reject(refusal(429, 'Slow down'))) });
    expect(await chat.say('go')).toBe('ERR_PROVIDER_RATE_LIMIT');
  });
});

describe('a script follows the conversation, and not the prompt', () => {
  const echo = ({ input }) => `Heard ${input}`;

  test('with two messages in one turn, an empty one, or one that reads as a filler', async () => {
    const host = hostWithModel(always(echo));
    expect((await host.run({ messages: [user('one'), user('two')] })).text).toBe('Heard two');
    expect((await host.send('[Continue.]')).text).toBe('Heard [Continue.]');
    expect((await host.send([fileOf('a.txt', 'text/plain', 'refund')])).text).toBe('Heard ');
  });

  test('while a long turn is shortened and summarised', async () => {
    const read = toolOf('read', () => 'word '.repeat(150));
    const when = vi.fn(() => true);
    const count = ({ results }) => `${results.filter(({ value }) => value.length === 750).length} whole`;
    const model = scriptedModel({ rules: [{ when, steps: [...Array(8).fill({ call: { tool: read } }), count] }] });
    const chat = chatWith({ model, tools: [read], contextWindow: { maxTokens: 500 } });
    expect([await chat.say('go'), await chat.say('go')]).toEqual(['8 whole', '8 whole']);
    expect(chat.notices()).toContain('history-shortened');
    expect(when.mock.calls.map(([input]) => input)).toEqual(Array(18).fill('go'));
  });

  test('when `prepareStep` changes the messages', async () => {
    const work = toolOf('work', () => 1);
    const prepareStep = () => ({ messages: [{ role: 'user', content: 'Remember to be brief.' }] });
    const chat = chatWith({ model: always({ call: { tool: work } }, echo), tools: [work], prepareStep });
    expect(await chat.say('go')).toBe('Heard go');
  });

  test("in a silent call on messages of the code's own", async () => {
    const messages = [{ role: 'user', content: 'a title' }];
    const host = hostRunning(async (run) => (await run.model({ model: always(echo), messages, silent: true })).text);
    expect((await host.send('go')).finished.result).toBe('Heard a title');
  });

  test.each([
    ['a rule', (step) => always('', step)],
    ['the fallback', (fallback) => scriptedModel({ fallback })],
  ])("%s answers after a call by the agent's code", async (_, modelWith) => {
    const host = hostRunning(async (run) => {
      await run.call(
        toolOf('work', () => 7),
        {},
      );
      await run.model({ model: modelWith(({ last }) => `Got ${last.value}`) });
    });
    expect((await host.send('go')).text).toBe('Got 7');
  });

  test('a fallback calls only once', async () => {
    const work = vi.fn(() => 1);
    const model = scriptedModel({ fallback: { call: { tool: 'work' } } });
    expect(await chatWith({ model, tools: [toolOf('work', work)] }).say('go')).toBe('');
    expect(work).toHaveBeenCalledOnce();
  });
});
