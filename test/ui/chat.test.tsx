// @vitest-environment jsdom
import { act, fireEvent, screen, waitFor, within } from '@testing-library/react';
import { defineAgent, defineAgentTool, scriptedModel } from 'agui-local';
import { AgUiProvider } from 'agui-local/react';
import { AssistantMessage, Chat, ChatRoot, Composer, defaultLabels, ThreadList, Transcript } from 'agui-local/ui';
import { renderToString } from 'react-dom/server';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { dictated, showcase } from '../browser/ui/showcase.js';
import { codeAgent } from '../support/agents.js';
import { finished, hostedClient, plainServer, text } from '../support/client.js';
import { collectGarbage } from '../support/garbage.js';
import { finish, gate, mockModel, says } from '../support/models.js';
import { button, buttons, composer, log, press, say, showChat, transcript, type, unfold } from './render.js';

const shop = () => hostedClient({ agent: showcase().agent });
const rested = () => button('Regenerate');
const attach = (...files) => fireEvent.change(document.querySelector('[type=file]'), { target: { files } });

test('a suggestion is sent, and goes', async () => {
  showChat(shop().client, { suggestions: ['Hello'] });
  await press('Hello');
  await log().findByText('You said: Hello');
  expect([buttons('Hello'), screen.queryByText('How can I help?')]).toEqual([[], null]);
});

test('reasoning, sources, files, activities and structured answers show from any server', async () => {
  const custom = (name, value) => ({ type: 'CUSTOM', name: `agui-local.${name}`, value: { messageId: 'a', ...value } });
  const { client } = plainServer(() => [
    { type: 'REASONING_MESSAGE_START', messageId: 'r', role: 'reasoning' },
    { type: 'REASONING_MESSAGE_CONTENT', messageId: 'r', delta: 'Let me see.' },
    { type: 'REASONING_MESSAGE_END', messageId: 'r' },
    { type: 'ACTIVITY_SNAPSHOT', messageId: 'p', activityType: 'plan', content: { step: 2 } },
    { type: 'ACTIVITY_SNAPSHOT', messageId: 's', activityType: 'web_search', content: { query: 'lamps' } },
    ...text('{"dueDate":"Monday"}', 'a'),
    custom('source', { source: { url: 'https://example.com/a', title: 'A page' } }),
    custom('file', { file: { type: 'image', source: { type: 'url', value: 'https://other.test/a.png' } } }),
    custom('file', { file: { type: 'video', source: { type: 'url', value: 'https://other.test/a.mp4' } } }),
    finished(),
  ]);
  showChat(client, { activities: { plan: ({ content }) => <p>Step {content.step}</p> } });
  say('Go');
  await rested();
  unfold(log().getByText('Reasoning'));
  for (const shown of [
    'Let me see.',
    'Step 2',
    'Web search',
    'lamps',
    'Due date',
    'Monday',
    'Load image from other.test',
  ])
    log().getByText(shown);
  expect(log().getByText('A page').closest('a').href).toBe('https://example.com/a');
  expect(transcript().querySelector('[src]')).toBeNull();
});

test('a notice stays in its turn, also after a reload', async () => {
  const { client, open } = shop();
  await client.thread('t-1').send('tools');
  await client.thread('t-1').send('Next');
  showChat(open());
  await rested();
  expect(transcript().textContent).toMatch(
    /Failed.*does not know this parcel.*That is all I found\.Stock figures are from yesterday\.You: Next/,
  );
});

test('sub-agents show their work and how they stand, and a stop is no failure', async () => {
  showChat(shop().client);
  say('team');
  await log().findByText('Asking the depot.');
  await waitFor(() => expect(log().getByLabelText('Warehouse').textContent).toMatch(/Done.*It left on Monday/));
  within(log().getByLabelText('Carrier')).getByText('Running');
  await press('Stop');
  await rested();
  say('Next');
  await log().findByText('You said: Next');
  expect(log().getByLabelText('Carrier').textContent).toMatch(/^CarrierStopped/);
});

test.each([
  ['Regenerate', /^CarrierStoppedAssistant: Asking the depot.$/],
  // The next turn may begin before the page has been told of the ending.
  ['a queued message', /^Carrier(Stopped)?Assistant: Asking the depot.$/],
])('a stopped sub-agent is neither failed nor running after %s', async (next, expected) => {
  const carrier = codeAgent('carrier', async (run) => {
    await run.text('Asking the depot.');
    await new Promise((resolve) => run.signal.addEventListener('abort', resolve));
  });
  const ask = defineAgentTool({ name: 'ask', description: 'Asks.', input: z.object({}), agent: carrier });
  const model = scriptedModel({
    rules: [{ when: 'track', steps: [{ call: { tool: ask } }, 'Over.'] }],
    fallback: 'Over.',
  });
  const { client } = hostedClient({ agent: defineAgent({ name: 'main', model, tools: [ask] }) });
  showChat(client);
  say('track');
  await log().findByText('Asking the depot.');
  if (next === 'a queued message') {
    say('Next');
    await log().findByText('Queued');
  }
  await press('Stop');
  if (next === 'Regenerate') await press('Regenerate');
  await log().findByText('Over.');
  await rested();
  expect(log().getByLabelText('Carrier').textContent).toMatch(expected);
});

test('a sub-agent that failed before a stop stays a failure', async () => {
  const { client } = plainServer(() => [
    { type: 'SUBAGENT_STARTED', subagentRunId: 's', name: 'carrier' },
    { type: 'SUBAGENT_ERROR', subagentRunId: 's', message: 'The depot is closed.' },
    finished({ type: 'cancelled' }),
  ]);
  showChat(client);
  say('track');
  await rested();
  expect(log().getByLabelText('Carrier').textContent).toBe('CarrierFailedThe depot is closed.');
});

test('an error offers Retry, which goes on', async () => {
  const { client } = plainServer((_, nth) =>
    nth === 1 ? [{ type: 'RUN_ERROR', message: 'It broke.' }] : [...text('Mended.'), finished()],
  );
  showChat(client);
  say('Go');
  expect((await screen.findByRole('alert')).textContent).toBe('It broke.');
  await press('Retry');
  await log().findByText('Mended.');
  expect([screen.queryByRole('alert'), log().getAllByText('Go').length]).toEqual([null, 1]);
});

test('a long silence says "still waiting"', async () => {
  const silences = new Set();
  const after = (ms, run) => {
    if (ms > 10_000 && ms <= 20_000) return silences.add(run) && (() => silences.delete(run));
    const timer = setTimeout(run, ms);
    return () => clearTimeout(timer);
  };
  showChat(plainServer(() => gate().opened, { timers: { after } }).client);
  say('Go');
  await log().findByText('Working…');
  await waitFor(() => {
    act(() => [...silences].map((run) => run()) && undefined);
    log().getByText('Still waiting for an answer…');
  });
});

test('messages queue during a run and can be withdrawn, and a token renders only its own message', async () => {
  const { agent, write, end } = dictated();
  const rendered = [];
  const Counted = (props) => rendered.push(props.message.content) && <AssistantMessage {...props} />;
  showChat(hostedClient({ agent }).client, { components: { AssistantMessage: Counted } });
  say('One');
  await rested();
  say('dictate');
  write('A');
  await log().findByText('A');
  rendered.length = 0;
  write('B');
  await log().findByText('AB');
  expect(new Set(rendered)).toEqual(new Set(['AB']));
  expect(screen.getByRole('status').textContent).toBe('Working…');

  say('Two');
  say('Three');
  await waitFor(() => expect(log().getAllByText('Queued')).toHaveLength(2));
  await press('Withdraw');
  await waitFor(() => expect(log().getAllByText('Queued')).toHaveLength(1));
  end();
  await screen.findByText('Assistant: You said: Three');
  expect(transcript().textContent).not.toContain('Two');
});

test('arguments that stream render no earlier turn', async () => {
  const { readable, writable } = new TransformStream();
  const events = writable.getWriter();
  const initialMessages = [
    { id: 'u', role: 'user', content: 'Earlier' },
    { id: 'a', role: 'assistant', content: 'Answer' },
  ];
  // A finished turn reads this each time that it renders.
  const readCopy = vi.fn(() => true);
  const actions = Object.defineProperty({}, 'copy', { get: readCopy });
  const tools = { write: ({ call }) => <p>Wrote {call.args.text}</p> };
  showChat(plainServer(() => readable).client, { initialMessages, actions, tools });
  await rested();
  say('Write');
  events.write({ type: 'TOOL_CALL_START', toolCallId: 'c', toolCallName: 'write' });
  events.write({ type: 'TOOL_CALL_ARGS', toolCallId: 'c', delta: '{"text":"A' });
  await log().findByText('Wrote A');
  expect(readCopy).toHaveBeenCalled();
  readCopy.mockClear();
  events.write({ type: 'TOOL_CALL_ARGS', toolCallId: 'c', delta: 'B' });
  await log().findByText('Wrote AB');
  expect(readCopy).not.toHaveBeenCalled();
});

test('regenerating replaces one answer, and copying gives its Markdown', async () => {
  let count = 0;
  const model = mockModel(() => [...says(`**Answer** ${++count}`), finish()]);
  const writeText = vi.fn().mockResolvedValueOnce(undefined).mockRejectedValue(new Error('Refused'));
  vi.stubGlobal('navigator', { clipboard: { writeText } });
  onTestFinished(() => vi.unstubAllGlobals());
  showChat(hostedClient({ agent: defineAgent({ name: 'main', model }) }).client);
  say('A');
  await rested();
  say('B');
  await screen.findByText('Assistant: Answer 2');
  await press('Regenerate');
  await screen.findByText('Assistant: Answer 3');
  expect(transcript().textContent).toBe('You: AAssistant: Answer 1You: BAssistant: Answer 3');
  fireEvent.click(buttons('Copy').at(-1));
  await press('Copied');
  await button('Could not copy');
  expect(writeText).toHaveBeenCalledWith('**Answer** 3');
});

test('an edit warns only if it would replace a turn in which tools ran', async () => {
  const { client } = shop();
  for (const message of ['First', 'tools', 'Last']) await client.thread('t-1').send(message);
  showChat(client);
  fireEvent.click(buttons('Edit')[2]);
  expect(screen.queryByRole('alert')).toBeNull();
  fireEvent.keyDown(screen.getByLabelText('Edit message'), { key: 'Escape' });
  expect(document.activeElement).toBe(buttons('Edit')[2]);
  await press('Edit');
  expect(screen.getByRole('alert').textContent).toBe(
    'Editing does not undo what has already run: Look up order, Track parcel.',
  );
  type(screen.getByLabelText('Edit message'), 'Other');
  await press('Save and send');
  await log().findByText('You said: Other');
  expect(transcript().textContent).toBe('You: OtherAssistant: You said: Other');
});

test('each action can be turned off', async () => {
  showChat(shop().client, { actions: { copy: false, edit: false, regenerate: false, attach: false } });
  say('```\ncode\n```');
  await screen.findByText(/^Assistant: You said/);
  expect([...document.querySelectorAll('button')].map(({ title, textContent }) => title || textContent)).toEqual([
    'Skip to the message box',
    'Send',
  ]);
});

test('each thread has its own transcript and draft, and the text outlasts a reload', async () => {
  const { client, open } = shop();
  const view = showChat(client);
  say('Hello');
  await rested();
  type(composer(), 'Half a thought');
  attach(new File(['a'], 'a.txt'));
  view.show('t-2');
  expect([composer().value, transcript().textContent.includes('Hello'), screen.queryByText('a.txt')]).toEqual([
    '',
    false,
    null,
  ]);
  view.show('t-1');
  screen.getByText('a.txt');
  view.unmount();
  showChat(open());
  await log().findByText('You said: Hello');
  expect(composer().value).toBe('Half a thought');
  say('Sent');
  expect(sessionStorage.length).toBe(0);
});

test('a draft and its files wait while many other threads are opened', async () => {
  const view = showChat(shop().client);
  await screen.findByText('How can I help?');
  type(composer(), 'Half a thought');
  attach(new File(['a'], 'a.txt'));
  for (let other = 2; other < 22; other++) {
    view.show(`t-${other}`);
    await screen.findByText('How can I help?');
  }
  await collectGarbage();
  view.show('t-1');
  expect(composer().value).toBe('Half a thought');
  screen.getByText('a.txt');
});

const refusing = () => {
  throw new DOMException('Denied', 'SecurityError');
};

test.each([
  ['none', null],
  ['refused', { getItem: refusing, setItem: refusing, removeItem: refusing }],
  ['spoilt', { getItem: () => '{"draft":1}', setItem() {}, removeItem() {} }],
])('a draft works when storage is %s', (_, storage) => {
  showChat(shop().client, { storage });
  type(composer(), 'Kept in the page');
  expect([composer().value, sessionStorage.length]).toEqual(['Kept in the page', 0]);
});

test.each(['at rest', 'during a run'])(
  'a message whose file is too large goes back to the composer, %s',
  async (when) => {
    const { agent, write, end } = dictated();
    showChat(hostedClient({ agent }, { maxFileBytes: 3 }).client);
    if (when === 'during a run') {
      say('dictate');
      write('A');
      await log().findByText('A');
    }
    attach(new File(['too large'], 'big.txt'));
    say('Read this');
    await waitFor(() => expect(composer().value).toBe('Read this'));
    expect((await screen.findByRole('alert')).textContent).toContain('big.txt');
    await press('Remove big.txt');
    end();
  },
);

test('a message whose file is too large goes back to the composer, though the message before has failed', async () => {
  showChat(plainServer(() => new Response('', { status: 503 }), { maxFileBytes: 3 }).client);
  say('Hello');
  await button('Retry');
  attach(new File(['too large'], 'big.txt'));
  say('Read this');
  await waitFor(() => expect(composer().value).toBe('Read this'));
  expect(screen.getByRole('alert').textContent).toContain('big.txt');
});

test('a message whose file is too large goes back to the composer, though the user has left the thread', async () => {
  const { client } = hostedClient({ agent: showcase().agent }, { maxFileBytes: 3 });
  const view = showChat(client);
  attach(new File(['too large'], 'big.txt'));
  say('Read this');
  view.show('t-2');
  await waitFor(() => expect(client.thread('t-1').getSnapshot().error?.code).toBe('ERR_ATTACHMENT_TOO_LARGE'));
  expect(composer().value).toBe('');
  view.show('t-1');
  expect(composer().value).toBe('Read this');

  await press('Remove big.txt');
  attach(new File(['ok'], 'small.txt'));
  say('Read this');
  await log().findByText(/^You said: Read this/);
  expect(composer().value).toBe('');
});

test('the text of a refused edit goes to the composer, and that of an accepted one does not', async () => {
  showChat(hostedClient({ agent: showcase().agent, maxBodyBytes: 2000 }).client);
  say('One');
  async function editTo(text) {
    await rested();
    await press('Edit');
    type(screen.getByLabelText('Edit message'), text);
    await press('Save and send');
  }
  await editTo('Two');
  await log().findByText('You said: Two');
  const tooLong = 'x'.repeat(3000);
  await editTo(tooLong);
  await waitFor(() => expect(composer().value).toBe(tooLong));
  log().getByText('You said: Two');
});

test('every string can be replaced, tooltips included', async () => {
  const labels = Object.fromEntries(
    Object.entries(defaultLabels).map(([name, label]) => [name, typeof label === 'string' ? '§' : () => '§']),
  );
  const { client } = shop();
  for (const message of ['answer', 'tools', 'fail', 'refunds']) await client.thread('t-1').send(message);
  showChat(client, {}, [
    <ThreadList key="list" labels={labels} onOpen={() => {}} />,
    <Chat key="chat" labels={labels} />,
  ]);
  await waitFor(() => expect(document.querySelector('.agui-thread')).not.toBeNull());
  for (const summary of document.querySelectorAll('summary')) unfold(summary);
  const shown = new Set();
  for (const element of document.body.querySelectorAll('*')) {
    for (const name of ['aria-label', 'title', 'placeholder', 'alt']) shown.add(element.getAttribute(name));
    for (const node of element.childNodes) shown.add(node.nodeValue?.replace(/:\s*$/, ''));
  }
  expect(Object.values(defaultLabels).filter((label) => label && shown.has(label))).toEqual([]);
  expect(
    [...shown].filter((each) => /Approve|Rename|Delete|Load image|yesterday|Refund order|Order id/.test(each)),
  ).toEqual([]);
});

test('the parts make a chat of another shape', async () => {
  const agent = codeAgent('main', (run) => run.text('Hello.'));
  showChat(
    hostedClient({ agent }).client,
    {},
    <ChatRoot>
      <Composer />
      <h1>Between</h1>
      <Transcript />
    </ChatRoot>,
  );
  say('Hi');
  await log().findByText('Hello.');
});

test('it renders on a server, without the draft of a browser', () => {
  const { client } = shop();
  sessionStorage.setItem(
    `agui-local:chat:${client.options.url} t-1`,
    JSON.stringify({ draft: 'Private', exchanges: [], messageId: 'a' }),
  );
  const initialMessages = [{ id: 'a', role: 'assistant', content: '**Welcome** ![a](https://other.test/a.png)' }];
  const html = renderToString(
    <AgUiProvider client={client} threadId="t-1">
      <ThreadList onOpen={() => {}} />
      <Chat initialMessages={initialMessages} />
    </AgUiProvider>,
  );
  expect(html).toContain('<strong>Welcome</strong>');
  expect(html).not.toMatch(/Private|<img/);
});

test("a draft stays with its own agent, though another's thread has the same id", async () => {
  const [first, second] = [shop(), shop()];
  const view = showChat(first.client);
  say('Hello');
  await rested();
  type(composer(), 'For the first');
  view.unmount();
  const other = showChat(second.client);
  expect(composer().value).toBe('');
  other.unmount();
  showChat(first.open());
  await waitFor(() => expect(composer().value).toBe('For the first'));
});
