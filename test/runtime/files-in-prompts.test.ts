import { defineFrontendTool } from 'agui-local';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { toolOf } from '../support/agents.js';
import { chatWith, filenamesIn, fileOf, modelThat, partsIn, refusal, rolesIn, withFiles } from '../support/chat.js';
import { calls } from '../support/models.js';

const photo = (name, size = 100) => fileOf(name, 'image/png', Buffer.alloc(size, name));
const leftOut = (chat) => chat.ofType('notice').map(({ message }) => /"(.*)"/.exec(message)[1]);

describe('a text file reaches the model as text', () => {
  const TEXT = 'café;4711\nend';
  const utf16 = Buffer.from(`\uFEFF${TEXT}`, 'utf16le');
  test.each([
    ['as UTF-8', Buffer.from(TEXT)],
    ['with a byte-order mark and CRLF', Buffer.from(`\uFEFF${TEXT.replace('\n', '\r\n')}`)],
    ['as UTF-16', utf16],
    ['as big-endian UTF-16', Buffer.from(utf16).swap16()],
    ["in Windows' code page", Buffer.from(TEXT, 'latin1')],
  ])('%s', async (_, bytes) => {
    const model = modelThat(() => 'Fine.');
    await chatWith({ model }).say(withFiles('Read', fileOf('a.csv', 'text/csv', bytes)));
    expect(model.lastPrompt()[0].content[1].text).toBe(
      `[The attachment "a.csv" begins.]\n${TEXT}\n[The attachment ends.]`,
    );
  });

  test.each([
    ['cut in its last letter', Buffer.from('Größe, café').subarray(0, -1), 'Größe, caf\uFFFD'],
    [
      'with one byte of a code page',
      Buffer.concat([Buffer.from('東京 '), Buffer.of(0xa3), Buffer.from('5')]),
      '東京 \uFFFD5',
    ],
  ])('as UTF-8 %s, which spoils no other letter', async (_, bytes, text) => {
    const model = modelThat(() => 'Fine.');
    await chatWith({ model }).say(withFiles('Read', fileOf('a.csv', 'text/csv', bytes)));
    expect(model.lastPrompt()[0].content[1].text.split('\n')[1]).toBe(text);
  });
});

describe.each([
  ['a 400 that names nothing', refusal(400, 'bad request')],
  ['a 404', refusal(404, 'No endpoints found that support image input')],
  ['a 500 every time', refusal(500, 'Internal error')],
  ['an error with no status', new Error('Cannot decode')],
])('files that are refused with %s', (_, error) => {
  const picky = (answer = () => 'Fine.') =>
    modelThat((prompt) => (filenamesIn(prompt).some((name) => name.startsWith('bad')) ? error : answer(prompt)));

  test('are left out alone, each with one notice, and are not tried again', async () => {
    const model = picky((prompt) => (prompt.at(-1).role === 'tool' ? 'Fine.' : calls('work', {})));
    const chat = chatWith({ model, tools: [toolOf('work', () => 1)] });
    await chat.say(withFiles('Look', photo('old')));
    expect(await chat.say(withFiles('And', ...['a', 'bad-1', 'b', 'c', 'bad-2'].map((name) => photo(name))))).toBe(
      'Fine.',
    );
    const requests = model.requests.length;
    chat.restart();
    await chat.say('Compare them');

    expect([filenamesIn(model.lastPrompt()), model.requests.length - requests]).toEqual([['old', 'a', 'b', 'c'], 2]);
    expect([leftOut(chat).toSorted(), chat.errors]).toEqual([['bad-1', 'bad-2'], []]);
  });

  test('are offered to another model', async () => {
    const chat = chatWith({ model: picky() });
    expect(await chat.say(withFiles('Look', photo('bad')))).toBe('Fine.');
    const other = Object.assign(
      modelThat(() => 'Fine.'),
      { modelId: 'other' },
    );
    chat.restart({ model: other });
    await chat.say('And you?');
    expect(filenamesIn(other.lastPrompt())).toEqual(['bad']);
  });
});

test.each([1, 2, 3, 4, 5, 6, 7])('a 500 that passes after %i requests drops nothing', async (failures) => {
  const model = modelThat(() => (model.requests.length <= failures ? refusal(500, 'Error processing image') : 'Fine.'));
  const chat = chatWith({ model });
  await chat.say(withFiles('Look', photo('a')));
  expect([await chat.say('Well?'), filenamesIn(model.lastPrompt()), chat.notices()]).toEqual(['Fine.', ['a'], []]);
});

test.each([2, 3, 4, 5])(
  'a short outage from request %i of the search for a bad file costs no sound one',
  async (from) => {
    const model = modelThat((prompt) => {
      if (model.requests.length >= from && model.requests.length < from + 3) return refusal(500, 'Internal error');
      return filenamesIn(prompt).includes('bad') ? refusal(400, 'bad request') : 'Fine.';
    });
    const chat = chatWith({ model });
    expect(await chat.say(withFiles('Look', photo('bad'), photo('a')))).toBe('Fine.');
    expect([filenamesIn(model.lastPrompt()), leftOut(chat)]).toEqual([['a'], ['bad']]);
  },
);

describe('when a request is too large', () => {
  const bytesIn = (prompt) => partsIn(prompt, 'file').reduce((sum, { data }) => sum + data.length * 0.75, 0);
  const limited = () => modelThat((prompt) => (bytesIn(prompt) > 100_000 ? refusal(413, 'Too large') : 'Fine.'));

  test('the oldest pictures give way, and a later turn makes one request', async () => {
    const model = limited();
    const chat = chatWith({ model });
    for (const name of 'abcd') await chat.say(withFiles('Look', photo(name, 30_000)));
    const requests = model.requests.length;
    await chat.say('Thanks');
    expect([filenamesIn(model.lastPrompt()), model.requests.length - requests]).toEqual([['c', 'd'], 1]);
    expect(leftOut(chat).toSorted()).toEqual(['a', 'b']);
  });

  test('a picture that is too large alone costs no other its place', async () => {
    const model = limited();
    const chat = chatWith({ model });
    await chat.say(withFiles('Look', photo('a', 30_000), photo('b', 30_000)));
    await chat.say(withFiles('Look', photo('huge', 200_000)));
    expect([filenamesIn(model.lastPrompt()), leftOut(chat)]).toEqual([['a', 'b'], ['huge']]);
  });

  test('a limit on their number keeps the newest', async () => {
    const tooMany = refusal(400, 'At most 1 image(s) may be provided in one request.');
    const model = modelThat((prompt) => (filenamesIn(prompt).length > 1 ? tooMany : 'Fine.'));
    const chat = chatWith({ model });
    for (const name of 'abc') await chat.say(withFiles('Look '.repeat(500), photo(name)));
    expect([filenamesIn(model.lastPrompt()), leftOut(chat)]).toEqual([['c'], ['a', 'b']]);
  });
});

describe("a tool's picture", () => {
  const DATA = Buffer.alloc(90_000, 7).toString('base64');
  const content = (part) => () => ({ type: 'content', value: [{ type: 'text', text: 'Shot.' }, part] });
  const inSix = content({ type: 'image-data', data: DATA, mediaType: 'image/png' });
  const inSeven = content({
    type: 'file',
    data: { type: 'data', data: Buffer.from(DATA, 'base64') },
    mediaType: 'image/png',
  });
  const looking = (version) => modelThat((prompt) => (prompt.length === 1 ? calls('shot', {}) : 'Fine.'), version);
  const outputSeenBy = (model) => partsIn(model.lastPrompt(), 'tool-result')[0].output;

  test.each([
    ['v3', inSeven, { type: 'image-data', data: DATA, mediaType: 'image/png' }],
    ['v4', inSix, { type: 'file', data: { type: 'data', data: DATA }, mediaType: 'image/png' }],
  ])(
    'reaches a %s model in its own form, after a restart too, and never the page',
    async (version, toModelOutput, part) => {
      const model = looking(version);
      const chat = chatWith({ model, tools: [toolOf('shot', () => 'taken', { toModelOutput })] });
      await chat.say('Look');
      chat.restart();
      await chat.say('Again');
      expect(outputSeenBy(model)).toEqual({
        type: 'content',
        value: [{ type: 'text', text: 'Shot.\n[A file, which follows.]' }, part],
      });
      expect(JSON.stringify(chat.events)).not.toContain('Shot.');
    },
  );

  test('follows the result where results are text', async () => {
    const model = Object.assign(looking('v3'), { provider: 'some.chat' });
    await chatWith({ model, tools: [toolOf('shot', () => 'taken', { toModelOutput: inSix })] }).say('Look');
    expect(rolesIn(model.lastPrompt())).toBe('user assistant tool assistant user');
    expect([outputSeenBy(model).type, partsIn(model.lastPrompt(), 'file')[0].data]).toEqual(['text', DATA]);
  });

  test('comes from a frontend tool too', async () => {
    const toModelOutput = ({ output }) => content({ type: 'image-data', data: output, mediaType: 'image/png' })();
    const model = looking('v3');
    const chat = chatWith({
      model,
      tools: [defineFrontendTool({ name: 'shot', description: '', input: z.object({}), toModelOutput })],
    });
    const [{ id }] = (await chat.run({ message: 'Look', frontendTools: ['shot'] })).calls;
    await chat.run({ replies: [{ id, messageId: 'm', content: JSON.stringify(DATA) }] });
    expect(outputSeenBy(model).value[1]).toMatchObject({ type: 'image-data', data: DATA });
  });

  test.each([[() => Promise.reject(new Error('No'))], [() => 'text']])(
    'a `toModelOutput` that fails keeps the result from the model, and is reported',
    async (toModelOutput) => {
      const model = looking('v3');
      const chat = chatWith({ model, tools: [toolOf('shot', () => 'taken', { toModelOutput })] });
      await chat.say('Look');
      expect(outputSeenBy(model)).toEqual({
        type: 'text',
        value: 'The tool ran, but its result cannot be shown to you.',
      });
      expect(chat.errors).toMatchObject([{ context: { tool: 'shot' } }]);
    },
  );
});

test('a 400 that passes, and names no file, drops none', async () => {
  const model = modelThat(() => (model.requests.length === 1 ? refusal(400, 'Try again') : 'Fine.'));
  const chat = chatWith({ model });
  expect([await chat.say(withFiles('Look', photo('a'))), filenamesIn(model.lastPrompt())]).toEqual(['Fine.', ['a']]);
});
