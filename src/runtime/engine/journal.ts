import { RunFailure } from './failures.js';
import { canonicalJson } from './json.js';
import type { StepMark, TurnRecord } from './records.js';
import { type Deferred, deferred, nextTask } from './scheduling.js';
import type { Thread } from './thread.js';
import { required, type Scope, type Turn } from './turn.js';

/** How long a replay may stand still: less if it is already asking for something that the journal lacks. */
const STALL_MS = 3000;
const MISMATCH_MS = 500;

/** A step of the agent function that the turn has recorded. */
export interface Entry {
  readonly record: TurnRecord & Partial<StepMark>;
  readonly at: number;
  requested: boolean;
  /** Present if the step finished. It resolves when the step's turn comes. */
  finished?: Deferred<void>;
}

/** A step's beginning, which the replay must ask for, or its finish, which the journal hands over. */
type Moment =
  | { readonly begins: Entry }
  | { readonly at: number; readonly finished: Deferred<void>; readonly stored?: Promise<void> };

/** What makes two steps of one scope alike. A model step is never matched on its prompt. */
export function signatureOf(type: TurnRecord['type'], name = '', input?: unknown): string {
  return `${type}:${name}:${input === undefined ? '' : canonicalJson(input)}`;
}

/**
 * Hands a turn's results to the agent function in the order they finished: first the recorded ones, as the function
 * asks for them again, and then the live ones. Nothing live starts until the recorded ones are consumed.
 */
export class Journal {
  /** The position up to which the agent function has seen the thread's records. */
  cursor: number;
  readonly #entries = new Map<string, Entry>();
  readonly #moments: Moment[] = [];
  readonly #recorded: number;
  readonly #onFailure: (error: unknown) => void;
  #whenLive: (() => void)[] | undefined = [];
  #next = 0;
  #outstanding = 0;
  #pumping = false;
  #awaitingStore = false;
  #closed = false;
  #stall: ReturnType<typeof setTimeout> | undefined;

  constructor(thread: Thread, turn: Turn, onFailure: (error: unknown) => void) {
    this.cursor = turn.start.at;
    this.#onFailure = onFailure;
    this.#index(thread, turn);
    this.#recorded = this.#moments.length;
    void this.#pump();
  }

  get isIdle(): boolean {
    return !this.#awaitingStore && this.#next === this.#moments.length;
  }

  /** The recorded step that matches a request, if there is one. */
  find(signature: string, { scope, nth }: StepMark): Entry | undefined {
    return this.#entries.get(keyOf(signature, scope, nth));
  }

  /** As `find`, for a step whose result the agent awaits. */
  request(signature: string, mark: StepMark): Entry | undefined {
    const entry = this.find(signature, mark);
    this.#outstanding++;
    if (entry) entry.requested = true;
    void this.#pump();
    return entry;
  }

  /** Runs `start` once the journal is consumed: at once, if it is. */
  whenLive(start: () => void): void {
    if (!this.#whenLive) start();
    else if (this.#whenLive.push(start) === 1) void this.#pump();
  }

  /** Queues a live result behind those that finished before it. */
  finish(at: number, stored: Promise<void>): Promise<void> {
    const finished = deferred();
    this.#moments.push({ at, finished, stored });
    void this.#pump();
    return finished.promise;
  }

  advanceTo(at: number): void {
    this.cursor = Math.max(this.cursor, at);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#stall);
  }

  async #pump(): Promise<void> {
    if (this.#pumping) return;
    this.#pumping = true;
    clearTimeout(this.#stall);
    while (!this.#closed) {
      const moment = this.#moments[this.#next];
      if (moment && 'begins' in moment && !moment.begins.requested) {
        const patience = (this.#whenLive?.length ? MISMATCH_MS : STALL_MS) + 2 * (moment.begins.record.idleMs ?? 0);
        this.#stall = setTimeout(() => this.#onFailure(divergence(moment.begins)), patience);
        break;
      }
      if (moment) this.#next++;
      if (this.#next >= this.#recorded) this.#goLive();
      if (!moment) break;
      if ('begins' in moment) continue;
      this.#awaitingStore = true;
      if (moment.stored) await moment.stored;
      this.#awaitingStore = false;
      this.advanceTo(moment.at);
      moment.finished.resolve();
      // With other steps under way, this one's continuation runs out first, so that a race has one winner every time.
      if (--this.#outstanding > 0) await nextTask();
    }
    this.#pumping = false;
  }

  #goLive(): void {
    const waiting = this.#whenLive;
    this.#whenLive = undefined;
    try {
      for (const start of waiting ?? []) start();
    } catch (error) {
      // A state updater that had to wait has no caller left to throw to.
      this.#onFailure(error);
    }
  }

  #index({ records, abandoned }: Thread, turn: Turn): void {
    const byId = new Map<string, Entry>();
    // A finished sub-agent or call returns its result without running, so its inner steps are never asked for.
    const isSkipped = ({ end, start, parent }: Scope): boolean =>
      Boolean(end || (start?.callId && turn.call(start.callId).result) || (parent && isSkipped(parent)));

    for (let at = turn.start.at; at < records.length; at++) {
      const record = required(records[at]);
      if ('nth' in record && record.nth !== undefined) {
        const id = 'id' in record ? record.id : '';
        if (abandoned.has(id) || isSkipped(turn.scope(record.scope))) continue;
        const entry: Entry = { record, at, requested: false };
        this.#entries.set(keyOf(recordedSignature(record), record.scope, record.nth), entry);
        if (!AWAITED.has(record.type)) continue;
        this.#moments.push({ begins: entry });
        byId.set(id, entry);
      }
      const entry = FINISHING.has(record.type) ? byId.get('id' in record ? record.id : '') : undefined;
      if (!entry) continue;
      entry.finished = deferred();
      this.#moments.push({ at, finished: entry.finished });
    }
  }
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
  if (record.type === 'interrupt') return signatureOf(record.type, record.message);
  return signatureOf(record.type, 'name' in record ? record.name : '');
}
