import { type Deferred, deferred, type Timers } from '../../shared/waiting.js';
import { RunFailure } from '../failures.js';
import { canonicalJson } from '../json.js';
import type { StepKey, TurnRecord } from '../log/records.js';
import type { Thread } from '../log/thread.js';
import { required, type Scope, type Turn } from '../log/turn.js';

/** How long a replay may stand still: less if it is already asking for something that the journal lacks. */
const STALL_MS = 3000;
const MISMATCH_MS = 500;

/** A step of the agent function that the turn has recorded. */
export interface Entry {
  /** The latest record in the step's place, and its position. A question can be replaced, and a text told anew. */
  record: TurnRecord & Partial<StepKey>;
  writtenAt: number;
  /** The step's place in the order. */
  readonly at: number;
  /** Present if the step finished. It resolves when the step's turn comes. */
  finished?: Deferred<void>;
  finishedAt?: number;
  /** Where the sub-agents that a replay skips had taken the cursor when the step began. */
  readonly sees?: number;
}

/** A step's beginning, which the replay must ask for, or its finish, which the journal hands over. */
type ReplayItem =
  | { readonly begins: Entry }
  | { readonly at: number; readonly finished: Deferred<void>; readonly stored?: Promise<void>; sees?: number };

export interface JournalListener {
  /** What the next result must wait for. It `isAlone` if it is new, and no other step has overlapped its own. */
  beforeDelivery(isAlone: boolean): Promise<void> | undefined;
  /** A result has been handed to the agent function, or a suspended replay has got as far as it can. */
  onDelivery(): void;
  onFailure(error: unknown): void;
}

/** What makes two steps of one scope alike. A model step is never matched on its prompt. */
export function signatureOf(type: TurnRecord['type'], name = '', input?: unknown): string {
  return `${type}:${name}:${input === undefined ? '' : canonicalJson(input)}`;
}

/**
 * Hands a turn's results to the agent function in the order they finished: first the recorded ones, as the function
 * asks for them again, and then the live ones. Nothing live starts until it has asked for every recorded step.
 */
export class Journal {
  /** The position up to which the agent function has seen the thread's records. */
  cursor: number;
  readonly #entries = new Map<string, Entry>();
  readonly #items: ReplayItem[] = [];
  readonly #unrequested = new Set<Entry>();
  readonly #questions = new Set<Entry>();
  /** Questions that followed one which has changed. The function may ask them again, and need not. */
  readonly #outdated = new Set<Entry>();
  /** Why the replay may stand still for now, each with the result that it holds back. */
  readonly #suspensions = new Set<{ readonly holds: Deferred<void> | undefined }>();
  /** The records that have `regenerates`, each with the position of the last result or change of the function's before it. */
  readonly #restarts: { readonly at: number; readonly after: number }[] = [];
  readonly #listener: JournalListener;
  #whenLive: (() => void)[] | undefined = [];
  #next = 0;
  #lastSkippedAt = 0;
  /** How many of the requests so far are for recorded steps that have live work left to do. */
  #resuming = 0;
  #pumping = false;
  #closed = false;
  /** How many steps have been asked for and not handed over, and the most there have been since there were none. */
  #outstanding = 0;
  #mostOutstanding = 0;
  readonly #timers: Timers;
  readonly #recordedLength: number;
  #cancelStall: (() => void) | undefined;

  constructor(thread: Thread, turn: Turn, timers: Timers, listener: JournalListener) {
    this.#timers = timers;
    this.#recordedLength = thread.records.length;
    this.cursor = turn.start.at;
    this.#listener = listener;
    this.#index(thread, turn);
    this.#goLiveIfConsumed();
    void this.#pump();
  }

  get isIdle(): boolean {
    return this.#next === this.#items.length || (this.#suspensions.size > 0 && !this.#pumping);
  }

  /** As `cursor`, for the state. A function that has caught up with a restart reads what the person did before it. */
  get stateCursor(): number {
    const [next] = this.#unrequested;
    const restart = this.#restarts.findLast(({ at, after }) => after <= this.cursor && !(next && next.at < at));
    return Math.max(this.cursor, restart?.at ?? 0);
  }

  /** The `lead` of a record that is written at this position. */
  leadAt(at: number): number | undefined {
    const item = this.#items[this.#next];
    return item && at - positionOf(item);
  }

  /** The recorded step that matches a request, if there is one. */
  find(signature: string, { scope, nth }: StepKey): Entry | undefined {
    return this.#entries.get(keyOf(signature, scope, nth));
  }

  /** As `find`, for a step whose result the agent awaits. */
  request(signature: string, stepKey: StepKey): Entry | undefined {
    const entry = this.find(signature, stepKey);
    this.take(entry);
    return entry;
  }

  /** Notes that the function has asked for a step: a recorded one, or without `entry` a new one. */
  take(entry: Entry | undefined): void {
    this.#mostOutstanding = Math.max(this.#mostOutstanding, ++this.#outstanding);
    if (entry) this.#markRequested(entry);
    void this.#pump();
  }

  #markRequested(entry: Entry): void {
    if (!entry.finished && entry.record.type !== 'agent-start') this.#resuming++;
    this.#questions.delete(entry);
    for (const question of this.#outdated) {
      if (precedes(question, entry)) this.#questions.delete(question);
    }
    if (this.#unrequested.delete(entry)) this.#goLiveIfConsumed();
  }

  /** The recorded questions that a scope's function has yet to ask, in order. */
  unaskedQuestions(scope: string | undefined): Entry[] {
    return [...this.#questions].filter(({ record }) => record.scope === scope);
  }

  /** Whether the function has asked for all the steps that led up to this one. */
  isDue(entry: Entry): boolean {
    return ![...this.#unrequested].some((other) => precedes(other, entry));
  }

  /** Until the returned function is called, standing still is no divergence, and `entry` does not get its result. */
  suspend(entry?: Entry): () => void {
    const suspension = { holds: entry?.finished };
    this.#suspensions.add(suspension);
    this.#cancelStall?.();
    return () => {
      if (this.#suspensions.delete(suspension)) void this.#pump();
    };
  }

  /** Runs `start` once the journal is consumed: at once, if it is. */
  whenLive(start: () => void): void {
    if (this.#whenLive) {
      this.#whenLive.push(start);
      void this.#pump();
    } else start();
  }

  /** Queues a live result behind those that finished before it. */
  finish(at: number, stored?: Promise<void>): Promise<void> {
    const finished = deferred();
    this.#items.push({ at, finished, stored });
    void this.#pump();
    return finished.promise;
  }

  advanceTo(at: number): void {
    this.cursor = Math.max(this.cursor, at);
  }

  close(): void {
    this.#closed = true;
    this.#cancelStall?.();
  }

  async #pump(): Promise<void> {
    if (this.#pumping) return;
    this.#pumping = true;
    this.#cancelStall?.();
    for (let item = this.#items[this.#next]; item && !this.#closed; item = this.#items[this.#next]) {
      if (!('begins' in item)) {
        await this.#listener.beforeDelivery(this.#mostOutstanding === 1 && item.at >= this.#recordedLength);
        if (this.#isHeld(item.finished)) break;
        await item.stored;
        this.advanceTo(item.sees ?? item.at);
        if (--this.#outstanding === 0) this.#mostOutstanding = 0;
        item.finished.resolve();
        this.#listener.onDelivery();
      } else if (this.#unrequested.has(item.begins)) {
        this.#awaitRequest(item.begins);
        break;
      }
      this.#next++;
    }
    this.#pumping = false;
    if (this.#suspensions.size > 0) this.#listener.onDelivery();
  }

  #isHeld(finished: Deferred<void>): boolean {
    for (const { holds } of this.#suspensions) if (holds === finished) return true;
    return false;
  }

  #awaitRequest(entry: Entry): void {
    if (this.#suspensions.size > 0) return;
    const wantsSomethingNew = (this.#whenLive?.length ?? 0) > this.#resuming;
    const timeoutMs = (wantsSomethingNew ? MISMATCH_MS : STALL_MS) + 2 * (entry.record.idleMs ?? 0);
    this.#cancelStall = this.#timers.after(timeoutMs, () => this.#listener.onFailure(divergence(entry)));
  }

  // Recorded results may still be on their way. What the function does on receiving them has to be live, and not put
  // off, or it would not read its own changes to the state.
  #goLiveIfConsumed(): void {
    if (this.#unrequested.size > 0) return;
    const waiting = this.#whenLive;
    this.#whenLive = undefined;
    try {
      for (const start of waiting ?? []) start();
    } catch (error) {
      // A state updater that had to wait has no caller left to throw to.
      this.#listener.onFailure(error);
    }
  }

  #index({ records, abandoned }: Thread, turn: Turn): void {
    const byId = new Map<string, Entry>();
    // A finished sub-agent or call returns its result without running, so its inner steps are never asked for.
    const isSkipped = ({ end, parent }: Scope): boolean =>
      end !== undefined || (parent !== undefined && isSkipped(parent));

    let after = turn.start.at;
    for (let at = turn.start.at; at < records.length; at++) {
      const record = required(records[at]);
      if (record.type === 'state' && record.regenerates) this.#restarts.push({ at, after });
      if (record.type === 'state' ? record.nth !== undefined : FINISHING.has(record.type)) after = at;
      if ('nth' in record && record.nth !== undefined) {
        const id = 'id' in record ? record.id : '';
        if (isSkipped(turn.scope(record.scope))) {
          if (!AWAITED.has(record.type) && record.type !== 'step-start') this.#skip(at, record.lead);
          continue;
        }
        if (abandoned.has(id)) continue;
        if (record.type === 'agent-start' && turn.hasResult(record.callId)) continue;
        const replaced = record.type === 'interrupt' && record.replaces ? byId.get(record.replaces) : undefined;
        const entry = replaced ? Object.assign(replaced, { record, writtenAt: at }) : this.#add(record, record.nth, at);
        if (AWAITED.has(record.type)) byId.set(id, entry);
      }
      if (record.type === 'result' && turn.calls.has(record.id) && !turn.call(record.id).checked) {
        // A model's call that was closed before the function had made it. A regenerated turn makes it after all.
        const entry: Entry = { record, at, writtenAt: at };
        this.#entries.set(keyOf(signatureOf('call', record.id), record.scope, 0), entry);
        byId.set(record.id, entry);
      }
      const entry = FINISHING.has(record.type) ? byId.get('id' in record ? record.id : '') : undefined;
      if (!entry || entry.finished) continue;
      entry.finished = deferred();
      entry.finishedAt = at;
      this.#items.push({ at, finished: entry.finished });
    }

    for (const entry of this.#questions) {
      if (!('id' in entry.record && turn.asks.get(entry.record.id)?.isOutdated)) continue;
      this.#unrequested.delete(entry);
      if (entry.finished) this.#outdated.add(entry);
      else this.#questions.delete(entry);
    }
  }

  /** A step that returns nothing moves the cursor. Other branches must see as far when its own is not run again. */
  #skip(at: number, lead = 0): void {
    this.#lastSkippedAt = at;
    const first = this.#items.findLastIndex((item) => positionOf(item) < at - lead) + 1;
    for (const item of this.#items.slice(first)) if (!('begins' in item)) item.sees = at;
  }

  #add(record: Entry['record'], nth: number, at: number): Entry {
    const key = keyOf(recordedSignature(record), record.scope, nth);
    // What was told anew keeps its place, but for a change to the state: the function must read that at once.
    const first = AWAITED.has(record.type) || record.type === 'state' ? undefined : this.#entries.get(key);
    const entry: Entry = { record, at: first?.at ?? at, writtenAt: at, sees: this.#lastSkippedAt };
    if (record.type === 'interrupt') this.#questions.add(entry);
    else this.#entries.set(key, entry);
    if (AWAITED.has(record.type)) {
      this.#items.push({ begins: entry });
      this.#unrequested.add(entry);
    }
    return entry;
  }
}

const positionOf = (item: ReplayItem): number => ('begins' in item ? item.begins : item).at;

/** Whether one step had finished before another of its scope began. */
function precedes({ record, finishedAt = Number.POSITIVE_INFINITY }: Entry, later: Entry): boolean {
  return record.scope === later.record.scope && finishedAt < later.at;
}

const AWAITED = new Set<TurnRecord['type']>(['call', 'model-start', 'agent-start', 'interrupt', 'once']);
const FINISHING = new Set<TurnRecord['type']>(['result', 'model-end', 'agent-end', 'answered', 'once']);

function divergence({ record }: Entry): RunFailure {
  const step = 'name' in record ? `${record.type} "${record.name}"` : record.type;
  const advice = 'Keep clocks and randomness in run.once, and effects in tools.';
  return new RunFailure('ERR_RUN_DIVERGED', { cause: `The replay did not repeat the recorded ${step}. ${advice}` });
}

const keyOf = (signature: string, scope: string | undefined, nth: number): string =>
  `${scope ?? ''}:${nth}:${signature}`;

function recordedSignature(record: TurnRecord): string {
  if (record.type === 'call') {
    return record.direct ? signatureOf('call', record.name, record.direct.input) : signatureOf('call', record.id);
  }
  if (record.type === 'agent-start') return signatureOf(record.type, record.callId ?? record.name);
  return signatureOf(record.type, 'name' in record ? record.name : '');
}
