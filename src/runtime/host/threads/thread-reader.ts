import type { ThreadSummary } from '../../../storage/session-store.js';
import type { Locals } from '../../engine/definitions.js';
import { EventProjector } from '../../engine/events/event-projector.js';
import type { RunEvent } from '../../engine/events/events.js';
import type { RedactionPolicy } from '../../engine/events/redaction.js';
import { StandardChanges } from '../../engine/events/standard-changes.js';
import { acceptedAt } from '../../engine/turn-plan.js';
import type { JsonObject } from '../../shared/json.js';
import { within } from '../../shared/waiting.js';
import type { ThreadInfo } from '../../shared/wire.js';
import { isInlineFileId, readInlineFile } from '../files/inline-files.js';
import { threadNotFound } from '../host-error.js';
import { activityOf } from './activity.js';
import type { CommandRunner } from './command-runner.js';
import type { Follower } from './follower.js';
import { followInStore } from './store-following.js';
import type { StoredThread } from './stored-threads.js';
import type { ThreadSetup } from './thread-setup.js';

/** How long a reader waits for the agent's factory. */
const FACTORY_WAIT_MS = 5000;

export interface ThreadContents extends ThreadInfo {
  /** Redacted. */
  readonly events: readonly RunEvent[];
  readonly state: unknown;
  /** Present if the last run failed or was stopped. */
  readonly incomplete?: true;
}

/** Reads one thread: from this host's run if it has one, and otherwise from the store. It writes nothing and takes no lock. */
export class ThreadReader {
  readonly #setup: ThreadSetup;
  readonly #runner: () => CommandRunner | undefined;

  constructor(setup: ThreadSetup, runner: () => CommandRunner | undefined) {
    this.#setup = setup;
    this.#runner = runner;
  }

  /** Resolves once the follower has a place in the thread, or in the run `runId`. */
  async follow(follower: Follower, locals: Locals, runId?: string): Promise<void> {
    const { key, watcher } = this.#setup;
    const runs = () => this.#runner()?.runs;
    // A live run has adopted the agent's redaction policy.
    if (!runs()?.live) follower.policy = await this.#policy(locals);
    if (runs()?.addFollower(follower, runId)) return;
    await watcher.look(key, (stored, { isAttended }) => {
      if (runs()?.addFollower(follower, runId)) return;
      followInStore(follower, (listener) => watcher.watch(key, listener), { stored, isAttended }, runId);
    });
  }

  async contents(locals: Locals): Promise<ThreadContents> {
    const info = await this.info(await this.summary());
    const policy = await this.#policy(locals);
    return this.#read(({ log }) => {
      const { records, abandoned, state, lastRun } = log.thread;
      const ending = lastRun?.end?.settlement.kind;
      const projector = new EventProjector(log.redaction.with(policy), abandoned);
      const events = records.flatMap((record) => (record.type === 'state' ? [] : projector.events(record)));
      return {
        ...info,
        ...((ending === 'failed' || ending === 'cancelled') && { incomplete: true }),
        events: new StandardChanges().convert(events),
        state: projector.redaction.value(state),
      };
    });
  }

  /** Undefined if the host has no devtools feed. */
  async inspect(locals: Locals, query: JsonObject): Promise<unknown> {
    const { key, settings } = this.#setup;
    const { devtools } = settings;
    if (!devtools) return undefined;
    // A live run has adopted the policy, and a panel that watches it must not keep calling the agent's factory.
    const policy = this.#runner()?.runs.live ? {} : await this.#policy(locals);
    return this.#read(({ log }) => devtools.read(key, log, policy, query));
  }

  /** Undefined if the thread has no such file. */
  file(id: string): Promise<Uint8Array | undefined> {
    const { key, threads } = this.#setup;
    return isInlineFileId(id) ? this.#read(({ log }) => readInlineFile(log, id)) : threads.files.of(key).read(id);
  }

  /** Rejects if the thread does not exist. */
  async summary(): Promise<ThreadSummary> {
    const { key, threads } = this.#setup;
    return (await threads.use((sessions) => sessions.summary(key))) ?? Promise.reject(threadNotFound());
  }

  /** A thread that is stored as running, and whose lock is free, was interrupted. */
  async info({ bytes: _, ...summary }: ThreadSummary): Promise<ThreadInfo> {
    const { key, threads } = this.#setup;
    // Format 1 does not note the status, and one unreadable thread must not hide the others.
    const stated = summary.status ?? (await this.#read(({ log }) => activityOf(log)).catch(() => 'idle' as const));
    if (stated !== 'running' || (await threads.use((sessions) => sessions.isLocked(key)))) {
      return { ...summary, status: stated };
    }
    // The run may have ended since the summary was read.
    const { status = stated } = (await threads.use((sessions) => sessions.summary(key))) ?? {};
    return { ...summary, status: status === 'running' ? 'interrupted' : status };
  }

  /** A factory that fails or hangs leaves the rules that are stored with the thread. */
  async #policy(locals: Locals): Promise<RedactionPolicy> {
    const { fixedAgent, agentFor, settings } = this.#setup;
    if (fixedAgent) return fixedAgent.redact;
    const start = await this.#read(({ log }) => log.thread.turn?.start);
    const building = start && agentFor(acceptedAt(start), locals).catch(settings.onError);
    return (building && (await within(FACTORY_WAIT_MS, building, settings.timers)))?.redact ?? {};
  }

  async #read<T>(read: (stored: StoredThread) => T): Promise<T> {
    const runner = this.#runner();
    return runner ? read(runner.stored) : this.#setup.threads.read(this.#setup.key, read);
  }
}
