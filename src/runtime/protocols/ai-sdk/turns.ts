import type { RunEvent, UserMessage } from '../../engine/events/events.js';
import { RunFailure } from '../../engine/failures.js';
import type { ThreadAccess } from '../../host/http/adapter.js';
import type { ThreadStatus } from '../../host/threads/subscriber.js';
import { deferred } from '../../shared/waiting.js';
import { pageIdOf } from './ids.js';

export interface Turn {
  readonly messages: UserMessage[];
  /** Undefined while its messages wait for the turn before it. */
  events?: RunEvent[];
}

export interface ThreadView {
  readonly turns: readonly Turn[];
  readonly state: unknown;
  readonly status: ThreadStatus;
}

export function turnsOf(transcript: readonly RunEvent[]): Turn[] {
  const turns: Turn[] = [];
  let events: RunEvent[] = [];
  for (const event of transcript) {
    const last = turns.at(-1);
    if (event.type === 'message') {
      if (last && !last.events) last.messages.push(event);
      else turns.push({ messages: [event] });
    } else if (event.type === 'turn' && last) last.events = events = [];
    else events.push(event);
  }
  return turns;
}

/** The thread as it stands now. An unknown id is an empty thread. */
export async function viewOf(thread: ThreadAccess): Promise<ThreadView> {
  const left = new AbortController();
  const view = deferred<ThreadView>();
  let opened = { turns: [] as Turn[], state: undefined as unknown };
  const following = thread.follow({
    from: 'start',
    subscriber: {
      signal: left.signal,
      open({ earlier, state }) {
        opened = { turns: turnsOf(earlier), state };
      },
      // All that comes before the first status is the hand-over of calls, which the status names too.
      event() {},
      status: (status) => view.resolve({ ...opened, status }),
      settle: ({ failure = 'ERR_RUN_FAILED' }) => view.reject(new RunFailure(failure)),
      close() {},
    },
  });
  following.catch(view.reject);
  return view.promise.finally(() => left.abort());
}

export function messagesByPageId({ turns }: ThreadView): Map<string, UserMessage> {
  return new Map(turns.flatMap(({ messages }) => messages.map((message) => [pageIdOf(message.id), message] as const)));
}

export const lastMessageOf = ({ turns }: ThreadView): UserMessage | undefined => turns.at(-1)?.messages.at(-1);
