import { describe, expect, test } from 'vitest';
import { AgUiError } from '../../src/runtime/client/errors.js';
import { snapshotMaker } from '../../src/runtime/client/thread/snapshot.js';
import { initialState, statusUpdate } from '../../src/runtime/client/thread/state.js';
import { step } from '../../src/runtime/client/thread/step.js';

const NO_TOOLS = { has: () => false, isHandling: () => false };
const LOST = new AgUiError('ERR_NETWORK', 'Lost.');
const TOO_LARGE = new AgUiError('ERR_HTTP', 'Too large.', 413);
const CARD = { id: 'card', reason: 'confirmation' };

const at = (count, creation = 'first') => ({ creation, count });
const said = (id) => ({ id, role: 'user', content: id });
const act = (id, action) => ({ type: 'act', id, action });
const send = (id, dismisses = []) => act(id, { kind: 'message', message: said(id), dismisses });
const answer = (id) => act(id, { kind: 'answer', entry: { interruptId: 'card', status: 'resolved' } });
const sent = (...ids) => ({ type: 'sent', requestId: ids[0], ids });
const stored = (requestId) => ({ type: 'stored', requestId });
const appended = (...ids) => ({ type: 'update', update: { messages: ids.map(said) } });
const undelivered = (requestId, mayHaveArrived) => ({ type: 'undelivered', requestId, error: LOST, mayHaveArrived });
const [OPENED, ENDED] = [{ type: 'opened' }, { type: 'ended' }];

/** Steps a thread that a host has loaded at record 1. */
function play(...inputs) {
  const state = [OPENED, statusUpdate({ cursor: at(1) }), ENDED, ...inputs].reduce(step, initialState(false));
  const shown = snapshotMaker(NO_TOOLS, { isLong: false })(state);
  const commands = Object.fromEntries(state.pending.map(({ id, status }) => [id, status]));
  return { ...shown, state, commands, link: state.link.phase, texts: shown.messages.map(({ content }) => content) };
}

describe('a command', () => {
  test('shows at once, and once only, from the click until the host has shown its effect', () => {
    const finished = statusUpdate({ cursor: at(3), activity: 'running', finished: [{ id: 'a' }] });
    const story = [send('a'), OPENED, sent('a'), stored('a'), appended('a'), finished];
    const moments = story.map((_, index) => play(...story.slice(0, index + 1)));
    expect(moments.map(({ commands }) => commands.a)).toEqual([
      'ready',
      'ready',
      'sent',
      'stored',
      'stored',
      undefined,
    ]);
    expect(moments.map(({ texts }) => texts.join())).toEqual(story.map(() => 'a'));
  });

  test('records where the page was, and what was still ahead of it', () => {
    const { state } = play(send('a'), statusUpdate({ cursor: at(7) }), send('b'));
    expect(state.pending).toMatchObject([
      { madeAt: at(1), after: [] },
      { madeAt: at(7), after: ['a'] },
    ]);
  });

  test('is queued only once the host says so, and a withdrawal that fails brings it back', () => {
    const inQueue = [send('a'), sent('a'), statusUpdate({ cursor: at(2), activity: 'running', queued: [said('a')] })];
    expect(play(...inQueue.slice(0, 2))).toMatchObject({ queued: [], texts: ['a'] });
    expect(play(...inQueue)).toMatchObject({ queued: [said('a')], texts: [], state: { pending: [] } });
    const withdrawing = [...inQueue, act('w', { kind: 'withdraw', messageId: 'a' }), sent('w')];
    expect(play(...withdrawing).queued).toEqual([]);
    expect(play(...withdrawing, undelivered('w', false)).queued).toEqual([said('a')]);
  });

  test('that is lost holds back those behind it, and all go again in order', () => {
    const lost = [send('a'), sent('a'), send('b'), undelivered('a', true)];
    expect(play(...lost)).toMatchObject({ status: 'error', error: LOST, commands: { a: 'unknown', b: 'failed' } });
    expect(Object.entries(play(...lost, { type: 'resend' }).commands).join()).toBe('a,ready,b,ready');
  });

  test('whose reply was lost stops being an error when the host turns out to have had it', () => {
    const news = statusUpdate({ cursor: at(5), finished: [{ id: 'a' }] });
    expect(play(send('a'), sent('a'), undelivered('a', true), appended('a'), news)).toMatchObject({
      status: 'idle',
      error: undefined,
      texts: ['a'],
    });
  });

  test('that is refused fails alone, and is dropped when the person moves on', () => {
    const edit = act('s', { kind: 'state' });
    const refused = [edit, send('a'), sent('a', 's'), { type: 'refused', requestId: 'a', id: 's', error: TOO_LARGE }];
    expect(play(...refused)).toMatchObject({ error: TOO_LARGE, commands: { s: 'refused', a: 'ready' } });
    expect(play(...refused, send('b')).commands).toEqual({ a: 'ready', b: 'ready' });
  });

  test('is refused by a client that is closed', () => {
    expect(play({ type: 'close' }, send('a'))).toMatchObject({
      status: 'error',
      error: { code: 'ERR_CLIENT_CLOSED' },
    });
  });
});

describe('a card', () => {
  const ASKED = statusUpdate({ cursor: at(4), activity: 'waiting', interrupts: [CARD] });

  test('can be answered again if its answer did not arrive', () => {
    expect(play(ASKED, answer('x'), sent('x'))).toMatchObject({ status: 'running', answers: [{}] });
    expect(play(ASKED, answer('x'), sent('x'), undelivered('x', false))).toMatchObject({
      interrupts: [CARD],
      answers: [],
    });
  });

  test('is not cancelled by an unsent message once the person has answered it', () => {
    const { state } = play(ASKED, send('a', ['card']), sent('a'), undelivered('a', false), answer('x'));
    expect(state.pending).toMatchObject([{ id: 'a', dismisses: [] }, { id: 'x' }]);
  });

  test('goes off screen with the turn that an edit takes back, and returns if the edit is refused', () => {
    const editing = [appended('a'), ASKED, act('e', { kind: 'edit', message: said('b'), replaces: 'a' }), sent('e')];
    expect(play(...editing)).toMatchObject({ texts: ['b'], interrupts: [] });
    const refusal = { type: 'refused', requestId: 'e', id: 'e', error: TOO_LARGE };
    expect(play(...editing, refusal)).toMatchObject({ texts: ['a'], interrupts: [CARD] });
  });
});

describe('the link', () => {
  test.each([
    ['an older place', at(1), 'idle'],
    ['a later place', at(2), 'behind'],
    ['another thread of the same id', at(1, 'second'), 'behind'],
    ['no place', undefined, 'behind'],
  ])('after news of %s', (_, cursor, link) => {
    expect(play({ type: 'news', cursor }).link).toBe(link);
    expect(play(OPENED, { type: 'news', cursor }, ENDED).link).toBe(link);
  });

  test('needs no second look for news that its stream went on to cover', () => {
    expect(play(OPENED, { type: 'news', cursor: at(2) }, statusUpdate({ cursor: at(2) }), ENDED).link).toBe('idle');
  });

  test('does not claim that a run goes on once it has broken', () => {
    const running = [OPENED, statusUpdate({ cursor: at(2), activity: 'running' })];
    expect(play(...running, { type: 'broke', error: LOST })).toMatchObject({ status: 'error', link: 'broken' });
  });
});

test.each([
  [true, ['during']],
  [false, ['old', 'before', 'during']],
])('when a delete ends with isDeleted: %s, what was typed meanwhile is kept', (isDeleted, texts) => {
  const deleting = [appended('old'), send('before'), { type: 'deleting' }, send('during')];
  expect(play(...deleting, { type: 'delete-ended', isDeleted }).texts).toEqual(texts);
});
