import { defineAgent } from 'agui-local';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { gate } from '../../support/models.js';
import { linesOf } from './support/reading.js';
import { POLLING, serveShop, VERSIONS } from './support/server.js';

const QUESTION = 'agui-local.question';
const REFUNDED = ['> call refund', 'refund "refunded o-7"', 'Got "refunded o-7"'];

describe.each(VERSIONS)('AI SDK $version', (sdk) => {
  async function paused(text, ...options) {
    const shop = await serveShop(sdk, ...options);
    const page = shop.page();
    await page.say(text);
    return { shop, page };
  }

  test('an approval outlives a reload, and runs once however many pages give it', async () => {
    const { shop, page } = await paused('call refund');
    await page.shows(['> call refund', 'refund approval-requested']);
    const [second, late] = [await shop.reload(), await shop.reload()];
    await Promise.all([page.approve('refund'), second.approve('refund')]);
    await Promise.all([page.shows(REFUNDED), second.shows(REFUNDED)]);
    await late.approve('refund', false);
    await late.shows(REFUNDED);
    await late.sendMessage();
    await late.shows(REFUNDED);
    expect([shop.count('refund'), shop.count('report')]).toEqual([1, 1]);
  });

  test('a page that approves while the approved call is running joins that run', async () => {
    const { shop, page } = await paused('call refund');
    const [second, release] = [await shop.reload(), shop.hold('report')];
    await page.approve('refund');
    await expect.poll(() => shop.count('report'), POLLING).toBe(1);
    await second.approve('refund');
    await second.shows([...REFUNDED.slice(0, 2), 'Got '], 'streaming');
    release();
    await second.shows(REFUNDED);
    expect(shop.count('refund')).toBe(1);
  });

  test.each(['refund', 'wipe'])('denying %s keeps the reason', async (name) => {
    const { shop, page } = await paused(`call ${name}`);
    await page.approve(name, false, 'Too late');
    const lines = [`> call ${name}`, `${name} output-denied`, 'Got approval-denied'];
    await page.shows(lines);
    const reloaded = await shop.reload();
    await reloaded.shows(lines);
    expect(reloaded.find(name, 'output-denied').approval).toMatchObject({ approved: false, reason: 'Too late' });
    expect([shop.count('refund'), page.handed.includes('wipe')]).toEqual([0, false]);
  });

  test('the card shows the arguments that will run', async () => {
    const { page } = await paused('call pay');
    expect(page.find('pay', 'approval-requested').input).toEqual({ order: 'o-7', amount: 5 });
  });

  test('a changed input is an edit, and runs only if the tool allows it', async () => {
    const { shop, page } = await paused('call refund pay');
    page.find('refund', 'approval-requested').input = { order: 'o-8' };
    await page.approve('refund');
    const before = ['> call refund pay', 'refund "refunded o-8"', 'pay approval-requested'];
    await page.shows(before);
    expect((await shop.reload()).find('refund', 'output-available').input).toEqual({ order: 'o-8' });
    page.find('pay', 'approval-requested').input = { order: 'o-7', amount: 500 };
    await page.approve('pay');
    await page.shows([...before, 'data-notice approval-refused']);
    expect([shop.count('pay'), page.find('pay', 'approval-requested').input.amount]).toEqual([0, 5]);
  });

  test('a deferred approval comes back once, and an expired one does not run', async () => {
    let time = 0;
    const options = { approvals: { review: () => 'defer' }, interrupts: { ttlMs: 10 }, now: () => time };
    const { shop, page } = await paused('call refund', {}, options);
    await page.approve('refund');
    await page.shows(['> call refund', 'refund approval-requested', 'data-notice approval-deferred']);
    time = 11;
    await page.approve('refund');
    await expect.poll(() => linesOf(page.messages).at(-1), POLLING).toBe('Got approval-expired');
    expect(shop.count('refund')).toBe(0);
  });

  test('an approval beside a tool that takes too long is shown again, where the page can answer it', async () => {
    const shop = await serveShop(sdk);
    const [page, release] = [shop.page(), shop.hold('lookup')];
    await page.say('call refund+lookup');
    const linesWith = (refund, lookup, card) => [
      '> call refund+lookup',
      `refund ${refund}`,
      `lookup ${lookup}`,
      `refund ${card}`,
    ];
    await page.shows(linesWith('input-available', 'input-available', 'approval-requested'));
    await page.approve('refund');
    const refunded = '"refunded o-7"';
    await page.shows(linesWith(refunded, 'input-available', refunded), 'streaming');
    release();
    await page.shows([...linesWith(refunded, '"shipped"', refunded), `Got ${refunded}, "shipped"`]);
    expect(shop.count('refund')).toBe(1);
  });

  test('a question can be answered, or its message edited, while other work keeps the run alive', async () => {
    const never = gate().opened;
    const agent = defineAgent({
      name: 'racer',
      async run(run) {
        const answer = await Promise.race([run.ask({ message: 'Which?' }), run.once('timer', () => never)]);
        run.text(`${run.input}: ${answer.value}`);
      },
    });
    const { shop, page } = await paused('a', {}, { agent });
    await page.sendMessage({ text: 'b', messageId: page.messages[0].id });
    await page.answer(QUESTION, 'this');
    await page.shows(['> b', `${QUESTION} "this"`, 'b: this']);
    await (await shop.reload()).shows(['> b', 'b: this']);
  });

  test('a client tool answers from onToolCall, and may fail', async () => {
    const shop = await serveShop(sdk);
    const outputs = [{ output: '42' }, { state: 'output-error', errorText: 'No signal.' }];
    const page = shop.page({
      onToolCall: ({ toolCall: { toolCallId } }) =>
        void page.addToolOutput({ tool: 'locate', toolCallId, ...outputs.shift() }),
    });
    await page.say('call locate locate');
    await page.shows(['> call locate locate', 'locate "42"', 'locate No signal.', 'Got "42", rejected']);
  });

  test('an approved client tool is handed to one page, and only then', async () => {
    const { shop, page } = await paused('call wipe');
    const second = await shop.reload();
    expect(page.handed).toEqual([]);
    await page.approve('wipe');
    await page.shows(['> call wipe', 'wipe input-available']);
    await second.approve('wipe');
    await expect.poll(() => second.finishes.length, POLLING).toBe(1);
    await page.answer('wipe', true);
    await page.shows(['> call wipe', 'wipe true', 'Got true']);
    expect([page.handed, second.handed, second.finishes.length]).toEqual([['wipe'], [], 1]);
  });

  test('a client tool goes to one of the pages that hear the run, and a retry does not run it again', async () => {
    const shop = await serveShop(sdk, { resume: true });
    const [page, release] = [shop.page(), shop.hold('lookup')];
    const sending = page.say('call lookup locate');
    await expect.poll(() => shop.count('lookup'), POLLING).toBe(1);
    const second = await shop.reload();
    const resuming = second.resumeStream();
    await expect.poll(() => second.status, POLLING).toBe('streaming');
    release();
    await Promise.all([sending, resuming]);
    await page.regenerate();
    expect(linesOf(page.messages).at(-1)).toBe('Got "shipped", outcome-unknown');
    expect([...page.handed, ...second.handed].filter((name) => name === 'locate')).toHaveLength(1);
  });

  test('results that are sent one at a time are both taken', async () => {
    const { page } = await paused('call locate+locate');
    await page.answer('locate', 'b');
    await page.sendMessage();
    await page.answer('locate', 'a');
    await page.shows(['> call locate+locate', 'locate "a"', 'locate "b"', 'Got "a", "b"']);
    expect(page.handed).toHaveLength(2);
  });

  test('a question is asked again until its answer fits', async () => {
    const { shop, page } = await paused('call seat');
    expect(page.find(QUESTION, 'input-available').input).toMatchObject({
      message: 'How many seats?',
      schema: { type: 'number' },
    });
    await page.answer(QUESTION, 'two');
    await expect.poll(() => page.find(QUESTION, 'input-available')?.input.error, POLLING).toMatch(/number/);
    const reloaded = await shop.reload();
    await reloaded.answer(QUESTION, 2);
    await reloaded.shows(['> call seat', 'seat 2', `${QUESTION} 2`, 'Got 2']);
  });

  test.each(['refund', 'locate', 'wipe', 'seat', 'delegate'])('a message typed over %s is answered', async (name) => {
    const { shop, page } = await paused(`call ${name}`);
    await page.say('never mind');
    expect(linesOf(page.messages).at(-1)).toMatch(/^Answer \d: never mind$/);
    const open = (await shop.reload()).messages
      .flatMap(({ parts }) => parts)
      .filter(({ state }) => /^(input|approval)/.test(state));
    expect([open, shop.count('refund')]).toEqual([[], 0]);
  });

  test('an approval that was typed over does not run later', async () => {
    const { shop, page } = await paused('call refund');
    await page.say('call refund');
    await page.addToolApprovalResponse({ id: page.messages[1].parts[1].approval.id, approved: true });
    await page.sendMessage();
    await page.shows(['> call refund', 'refund The call was cancelled.', '> call refund', 'refund approval-requested']);
    expect(shop.count('refund')).toBe(0);
  });

  test('a call that ran and was taken back elsewhere is not shown as cancelled', async () => {
    const { shop, page } = await paused('call refund');
    const behind = await shop.reload();
    await page.approve('refund');
    await page.shows(REFUNDED);
    await page.sendMessage({ text: 'a', messageId: page.messages[0].id });
    await behind.approve('refund');
    await expect.poll(() => behind.finishes.length, POLLING).toBe(1);
    expect(linesOf(behind.messages)).toEqual(['> call refund', 'refund approval-responded']);
    expect([behind.error.message, shop.count('refund')]).toEqual([expect.stringMatching(/taken back elsewhere/), 1]);
  });

  test('a result that goes with the next message is kept, and is not answered by itself', async () => {
    const shop = await serveShop(sdk);
    const page = shop.page({ sendAutomaticallyWhen: undefined });
    await page.say('call locate');
    await page.answer('locate', 'Oslo');
    await page.say('a');
    const lines = ['> call locate', 'locate "Oslo"', '> a', 'Answer 2: a'];
    await page.shows(lines);
    await (await shop.reload()).shows(lines);
  });

  test('a sub-agent asks through the page, and its result is the call’s', async () => {
    const { page } = await paused('call delegate');
    await page.approve('refund');
    await expect.poll(() => page.status === 'ready' && page.find('locate', 'input-available'), POLLING).toBeTruthy();
    await page.answer('locate', 'Oslo');
    const result = JSON.stringify('Got "refunded o-7", "Oslo"');
    await page.shows([
      ...['> call delegate', `delegate ${result}`, 'data-agent clerk finished'],
      ...['refund "refunded o-7"', 'locate "Oslo"', `Got ${result}`],
    ]);
  });

  test('a turn that ends on a result does not make the page send again', async () => {
    const shop = await serveShop(sdk);
    shop.hold('lookup');
    const page = shop.page();
    const sending = page.say('call lookup');
    await expect.poll(() => shop.count('lookup'), POLLING).toBe(1);
    await fetch(`${shop.api}/c1/stream`, { method: 'DELETE' });
    await sending;
    expect([page.finishes.length, page.lastMessage.parts[1].state]).toEqual([1, 'output-error']);
  });

  test('any mix of calls comes to its end with the stock helpers, and what is approved runs once', async () => {
    const name = fc.constantFrom('refund', 'locate', 'wipe', 'seat', 'lookup', 'crash', 'delegate');
    const steps = fc.array(fc.array(name, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 2 });
    const property = fc.asyncProperty(steps, fc.infiniteStream(fc.nat(11)), async (calls, choices) => {
      const { shop, page: first } = await paused(`call ${calls.map((step) => step.join('+')).join(' ')}`);
      const isOpen = ({ state, toolName, type }) =>
        state === 'approval-requested' ||
        (state === 'input-available' && /question|locate|wipe/.test(toolName ?? type));
      let [page, approved] = [first, 0];
      while (!linesOf(page.messages).at(-1).startsWith('Got ')) {
        if (choices.next().value === 0) page = await shop.reload();
        const { parts } = page.lastMessage;
        const open = parts.slice(parts.findLastIndex(({ type }) => type === 'step-start')).filter(isOpen);
        const finished = page.finishes.length;
        for (const { type, toolCallId, toolName, approval, state } of open) {
          const approves = choices.next().value % 3 > 0;
          if (approves && type === 'tool-refund') approved++;
          if (state === 'approval-requested')
            await page.addToolApprovalResponse({ id: approval.id, approved: approves });
          else await page.addToolOutput({ tool: type, toolCallId, output: toolName ? 2 : 'done' });
        }
        await expect.poll(() => page.finishes.length, POLLING).toBe(finished + 1);
        expect(page.error).toBeUndefined();
      }
      const states = page.lastMessage.parts.flatMap(({ toolCallId, state }) => (toolCallId ? state : []));
      expect(states.filter((state) => !state.startsWith('output-'))).toEqual([]);
      expect([shop.count('refund'), shop.errors.filter((error) => !/secret/.test(error))]).toEqual([approved, []]);
    });
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? 1),
      numRuns: Number(process.env.SCHEDULES ?? 40),
      endOnFailure: true,
    });
  });
});
