import { describe, expect, test } from 'vitest';
import { toolOf } from '../support/agents.js';
import { chatWith, fileOf, modelThat, partsIn, refusal, withFiles } from '../support/chat.js';
import { calls } from '../support/models.js';

const WINDOW = 3000;
const tokensIn = (prompt) => Math.ceil(JSON.stringify(prompt).length / 3);
const isSummary = (prompt) => JSON.stringify(prompt).includes('Summarise the conversation');
const WITH_NUMBERS = (tokens) => refusal(400, `prompt is too long: ${tokens} tokens > ${WINDOW} maximum`);
const WORDINGS = [
  ['with both counts', WITH_NUMBERS],
  ['with its limit', () => refusal(400, `This model's maximum context length is ${WINDOW} tokens.`)],
  ['with no numbers', () => refusal(400, 'Your input exceeds the context window of this model.')],
  ['with a bare 413', () => refusal(413, 'Payload Too Large')],
];

/** A model with a small window. Its summary keeps every fact that it is shown. */
function smallModel(answer, refuse = WITH_NUMBERS) {
  const model = modelThat((prompt) => {
    if (tokensIn(prompt) > WINDOW) return refuse(tokensIn(prompt));
    const ids = (type) => partsIn(prompt, type).map(({ toolCallId }) => toolCallId);
    expect(ids('tool-result')).toEqual(ids('tool-call'));
    return isSummary(prompt) ? `Facts: ${factsIn(prompt).join(' ')}` : answer(prompt);
  });
  return Object.assign(model, {
    summaries: () => model.accepted.filter(({ prompt }) => isSummary(prompt)).length,
    refusals: () => model.requests.length - model.accepted.length,
  });
}
const factsIn = (prompt) => [...new Set(JSON.stringify(prompt).match(/fact-\d+/g))];
const facts = (count) => Array.from({ length: count }, (_, n) => `fact-${n}`);
const LONG = 'word '.repeat(200);

describe.each(WORDINGS)('after an overflow %s', (_, refuse) => {
  test('a long chat goes on, and the model still has every fact', async () => {
    const model = smallModel(() => LONG, refuse);
    const chat = chatWith({ model });
    for (const fact of facts(30)) expect(await chat.say(fact)).toBe(LONG);
    expect(factsIn(model.lastPrompt())).toEqual(facts(30));
    expect([new Set(chat.notices()), chat.errors]).toEqual([new Set(['history-summarised']), []]);
    expect([model.refusals() <= 2, model.summaries() < 15]).toEqual([true, true]);
    expect(chat.ofType('delta').filter(({ text }) => text.includes('Facts'))).toEqual([]);
  });

  test('a huge result is shortened for the model, keeps both its ends, and stays whole for the page', async () => {
    const result = `first ${'row '.repeat(50_000)} last`;
    const model = smallModel((prompt) => (prompt.length === 1 ? calls('read', {}) : 'Fine.'), refuse);
    const chat = chatWith({ model, tools: [toolOf('read', () => result)] });
    expect([await chat.say('Read'), await chat.say('Hello?')]).toEqual(['Fine.', 'Fine.']);
    expect(partsIn(model.lastPrompt(), 'tool-result')[0].output.value).toMatch(/^first .*left out.* last$/s);
    expect([chat.notices(), model.summaries()]).toEqual([['message-shortened'], 0]);
    expect(chat.ofType('result')[0].outcome.value).toBe(result);
  });

  test('a message that cannot fit fails without a summary, and the next one works', async () => {
    const model = smallModel(() => 'Fine.', refuse);
    const chat = chatWith({ model });
    await chat.say('fact-0');
    expect([await chat.say('line '.repeat(10_000)), model.summaries()]).toEqual(['ERR_CONTEXT_TOO_LONG', 0]);
    expect([await chat.say('Hello?'), factsIn(model.lastPrompt())]).toEqual(['Fine.', ['fact-0']]);
  });

  test('a message that only just fits is answered', async () => {
    const chat = chatWith({ model: smallModel(() => LONG, refuse) });
    for (const fact of facts(3)) await chat.say(fact);
    expect(await chat.say('line '.repeat(1600))).toBe(LONG);
  });
});

test('with `contextWindow` no request is refused, and a message that cannot fit is not sent', async () => {
  const model = smallModel(() => LONG);
  const chat = chatWith({ model, contextWindow: { maxTokens: 2000 } });
  for (const fact of facts(20)) await chat.say(fact);
  const requests = model.requests.length;
  expect([await chat.say('line '.repeat(2000)), model.requests.length]).toEqual(['ERR_CONTEXT_TOO_LONG', requests]);
  expect([await chat.say('Hello?'), model.refusals()]).toEqual([LONG, 0]);
  expect(factsIn(model.lastPrompt())).toEqual(facts(20));
});

test('one long turn keeps its question, and each call stays with its result', async () => {
  let step = 0;
  const model = smallModel(() => (step < 20 ? [...calls('read', {}), ...calls('read', { n: step++ })] : 'Done.'));
  const chat = chatWith({ model, tools: [toolOf('read', ({ n = 0 }) => `fact-${n} ${'row '.repeat(100)}`)] });
  expect(await chat.say('The question.')).toBe('Done.');
  expect(partsIn(model.lastPrompt(), 'text').map(({ text }) => text)).toContain('The question.');
  expect(factsIn(model.lastPrompt()).toSorted()).toEqual(facts(20).toSorted());
});

test.each([undefined, { maxTokens: 2000 }])(
  'a step with more calls than fit is summarised: %o',
  async (contextWindow) => {
    const many = facts(80).flatMap((fact) => calls('read', { fact }));
    const model = smallModel((prompt) => (prompt.length === 1 ? many : 'Done.'));
    const chat = chatWith({
      model,
      contextWindow,
      tools: [toolOf('read', ({ fact }) => `${fact} ${'row '.repeat(20)}`)],
    });
    expect(await chat.say('The question.')).toBe('Done.');
    expect(factsIn(model.lastPrompt()).length).toBeGreaterThan(70);
    expect(JSON.stringify(model.lastPrompt().slice(-3))).toMatch(/The question.*Called tools/);
    const summaries = model.summaries();
    expect([(await chat.run({ regenerate: true })).result, await chat.say('Hello?')]).toEqual(['Done.', 'Done.']);
    expect([model.summaries(), await chat.countOf('result')]).toEqual([summaries, 80]);
  },
);

test('a summary is made once: a restart, a resume and a regeneration reuse it', async () => {
  const model = smallModel((prompt) => (JSON.stringify(prompt.at(-1)).includes('"Pay"') ? calls('pay', {}) : LONG));
  const chat = chatWith({ model, tools: [toolOf('pay', () => 1, { needsApproval: true })] });
  for (let n = 0; model.summaries() === 0; n++) await chat.say(`fact-${n}`);
  const before = [model.summaries(), model.refusals()];

  await chat.run({ regenerate: true });
  const { interrupts } = await chat.run({ message: 'Pay' });
  chat.restart();
  const { result } = await chat.run({
    answers: [{ id: interrupts[0].id, status: 'resolved', payload: { approved: true } }],
  });
  expect([result, model.summaries(), model.refusals()]).toEqual([LONG, ...before]);
});

test("a summary's tokens count towards the run, and a larger model reads the whole thread again", async () => {
  const model = smallModel(() => LONG);
  const chat = chatWith({ model });
  let usage;
  for (let n = 0; model.summaries() === 0; n++) ({ usage } = await chat.run({ message: `fact-${n}` }));
  expect(usage[0].outputTokens).toBe(5 * (1 + model.summaries()));

  const large = Object.assign(
    modelThat(() => 'Fine.'),
    { modelId: 'large' },
  );
  chat.restart({ model: large });
  await chat.say('Hello?');
  expect(large.lastPrompt()[0].content).toEqual([{ type: 'text', text: 'fact-0' }]);
});

test.each([
  ['refuses to', refusal(400, 'content_filter'), LONG, ['history-shortened']],
  ['cannot be reached to', refusal(503, 'Busy'), 'ERR_PROVIDER_UNREACHABLE', []],
])('if the model %s summarise, the person is told', async (_, error, answer, notices) => {
  const model = modelThat((prompt) => (isSummary(prompt) ? error : LONG));
  const chat = chatWith({ model, contextWindow: { maxTokens: 1000 } });
  let last;
  while (!model.requests.some(({ prompt }) => isSummary(prompt))) last = await chat.say('More.');
  expect([last, chat.notices()]).toEqual([answer, notices]);
});

test('what a summary costs does not grow with the thread', async () => {
  const chat = chatWith({ model: modelThat(() => LONG.repeat(10)) });
  for (const fact of facts(100)) await chat.say(fact);
  const model = Object.assign(
    smallModel(() => 'Fine.'),
    { modelId: 'small' },
  );
  chat.restart({ model });
  expect([await chat.say('Hello?'), model.requests.length <= 12]).toEqual(['Fine.', true]);
});

test('a step does not go through the thread again for each of its summaries', async () => {
  const chat = chatWith({ model: modelThat(() => LONG), contextWindow: { maxTokens: 500 } });
  let reads = 0;
  const counted = (message) => ({
    ...message,
    get id() {
      reads++;
      return message.id;
    },
  });
  for (const fact of facts(60)) await chat.say(fact);
  chat.restart({ prepareStep: ({ messages }) => ({ messages: messages.with(0, counted(messages[0])) }) });
  expect(await chat.say('Hello?')).toBe(LONG);
  expect(await chat.countOf('summary')).toBeGreaterThan(40);
  // Each check of a summary against the thread begins with the id of the first message.
  expect(reads).toBeLessThan(10);
});

test('a summary never stands in for messages that `prepareStep` has taken something out of', async () => {
  const model = smallModel(() => LONG);
  const chat = chatWith({ model });
  for (let n = 0; model.summaries() === 0; n++) await chat.say(`The secret is fact-${n}`);
  const hide = (message) => (message.role === 'user' ? { ...message, content: 'Hidden.' } : message);
  chat.restart({ prepareStep: ({ messages }) => ({ messages: messages.map(hide) }) });
  expect([await chat.say('Hello?'), factsIn(model.lastPrompt())]).toEqual([LONG, []]);
});

test('a text file is shortened and summarised as pasted text is', async () => {
  const model = smallModel(() => LONG);
  const chat = chatWith({ model });
  const csv = (name, text) => withFiles('Read', fileOf(name, 'text/csv', text));
  await chat.say(csv('a.csv', 'fact-0'));
  expect(await chat.say(csv('b.csv', `fact-1 ${'row '.repeat(10_000)}`))).toBe('ERR_CONTEXT_TOO_LONG');
  await chat.say('Hello?');
  expect(factsIn(model.lastPrompt())).toEqual(facts(2));
  for (let n = 0; n < 15; n++) await chat.say('More.');
  expect(factsIn(model.lastPrompt().slice(0, 1))).toEqual(facts(2));
});
