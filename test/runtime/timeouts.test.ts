import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { toolOf } from '../support/agents.js';
import { chatWith, modelThat } from '../support/chat.js';
import { calls, finish, gate, mockModel } from '../support/models.js';

const MINUTE = 60_000;
const never = () => new Promise(() => {});
const word = { type: 'text-delta', id: 't', delta: 'la ' };

describe('with a clock that the test moves', () => {
  beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }));
  afterEach(() => vi.useRealTimers());

  async function* thenSilence() {
    yield word;
    await never();
  }

  test.each([
    ['never answers', never, undefined, 5 * MINUTE],
    ['stops in mid-answer', thenSilence, undefined, 5 * MINUTE],
    ['has a timeout of its own', never, 2000, 2000],
  ])('a model that %s times out, even if it ignores its signal', async (_, respond, idleTimeoutMs, ms) => {
    const asked = gate();
    const model = mockModel(() => {
      asked.open();
      return respond();
    });
    const ending = chatWith({ model, idleTimeoutMs }).say('go');
    await asked.opened;
    await vi.advanceTimersByTimeAsync(ms - 1);
    expect(model.requests[0].abortSignal.aborted).toBe(false);
    await vi.advanceTimersByTimeAsync(ms / 20 + 1);
    expect([await ending, model.requests.length, model.requests[0].abortSignal.aborted]).toEqual([
      'ERR_PROVIDER_TIMEOUT',
      1,
      true,
    ]);
    expect(vi.getTimerCount()).toBe(0);
  });

  test('a slow model that keeps speaking does not', async () => {
    const model = mockModel(async function* () {
      for (let n = 0; n < 5; n++) {
        yield word;
        await vi.waitUntil(() => chat.ofType('delta').length > n, { interval: 1, timeout: 10_000 });
        await vi.advanceTimersByTimeAsync(4 * MINUTE);
      }
      yield finish();
    });
    const chat = chatWith({ model });
    expect(await chat.say('go')).toBe('la '.repeat(5));
  });

  test.each([
    ['execute', 'outcome-unknown'],
    ['prepare', 'cancelled'],
  ])('a tool that hangs in %s ends as %s at its timeoutMs, and the agent goes on', async (phase, kind) => {
    const started = gate();
    const hang = (_args, { signal }) => {
      started.open(signal);
      return never();
    };
    const model = modelThat((prompt) => (prompt.length === 1 ? calls('work', {}) : 'Sorry.'));
    const chat = chatWith({ model, tools: [toolOf('work', () => 1, { timeoutMs: 1000, [phase]: hang })] });
    const ending = chat.say('go');
    const signal = await started.opened;
    await vi.advanceTimersByTimeAsync(999);
    expect(signal.aborted).toBe(false);
    await vi.advanceTimersByTimeAsync(1);
    expect([await ending, signal.reason.name, chat.errors[0].context.tool]).toEqual(['Sorry.', 'TimeoutError', 'work']);
    expect(chat.ofType('result')[0].outcome.error).toEqual({ kind, message: expect.stringContaining('1000 ms') });
  });
});

test('many calls with timeouts, and many model calls at once, do not make Node warn of a leak', async () => {
  const warn = vi.spyOn(process, 'emitWarning');
  onTestFinished(() => warn.mockRestore());
  const model = modelThat(() => 'Fine.');
  const signals = [];
  const work = toolOf('work', (_args, { signal }) => signals.push(signal), { timeoutMs: MINUTE });
  async function run(run) {
    for (let n = 0; n < 20; n++) await run.call(work, {});
    await Promise.all(Array.from({ length: 20 }, () => run.model({ model, silent: true })));
  }
  await chatWith({ run, tools: [work] }).say('go');
  expect([model.requests.length, signals.filter(({ aborted }) => aborted).length]).toEqual([20, 20]);
  expect(warn).not.toHaveBeenCalled();
});

describe('the ceiling on output', () => {
  const limits = { outputPerRun: 3000 };
  const endless = (part) =>
    mockModel(function* () {
      for (;;) yield part;
    });

  test.each([
    ['text', word],
    ['nothing', { ...word, delta: '' }],
  ])('stops a model that streams %s for ever, and the next run has a ceiling of its own', async (_, part) => {
    const model = endless(part);
    const chat = chatWith({ model }, { limits });
    expect([await chat.say('go'), model.requests[0].abortSignal.aborted]).toEqual(['ERR_OUTPUT_TOO_LONG', true]);
    expect(chat.errors.map(({ error }) => error.message)).toEqual([expect.stringContaining('limits.outputPerRun')]);
    chat.restart({ model: modelThat(() => 'Fine.') });
    expect(await chat.say('Hello?')).toBe('Fine.');
  });

  test('cannot be caught by an agent that goes on asking', async () => {
    const model = modelThat(() => 'word '.repeat(50));
    const chat = chatWith(
      {
        async run(run) {
          for (;;) await run.model({ model }).catch(() => {});
        },
      },
      { limits },
    );
    expect([await chat.say('go'), model.requests.length]).toEqual(['ERR_OUTPUT_TOO_LONG', 12]);
  });

  test.each([{ outputPerRun: 0 }, { output: 5 }])('%j is refused', (mistaken) => {
    expect(() => chatWith({ run() {} }, { limits: mistaken })).toThrow(/`limits/);
  });
});
