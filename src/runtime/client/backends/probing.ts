import { within } from '../../shared/waiting.js';
import type { ClaimVerdict } from '../../shared/wire.js';
import { type AgUiError, discard, errorOf } from '../errors.js';
import { withRetries } from '../retry.js';
import { type Command, isUnsent } from '../thread/state.js';
import type { Backend, BackendThread } from './backend.js';
import { HostedBackend } from './hosted.js';
import { PlainBackend } from './plain.js';

/** How long a send waits for an endpoint to say whether it keeps threads. */
const PROBE_WAIT_MS = 3000;

/**
 * Picks one of the two backends by asking the endpoint. Until it has said, the page acts as for a plain server, and
 * asks again before each request.
 */
export class ProbingBackend implements Backend {
  readonly #thread: BackendThread;
  readonly #hosted: HostedBackend;
  readonly #plain: PlainBackend;
  /** `waiting` holds commands back. An `overdue` probe no longer does, and no other is sent beside it. */
  #probe: 'due' | 'waiting' | 'overdue' | 'answered' = 'due';
  /** The commands that were unsent when the endpoint was last asked. */
  #askedFor: readonly string[] = [];
  #hasFollowed = false;

  constructor(thread: BackendThread) {
    this.#thread = thread;
    this.#hosted = new HostedBackend(thread);
    this.#plain = new PlainBackend(thread);
  }

  advance(): void {
    const { endpoint, state, dispatch } = this.#thread;
    if (this.#probe === 'waiting' || state.link.phase === 'closed') return;
    if (this.#plain.isRunning || endpoint.history === 'page') this.#plain.advance();
    else if (endpoint.history === 'host') {
      // The answer has come late, or to another thread's probe, so this thread has yet to be loaded.
      const mustLoad = !this.#hasFollowed && state.confirmed.activity !== 'loading';
      this.#hasFollowed = true;
      if (mustLoad) dispatch({ type: 'lost-place' });
      else this.#hosted.advance();
    } else if (this.#mustAsk()) void this.#ask();
    else this.#plain.advance();
  }

  #mustAsk(): boolean {
    const { endpoint, state } = this.#thread;
    const isNew = (command: Command) =>
      isUnsent(command) && command.kind !== 'stop' && !this.#askedFor.includes(command.id);
    if (this.#probe === 'overdue') return false;
    return (
      state.link.phase === 'behind' || state.pending.some(isNew) || (this.#probe === 'due' && endpoint.hasServedRun)
    );
  }

  /** Handlers wait for this, since a host must be known before one of them runs unclaimed. */
  get isAsking(): boolean {
    return this.#probe === 'waiting';
  }

  claim(callId: string, idempotent: boolean | undefined): Promise<ClaimVerdict> {
    return this.#thread.endpoint.history === 'host'
      ? this.#hosted.claim(callId, idempotent)
      : this.#plain.claim(callId);
  }

  disconnect(): void {
    this.#plain.disconnect();
    this.#hosted.disconnect();
  }

  async #ask(): Promise<void> {
    const thread = this.#thread;
    const { endpoint, threadId } = thread;
    const { hasServedRun, timers } = endpoint;
    const probe = () => endpoint.probe({ op: 'follow', threadId });
    this.#probe = 'waiting';
    thread.dispatch({ type: 'opened' });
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
    this.#probe = reply ? settled : 'overdue';
    this.#askedFor = thread.state.pending.map(({ id }) => id);
    if (reply?.response) {
      this.#hasFollowed = true;
      if (thread.state.link.phase === 'open') return this.#hosted.connect(undefined, reply.response);
    }
    // Some servers refuse the probe in a way that CORS hides, so only a run can tell that nothing is there.
    const error = reply?.error;
    thread.dispatch(error && error.code !== 'ERR_NETWORK' ? { type: 'broke', error } : { type: 'ended' });

    // A server that has served a run and still hides its refusal is not worth more attempts.
    const again = async () => (hasServedRun || thread.state.link.phase === 'closed' ? undefined : probe());
    const late = await withRetries(timers, again, asking).catch(() => undefined);
    if (this.#probe === 'overdue') this.#probe = settled;
    discard(late);
    if (late) thread.dispatch();
  }
}
