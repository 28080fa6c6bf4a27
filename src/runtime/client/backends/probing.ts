import { within } from '../../shared/waiting.js';
import type { ClaimVerdict } from '../../shared/wire.js';
import { type AgUiError, discard, errorOf } from '../errors.js';
import { withRetries } from '../retry.js';
import { type Command, isUnsent } from '../thread/state.js';
import type { Backend, BackendThread } from './backend.js';
import { hostedBackend } from './hosted.js';
import { plainBackend } from './plain.js';

/** How long a send waits for an endpoint to say whether it keeps threads. */
const PROBE_WAIT_MS = 3000;

/**
 * Picks one of the two backends by asking the endpoint. Until it has said, the page acts as for a plain server, and
 * asks again before each request.
 */
export function probingBackend(thread: BackendThread): Backend {
  const { threadId, endpoint, dispatch } = thread;
  const hosted = hostedBackend(thread);
  const plain = plainBackend(thread);
  /** `waiting` holds commands back. An `overdue` probe no longer does, and no other is sent beside it. */
  let phase: 'due' | 'waiting' | 'overdue' | 'answered' = 'due';
  /** The commands that were unsent when the endpoint was last asked. */
  let askedFor: readonly string[] = [];
  let hasFollowed = false;

  function advance(): void {
    const { state } = thread;
    if (phase === 'waiting' || state.link.phase === 'closed') return;
    if (plain.isRunning() || endpoint.history === 'page') plain.advance();
    else if (endpoint.history === 'host') {
      // The answer has come late, or to another thread's probe, so this thread has yet to be loaded.
      const mustLoad = !hasFollowed && state.confirmed.activity !== 'loading';
      hasFollowed = true;
      if (mustLoad) dispatch({ type: 'lost-place' });
      else hosted.advance();
    } else if (mustAsk()) void ask();
    else plain.advance();
  }

  function mustAsk(): boolean {
    const { state } = thread;
    const isNew = (command: Command) => isUnsent(command) && command.kind !== 'stop' && !askedFor.includes(command.id);
    if (phase === 'overdue') return false;
    return state.link.phase === 'behind' || state.pending.some(isNew) || (phase === 'due' && endpoint.hasServedRun);
  }

  function claim(callId: string, idempotent: boolean | undefined): Promise<ClaimVerdict> {
    return endpoint.history === 'host' ? hosted.claim(callId, idempotent) : plain.claim(callId);
  }

  function disconnect(): void {
    plain.disconnect();
    hosted.disconnect();
  }

  async function ask(): Promise<void> {
    const { hasServedRun, timers } = endpoint;
    const probe = () => endpoint.probe({ op: 'follow', threadId });
    phase = 'waiting';
    dispatch({ type: 'opened' });
    const asking = probe();
    // The time that a worker takes to start says nothing of what it is.
    await Promise.race([endpoint.options.fetch?.ready, asking]).catch(() => {});
    const reply = await within<{ response?: Response | undefined; error?: AgUiError }>(
      PROBE_WAIT_MS,
      asking.then(
        (response) => ({ response }),
        (thrown) => ({ error: errorOf(thrown) }),
      ),
      timers,
    );

    const settled = hasServedRun ? 'answered' : 'due';
    phase = reply ? settled : 'overdue';
    askedFor = thread.state.pending.map(({ id }) => id);
    if (reply?.response) {
      hasFollowed = true;
      if (thread.state.link.phase === 'open') return hosted.connect(undefined, reply.response);
    }
    // Some servers refuse the probe in a way that CORS hides, so only a run can tell that nothing is there.
    const error = reply?.error;
    dispatch(error && error.code !== 'ERR_NETWORK' ? { type: 'broke', error } : { type: 'ended' });

    // A server that has served a run and still hides its refusal is not worth more attempts.
    const again = async () => (hasServedRun || thread.state.link.phase === 'closed' ? undefined : probe());
    const late = await withRetries(timers, again, asking).catch(() => undefined);
    if (phase === 'overdue') phase = settled;
    discard(late);
    if (late) dispatch();
  }

  return { advance, claim, disconnect, isAsking: () => phase === 'waiting' };
}
