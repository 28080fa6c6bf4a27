import type { Cursor } from '../../shared/wire.js';
import { AgUiError } from '../errors.js';
import { afterAcceptance, afterBreak, afterEvent, afterUpdate, withInitial } from './confirmed.js';
import { afterAction, afterRefusal, afterStatus, resent, withStatus } from './pending.js';
import {
  type Command,
  type Confirmed,
  type Input,
  isOnItsWay,
  isReply,
  isUnsent,
  type Link,
  statusUpdate,
  type ThreadState,
} from './state.js';

/** The one place where a thread's state changes. It makes no request: the backends read what to do next from it. */
export function step(state: ThreadState, input: Input): ThreadState {
  const { confirmed, pending, link } = state;
  if (link.phase === 'closed' && input.type !== 'initial') return afterClose(state, input);

  switch (input.type) {
    case 'event':
      return withConfirmed(state, afterEvent(confirmed, input.event));
    case 'update': {
      const next = afterUpdate(confirmed, input.update);
      const { status } = input.update;
      return status
        ? { link, confirmed: next, pending: afterStatus(pending, next, status) }
        : withConfirmed(state, next);
    }
    case 'initial':
      return withConfirmed(state, withInitial(confirmed, input.options));
    case 'fault':
      return { ...state, error: undefined, fault: input.error };
    case 'crashed': {
      const failed = withStatus(pending, isUnsent, { status: 'failed', error: input.error });
      return step({ ...state, pending: failed }, { type: 'broke', error: input.error });
    }

    case 'act':
      return { ...state, pending: afterAction(state, input.id, input.action) };
    case 'resend':
      return { ...state, pending: resent(pending, confirmed.cursor) };
    case 'queued':
      return { ...state, pending: withStatus(pending, ({ id }) => input.ids.includes(id), { status: 'queued' }) };
    case 'sent': {
      const sent = { status: 'sent', requestId: input.requestId, error: undefined } as const;
      return { confirmed, link, pending: withStatus(pending, ({ id }) => input.ids.includes(id), sent) };
    }
    case 'stored': {
      const isStored = inRequest(input.requestId);
      const next = withStatus(pending, isStored, { status: 'stored' });
      return { ...state, pending: next, link: pending.some(isStored) && link.phase !== 'open' ? withNews(link) : link };
    }
    case 'deferred':
      return { ...state, pending: withStatus(pending, inRequest(input.requestId), { status: 'deferred' }) };
    case 'accepted': {
      // The request has settled all that was open, so a reply that was given while it was on its way comes too late.
      const inTime = pending.filter((command) => !(isReply(command) && isUnsent(command)));
      return { ...state, confirmed: afterAcceptance(confirmed, input), pending: inTime };
    }
    case 'undelivered': {
      const { error, mayHaveArrived } = input;
      const isLost = inRequest(input.requestId);
      // The commands behind it fail with it, so that none overtakes it.
      const stalled = pending.some(isLost) ? withStatus(pending, isUnsent, { status: 'failed', error }) : pending;
      const status = mayHaveArrived ? 'unknown' : 'failed';
      return { ...state, fault: undefined, pending: withStatus(stalled, isLost, { status, error }) };
    }
    case 'refused':
      return {
        ...state,
        pending: afterRefusal(pending, pending.filter(inRequest(input.requestId)), input.id, input.error),
      };

    case 'news':
      return isNews(input.cursor, confirmed.cursor) ? { ...state, link: withNews(link, input.cursor) } : state;
    case 'opened':
      return link.phase === 'open' ? state : { ...state, link: { phase: 'open' } };
    case 'ended': {
      const left = pending.filter(({ id, status }) => status !== 'stored' || !input.covered?.includes(id));
      const news = link.phase === 'open' && link.news;
      const isBehind =
        left.some(({ status }) => status === 'stored') ||
        news === 'unknown' ||
        (news && isNews(news, confirmed.cursor));
      return {
        ...state,
        confirmed: afterBreak(confirmed),
        pending: left,
        link: { phase: isBehind ? 'behind' : 'idle' },
      };
    }
    case 'lost-place':
      return { ...state, confirmed: { ...confirmed, cursor: undefined }, link: { phase: 'behind' } };
    case 'broke':
      return { pending, confirmed: afterBreak(confirmed), link: { phase: 'broken' }, error: input.error };

    case 'deleting':
      return { ...state, link: { phase: 'deleting', obsolete: pending.map(({ id }) => id) } };
    case 'delete-ended': {
      if (!input.isDeleted || link.phase !== 'deleting') return { ...state, link: { phase: 'behind' } };
      // What was typed during the delete begins a new thread.
      const kept = pending
        .filter(({ id }) => !link.obsolete.includes(id))
        .map((each) => ({ ...each, madeAt: undefined }));
      const emptied = afterUpdate({ ...confirmed, failure: undefined }, { keep: null });
      return step({ confirmed: emptied, pending: kept, link: { phase: 'idle' } }, statusUpdate());
    }
    case 'close':
      return { ...state, confirmed: afterBreak(confirmed), link: { phase: 'closed' } };
  }
}

function withConfirmed(state: ThreadState, confirmed: Confirmed): ThreadState {
  return confirmed === state.confirmed ? state : { ...state, confirmed };
}

function inRequest(requestId: string): (command: Command) => boolean {
  return (command) => command.requestId === requestId && isOnItsWay(command);
}

/** Without a cursor, there is no telling whether the page has it all. */
function isNews(cursor: Cursor | undefined, own: Cursor | undefined): boolean {
  return !cursor || cursor.creation !== own?.creation || cursor.count > own.count;
}

function withNews(link: Link, cursor?: Cursor): Link {
  if (link.phase === 'open') return { ...link, news: link.news === 'unknown' ? link.news : (cursor ?? 'unknown') };
  return link.phase === 'deleting' ? link : { phase: 'behind' };
}

function afterClose(state: ThreadState, input: Input): ThreadState {
  if (input.type !== 'act') return state;
  const error = new AgUiError(
    'ERR_CLIENT_CLOSED',
    'This client has been closed. Make a new one with createAgUiClient.',
  );
  const pending = afterAction(state, input.id, input.action);
  return { ...state, pending: withStatus(pending, isUnsent, { status: 'failed', error }) };
}
