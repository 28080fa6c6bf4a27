import { defineAgent } from 'agui-local';
import { aiSdkTools } from 'agui-local/ai-sdk';
import * as v6 from 'ai-v3';
import * as v7 from 'ai-v4';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import * as z3 from 'zod/v3';
import { chatWith, partsIn } from '../support/chat.js';
import { calls, modelOfSteps, says } from '../support/models.js';
import { fakeServer } from './fakes/server.js';
import { call, says as reply, text } from './support/chat.js';
import { providersOf } from './support/providers.js';

const inputSchema = z.object({ city: z.string() });
const CITY_SCHEMA = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };

function chatUsing(weather, args = { city: 'Oslo' }) {
  const model = modelOfSteps(calls('weather', args), says('Done.'));
  const chat = chatWith({ model, tools: aiSdkTools({ weather }) });
  return { ...chat, model, result: () => partsIn(model.requests.at(-1).prompt, 'tool-result')[0].output };
}

describe.each([
  ['6', v6, 'experimental_context'],
  ['7', v7, 'context'],
])('a tool of AI SDK %s', (_version, sdk, contextField) => {
  test('is offered with all that its provider is to know, and gets the options that the SDK gives', async () => {
    let given;
    const extras = { strict: true, inputExamples: [{ input: { city: 'Rome' } }], providerOptions: { a: { b: 1 } } };
    const execute = ({ city }, options) => {
      given = options;
      return `Cold in ${city}`;
    };
    const chat = chatUsing(sdk.tool({ description: 'The weather.', inputSchema, execute, ...extras }));
    await chat.run({ message: 'And Oslo?', locals: { token: 'abc' } });
    const closed = { ...CITY_SCHEMA, additionalProperties: false };
    expect(chat.model.requests[0].tools).toEqual([
      { type: 'function', name: 'weather', description: 'The weather.', inputSchema: closed, ...extras },
    ]);
    expect(chat.result()).toEqual({ type: 'text', value: 'Cold in Oslo' });
    expect(given).toMatchObject({
      toolCallId: chat.ofType('result')[0].id,
      abortSignal: expect.any(AbortSignal),
      messages: [{ role: 'user', content: [{ type: 'text', text: 'And Oslo?' }] }],
      [contextField]: { token: 'abc' },
    });
    expect(given.messages.every((message) => sdk.modelMessageSchema.safeParse(message).success)).toBe(true);
  });

  test('that is strict is offered with the schema that the SDK would send', async () => {
    const stop = z.object({ type: z.string(), properties: z.object({}) });
    const trip = z.object({ stops: z.array(stop), home: stop.nullable(), prices: z.record(z.string(), z.number()) });
    const chat = chatUsing(sdk.tool({ inputSchema: trip, strict: true, execute: () => 1 }));
    await chat.say('Go');
    const { $schema: _dialect, ...expected } = await sdk.asSchema(trip).jsonSchema;
    expect(chat.model.requests[0].tools[0].inputSchema).toEqual(expected);
  });

  test('keeps its needsApproval, its callbacks and its toModelOutput, and runs once across a restart', async () => {
    const log = [];
    const chat = chatUsing(
      sdk.tool({
        inputSchema,
        needsApproval: ({ city }, options) => city === options[contextField].home,
        onInputStart: () => void log.push('start'),
        onInputDelta: ({ inputTextDelta }) => void log.push(inputTextDelta),
        onInputAvailable: ({ input }) => void log.push(input),
        execute: () => log.push('ran'),
        toModelOutput: ({ output }) => ({ type: 'text', value: `${output} degrees` }),
      }),
    );
    const { interrupts } = await chat.run({ message: 'Go', locals: { home: 'Oslo' } });
    chat.restart();
    const answers = [{ id: interrupts[0].id, status: 'resolved', payload: { approved: true } }];
    await chat.run({ answers });
    await chat.run({ answers });
    expect(log).toEqual(['start', '{"city":"Oslo"}', { city: 'Oslo' }, 'ran']);
    expect(chat.result()).toEqual({ type: 'text', value: '4 degrees' });
  });

  test('that yields gives its last value', async () => {
    async function* execute() {
      yield 'Looking';
      yield 'Cold';
    }
    const chat = chatUsing(sdk.tool({ inputSchema, execute }));
    await chat.say('Go');
    expect(chat.result().value).toBe('Cold');
    expect(chat.ofType('diagnostic').flatMap(({ value }) => value.payload ?? [])).toEqual(['Looking', 'Cold']);
  });

  test('with no execute is answered by the page, by its outputSchema', async () => {
    const chat = chatUsing(sdk.tool({ inputSchema, outputSchema: z.number() }));
    const { calls: pending } = await chat.run({ message: 'Go', frontendTools: ['weather'] });
    expect(pending).toMatchObject([{ name: 'weather', args: { city: 'Oslo' } }]);
    await chat.run({ replies: [{ id: pending[0].id, messageId: 'm', content: '"cold"' }] });
    expect(chat.result().value.error.kind).toBe('invalid-output');
  });

  test.each([
    ['jsonSchema', () => sdk.jsonSchema(CITY_SCHEMA)],
    ['zodSchema', () => sdk.zodSchema(z3.object({ city: z3.string() }))],
    ['a lazy schema', () => () => sdk.zodSchema(inputSchema)],
  ])('with %s is validated before it runs', async (_kind, schema) => {
    const weather = sdk.tool({ inputSchema: schema(), execute: ({ city }) => city });
    const [valid, invalid] = [chatUsing(weather), chatUsing(weather, { city: 7 })];
    await Promise.all([valid.say('Go'), invalid.say('Go')]);
    expect(valid.model.requests[0].tools[0].inputSchema).toMatchObject(CITY_SCHEMA);
    expect(valid.result().value).toBe('Oslo');
    expect(invalid.result().value.error).toEqual({
      kind: 'invalid-arguments',
      message: expect.stringMatching(/^city: /),
    });
  });
});

test('version 7 adds a contextSchema, a description that is a function, and `replay`', async () => {
  const weather = v7.tool({
    description: ({ context }) => `The weather in ${context.unit}.`,
    inputSchema,
    contextSchema: z.object({ unit: z.string() }),
    replay: 'safe',
    execute: (_input, { context }) => context,
  });
  const chat = chatUsing(weather);
  await chat.run({ message: 'Go', locals: { unit: 'kelvin', token: 'abc' } });
  expect(chat.model.requests[0].tools[0].description).toBe('The weather in kelvin.');
  expect(chat.result().value).toEqual({ unit: 'kelvin' });
  expect(aiSdkTools({ weather })[0].idempotent).toBe(true);

  await chat.say('Again');
  expect(chat.errors[0].error.message).toContain('contextSchema');
});

test.each(providersOf('Anthropic'))(
  "$name gets its own tools, and the app runs those that are the app's",
  async (provider) => {
    const { tools } = provider.sdk.anthropic;
    const replies = [reply(call('bash', { command: 'date' })), reply(text('Noon.'))];
    const server = fakeServer(provider.api, () => replies.shift());
    const ran = [];
    const bash = tools.bash_20250124({ needsApproval: true, execute: ({ command }) => `${ran.push(command)}` });
    const chat = chatWith({
      model: provider.modelOn(server),
      tools: aiSdkTools({ search: tools.webSearch_20250305({ maxUses: 2 }), bash }),
    });
    expect(await chat.say('The time?')).toBe('paused');
    expect(await chat.answer({ approved: true })).toBe('Noon.');
    expect(ran).toEqual(['date']);
    expect(server.requests[0].body.tools).toMatchObject([
      { type: 'web_search_20250305', max_uses: 2 },
      { type: 'bash_20250124', name: 'bash' },
    ]);
    expect(server.refusals()).toEqual([]);
  },
);

test('a mistake names its fix', () => {
  const weather = v7.tool({ inputSchema });
  const search = providersOf('Anthropic')[0].sdk.anthropic.tools.webSearch_20250305();
  expect(() => aiSdkTools(weather)).toThrow('aiSdkTools({ weather })');
  expect(() => aiSdkTools({ weather: { parameters: inputSchema } })).toThrow('AI SDK 6 or 7');
  expect(() => aiSdkTools({ weather: v6.tool({ inputSchema: z3.object({}) }) })).toThrow('zodSchema()');
  expect(() => aiSdkTools({ w: v7.tool({ inputSchema: v7.jsonSchema(Promise.resolve({})) }) })).toThrow('await');
  expect(() => aiSdkTools({ search: { ...search, needsApproval: true } })).toThrow('cannot hold it');
  expect(() => defineAgent({ name: 'a', run() {}, tools: { weather } })).toThrow('aiSdkTools');
});
