import { defineAgent, defineTool, parallel, scriptedModel } from 'agui-local';
import { memorySessions } from 'agui-local/storage';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
// biome-ignore lint/style/noRestrictedImports: only a lent model throws this, and lending takes a worker and two tabs.
import { ModelError } from '../../../src/runtime/engine/model/provider-faults.js';
import { calls, finish, gate, mockModel, modelOfSteps, says } from '../../support/models.js';
import { PIXEL } from './support/agent.js';
import { linesOf } from './support/reading.js';
import { POLLING, serveShop, VERSIONS } from './support/server.js';

const picture = { type: 'file', mediaType: 'image/png', filename: 'dot.png', url: PIXEL };
const LAST_MESSAGE_ONLY = {
  prepareSendMessagesRequest: ({ id, messages }) => ({ body: { id, message: messages.at(-1) } }),
};
/** Without what only the page notes: an id on reasoning, and the text of arguments. */
const plain = (messages) =>
  JSON.parse(
    JSON.stringify(messages, (key, value) => {
      if (key === 'rawInput') return undefined;
      return value?.type === 'reasoning' ? { ...value, id: undefined } : value;
    }),
  );

/** A lent model that loses its page after "Ha" has been heard, and answers in full when it is asked again. */
function modelThatBreaksOff() {
  const heard = gate();
  const model = mockModel(async function* () {
    if (model.requests.length > 1) return yield* [...says('Whole.'), finish()];
    yield* says('Ha').slice(0, 2);
    await heard.opened;
    throw new ModelError('The page has gone.', 'lender-gone');
  });
  return { model, heard };
}

describe.each(VERSIONS)('AI SDK $version', (sdk) => {
  test('shows reasoning, sources, files and text, and has the same messages after a reload', async () => {
    const shop = await serveShop(sdk, { reasoning: true });
    const page = shop.page();
    await page.say('everything');
    await page.sendMessage({ text: 'look', files: [picture] });
    await page.say('call lookup+crash pack');
    await page.shows([
      ...['> everything', '(Let me look.)', 'source-url A', 'source-document javascript:void(0)'],
      ...['file image/png', 'Here it is.', 'file dot.png', '> look', 'Answer 2: <image/png> look'],
      ...['> call lookup+crash pack', 'lookup "shipped"', 'crash The tool failed.', 'pack "packed"'],
      ...['data-activity {"done":3}', 'Got "shipped", tool-failed, "packed"'],
    ]);
    expect(page.messages[1].parts.find(({ type }) => type === 'file').url).toBe(PIXEL);
    expect(page.data.findLast(({ type }) => type === 'data-state').data).toEqual({ packed: true });
    expect(await shop.history()).toEqual({ messages: plain(page.messages), state: { packed: true } });
    expect(await sdk.ai.convertToModelMessages((await shop.reload()).messages)).toHaveLength(10);
  });

  test('keeps reasoning, thrown text and redacted fields from the page', async () => {
    const shop = await serveShop(sdk);
    const page = shop.page();
    await page.say('everything');
    await page.say('call account+crash+decline');
    await page.say('fail');
    expect(page.error.message).toBe('The run failed.');
    const [live, stored] = [page.messages, (await shop.history()).messages];
    for (const messages of [live, stored]) {
      const parts = messages.flatMap(({ parts }) => parts).filter(({ type }) => type !== 'text');
      expect(JSON.stringify(parts)).not.toMatch(/Let me|hunter2|secret|sk-123/);
      expect(linesOf(messages)).toContain('decline Out of stock.');
    }
  });

  test('shows what a tool threw if told to', async () => {
    const page = (await serveShop(sdk, { toolErrors: 'served' })).page();
    await page.say('call crash');
    expect(linesOf(page.messages)[1]).toContain('/home/secret is missing');
  });

  test('a call that is not JSON, or names no tool, fails and leaves a valid history', async () => {
    const broken = { ...calls('lookup', {})[0], input: '{"order":' };
    const model = modelOfSteps([broken, ...calls('missing', {})], says('Sorry.'));
    const lookup = defineTool({ name: 'lookup', description: '', input: z.object({}), execute: () => 1 });
    const shop = await serveShop(sdk, {}, { agent: defineAgent({ name: 'a', model, tools: [lookup] }) });
    const page = shop.page();
    await page.say('');
    await page.sendMessage({ parts: [{ type: 'data-own', data: 1 }] });
    const lines = ['lookup The arguments are not valid.', expect.stringMatching(/^missing There is no tool/), 'Sorry.'];
    expect(linesOf([page.lastMessage])).toEqual(lines);
    expect((await shop.reload()).lastMessage).toEqual(plain(page.lastMessage));
  });

  test('goes on when a lent model loses its page, and marks the part that broke off', async () => {
    const { model, heard } = modelThatBreaksOff();
    const shop = await serveShop(sdk, {}, { agent: defineAgent({ name: 'a', model }) });
    const page = shop.page();
    void page.say('a');
    await page.shows(['> a', 'Ha'], 'streaming');
    heard.open();
    await page.shows(['> a', 'Ha', 'data-notice answer-restarted', 'Whole.']);
    await (await shop.reload()).shows(['> a', 'Whole.']);
  });

  test('does not repeat a custom event after an answer that broke off and a pause', async () => {
    const { model, heard } = modelThatBreaksOff();
    const agent = defineAgent({
      name: 'a',
      async run(run) {
        await run.model({ model });
        run.custom('weather', { name: 'Oslo', status: 'rain' });
        await run.ask({ message: 'Go on?' });
        run.text('Done.');
      },
    });
    const page = (await serveShop(sdk, {}, { agent })).page();
    const sending = page.say('a');
    await page.shows(['> a', 'Ha'], 'streaming');
    heard.open();
    await sending;
    await page.answer('agui-local.question', 'yes');
    await expect.poll(() => page.finishes.length, POLLING).toBe(2);
    const data = linesOf(page.messages).filter((line) => line.startsWith('data-'));
    expect(data).toEqual(['data-notice answer-restarted', 'data-weather Oslo rain']);
  });

  test('says that storage has failed', async () => {
    const sessions = memorySessions();
    const shop = await serveShop(sdk, {}, { sessions });
    const [page, release] = [shop.page(), shop.hold('word')];
    const sending = page.say('slowly');
    await page.shows(['> slowly', 'One, '], 'streaming');
    sessions.append = () => Promise.reject(new Error('The disk has gone.'));
    release();
    await sending;
    expect(page.error.message).toMatch(/^Storage could not be used/);
  });

  test('says that an answer was cut off', async () => {
    const page = (await serveShop(sdk)).page();
    await page.say('at length');
    await page.shows(['> at length', 'Answer 1: at length', 'data-notice answer-cut-off']);
    expect(page.finishes).toEqual(['length']);
  });

  test('shows agents side by side, steps and custom events', async () => {
    const speaker = (name) => defineAgent({ name, model: scriptedModel({ fallback: `I am ${name}.`, delayMs: 1 }) });
    const both = parallel({ name: 'both', agents: [speaker('a'), speaker('b')] });
    const agent = defineAgent({
      name: 'root',
      agents: [both],
      async run(run) {
        await run.step('ask', () => run.agent(both));
        run.custom('weather', { name: 'Oslo', status: 'rain' });
      },
    });
    const shop = await serveShop(sdk, {}, { agent });
    const page = shop.page();
    await page.say('go');
    const texts = page.lastMessage.parts.filter(({ type }) => type === 'text');
    expect(
      texts.map(({ text, providerMetadata }) => `${providerMetadata['agui-local'].agent}: ${text}`).sort(),
    ).toEqual(['a: I am a.', 'b: I am b.']);
    expect(linesOf(page.messages)).toEqual(expect.arrayContaining(['data-agent a finished', 'data-weather Oslo rain']));
    expect(page.data.map(({ data }) => data)).toContainEqual({ name: 'ask', status: 'finished' });
    expect((await shop.history()).messages).toEqual(plain(page.messages));
  });

  test('shows an agent’s own notice as any other', async () => {
    const notice = { code: 'late', message: 'It is late.' };
    const agent = defineAgent({ name: 'a', run: (run) => run.custom('agui-local.notice', notice) });
    const shop = await serveShop(sdk, {}, { agent });
    const page = shop.page();
    await page.say('a');
    expect(page.lastMessage.parts).toMatchObject([{ type: 'data-notice', data: notice }]);
    expect((await shop.history()).messages).toEqual(plain(page.messages));
  });

  test('regenerates the last answer without running its tools again', async () => {
    const shop = await serveShop(sdk);
    const page = shop.page();
    await page.say('call lookup locate');
    await page.answer('locate', 'Oslo');
    const lines = ['> call lookup locate', 'lookup "shipped"', 'locate "Oslo"', 'Got "shipped", "Oslo"'];
    await page.shows(lines);
    await page.regenerate();
    await page.shows(lines);
    expect([shop.count('lookup'), shop.count('report')]).toEqual([1, 2]);
    expect(page.handed.filter((name) => name === 'locate')).toHaveLength(1);
  });

  test('edits a message again and again, and regenerates an earlier answer', async () => {
    const shop = await serveShop(sdk);
    const page = shop.page();
    for (const text of ['a', 'b', 'c']) await page.say(text);
    for (const text of ['x', 'y']) await page.sendMessage({ text, messageId: page.messages[2].id });
    await page.shows(['> a', 'Answer 1: a', '> y', 'Answer 5: y']);
    expect(shop.heard()).toEqual(['a', 'y']);

    const reloaded = await shop.reload();
    expect(reloaded.messages).toEqual(plain(page.messages));
    await reloaded.regenerate();
    await reloaded.say('d');
    await reloaded.shows(['> a', 'Answer 1: a', '> y', 'Answer 6: y', '> d', 'Answer 7: d']);
    await reloaded.regenerate({ messageId: reloaded.messages[1].id });
    await reloaded.shows(['> a', 'Answer 8: a']);
    // Many apps edit in this way.
    reloaded.messages = [{ ...reloaded.messages[0], parts: [{ type: 'text', text: 'z' }] }];
    await reloaded.regenerate();
    await (await shop.reload()).shows(['> z', 'Answer 9: z']);
  });

  test('regenerating a message with a file is no edit, even if the history left the bytes out', async () => {
    const shop = await serveShop(sdk, {}, { limits: { fileBytes: 100, fileBytesPerRequest: 100 } });
    const page = shop.page();
    await page.say('a');
    await page.sendMessage({ text: 'look', files: [picture] });
    const answerId = page.lastMessage.id;
    await page.regenerate();
    const reloaded = await shop.reload();
    expect(reloaded.messages[2].parts[0].url).toMatch(/^agui-local:file_/);
    await reloaded.regenerate();
    expect(reloaded.lastMessage.id).toBe(answerId);
    await reloaded.sendMessage({
      files: [reloaded.messages[2].parts[0]],
      text: 'again',
      messageId: page.messages[2].id,
    });
    expect(linesOf(reloaded.messages).at(-1)).toMatch(/<image\/png> again$/);
  });

  test('a page that is behind takes nothing back, and is told what the agent reads', async () => {
    const shop = await serveShop(sdk);
    const page = shop.page();
    await page.say('a');
    const [behind, other] = [await shop.reload(), await shop.reload()];
    await page.say('b');
    await behind.regenerate();
    expect(behind.error.message).toMatch(/^The thread has gone on elsewhere/);
    await other.say('c');
    await other.shows(['> a', 'Answer 1: a', '> c', 'data-notice history-differs', 'Answer 3: c']);
    expect(shop.heard()).toEqual(['a', 'b', 'c']);
  });

  test('a page that has cleared its messages is told that the agent still reads them', async () => {
    const shop = await serveShop(sdk);
    const page = shop.page();
    await page.say('a');
    page.messages = [];
    await page.say('b');
    expect(linesOf(page.messages)).toEqual(['> b', 'data-notice history-differs', 'Answer 2: b']);
    expect(shop.heard()).toEqual(['a', 'b']);
  });

  test('a page that goes on after an edit which was refused is told that the agent reads the old text', async () => {
    const shop = await serveShop(sdk);
    const page = shop.page();
    await page.say('a');
    await page.sendMessage({ text: 'x', files: [{ ...picture, url: 'blob:gone' }], messageId: page.messages[0].id });
    await page.say('b');
    expect(linesOf([page.lastMessage])).toEqual(['data-notice history-differs', 'Answer 2: b']);
    expect(shop.heard()).toEqual(['a', 'b']);

    await page.say('fail');
    const reloaded = await shop.reload();
    await reloaded.say('c');
    expect(linesOf(reloaded.messages).slice(-3)).toEqual(['> fail', '> c', expect.stringMatching(/^Answer/)]);
  });

  test('retries a message that never arrived, and goes on after a file that was refused', async () => {
    const shop = await serveShop(sdk);
    let isDown = true;
    const page = shop.page(
      {},
      { fetch: (...call) => (isDown ? Promise.reject(new TypeError('down')) : fetch(...call)) },
    );
    await page.say('a');
    isDown = false;
    await page.regenerate();
    await page.shows(['> a', 'Answer 1: a']);
    await page.sendMessage({ files: [{ ...picture, url: 'blob:gone' }] });
    expect(page.error.message).toBe('The file "dot.png" is not in this thread. Attach it again.');
    await page.say('b');
    expect(linesOf(page.messages).slice(-2)).toEqual(['data-notice attachment-left-out', expect.stringMatching(/b$/)]);
  });

  test('takes a transport that sends only the last message', async () => {
    const shop = await serveShop(sdk);
    const page = shop.page({}, LAST_MESSAGE_ONLY);
    await page.say('a');
    await page.say('call refund');
    await page.approve('refund');
    await page.shows(['> a', 'Answer 1: a', '> call refund', 'refund "refunded o-7"', 'Got "refunded o-7"']);
    expect(shop.heard()).toEqual(['a', 'call refund']);
  });

  test('takes an edit from a transport that sends only the last message', async () => {
    const shop = await serveShop(sdk);
    const page = shop.page({}, LAST_MESSAGE_ONLY);
    for (const text of ['a', 'b']) await page.say(text);
    await page.sendMessage({ text: 'x', messageId: page.messages[2].id });
    await page.regenerate();
    expect(linesOf(page.messages)).toEqual(['> a', 'Answer 1: a', '> x', 'Answer 4: x']);
    await page.sendMessage({ text: 'y', messageId: page.messages[0].id });
    await (await shop.reload()).shows(['> y', 'Answer 5: y']);
  });

  test('a chat that has outgrown a request is told how to go on', async () => {
    const shop = await serveShop(sdk, {}, { maxBodyBytes: 2000 });
    const page = shop.page();
    for (const text of ['a'.repeat(1000), 'b']) await page.say(text);
    expect(page.error.message).toMatch(/^The body is over maxBodyBytes.*send only the last message/);
    const lean = shop.page({ messages: page.messages }, LAST_MESSAGE_ONLY);
    await lean.regenerate();
    expect(linesOf([lean.lastMessage])).toEqual(['Answer 2: b']);
  });

  test('a host that keeps nothing answers, and says what it cannot do', async () => {
    const page = (
      await serveShop(
        sdk,
        {},
        { sessions: undefined, agent: defineAgent({ name: 'a', model: scriptedModel({ fallback: 'Hi.' }) }) },
      )
    ).page();
    await page.say('a');
    await page.regenerate();
    await page.say('b');
    await page.shows(['> a', 'Hi.', '> b', 'data-notice history-not-kept', 'Hi.']);
  });

  test('stop() ends the run, and the thread goes on', async () => {
    const shop = await serveShop(sdk);
    shop.hold('word');
    const page = shop.page();
    void page.say('slowly');
    await page.shows(['> slowly', 'One, '], 'streaming');
    await page.stop();
    await shop.handler.idle();
    await page.say('a');
    await (await shop.reload()).shows(['> slowly', 'One, ', '> a', 'Answer 2: a']);
  });

  describe('with resume', () => {
    async function leftRunning(handlerOptions = {}) {
      const shop = await serveShop(sdk, { resume: true }, handlerOptions);
      const release = shop.hold('report');
      const page = shop.page();
      await page.say('call locate');
      await page.answer('locate', 'Oslo');
      await page.shows(begun, 'streaming');
      await page.stop();
      return { shop, page, release };
    }
    const begun = ['> call locate', 'locate "Oslo"', 'Got '];
    const whole = ['> call locate', 'locate "Oslo"', 'Got "Oslo"'];

    test('a reloaded page joins the run, and does not run its tool again', async () => {
      const { shop, release } = await leftRunning();
      const page = await shop.reload();
      void page.resumeStream();
      await page.shows(begun, 'streaming');
      release();
      await page.shows(whole);
      expect(page.handed).toEqual([]);
    });

    test('an answer that ends between the history and the resume still arrives', async () => {
      const threads = { bind: ({ headers }) => ({ principal: headers.get('x-user') ?? 'first' }) };
      const { shop, release } = await leftRunning({ threads });
      const page = await shop.reload();
      release();
      await shop.handler.idle();
      // Another user's chat of the same id has no bearing on it.
      await (await fetch(`${shop.api}/c1/messages`, { headers: { 'x-user': 'second' } })).text();
      await page.resumeStream();
      await page.shows(whole);
      await shop.reload();
      expect((await fetch(`${shop.api}/c1/stream`)).status).toBe(204);
    });

    test('DELETE stops the run for all who hear it', async () => {
      const { shop } = await leftRunning();
      const page = await shop.reload();
      void page.resumeStream();
      await page.shows(begun, 'streaming');
      expect((await fetch(`${shop.api}/c1/stream`, { method: 'DELETE' })).status).toBe(204);
      await page.shows(begun);
      await shop.handler.idle();
    });

    test('a new message ends the run that was left going', async () => {
      const { page } = await leftRunning();
      await page.say('a');
      await page.shows([...begun, '> a', 'Answer 3: a']);
    });
  });

  test('without resume, a second page cannot break into a run', async () => {
    const shop = await serveShop(sdk);
    const release = shop.hold('word');
    const [page, other] = [shop.page(), shop.page()];
    void page.say('slowly');
    await expect.poll(() => shop.count('word'), POLLING).toBe(1);
    await other.say('a');
    expect(other.error.message).toMatch(/^Another run is using this thread/);
    release();
    await page.shows(['> slowly', 'One, two.']);
  });
});
