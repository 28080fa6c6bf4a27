import type { CallSummary, OpenInterrupt, PartKind, UserMessage } from './events.js';
import type { JsonObject } from './json.js';
import type { Outcome } from './outcomes.js';
import { applyChange } from './patch.js';
import type { Answer, RecordOf, Reply, Settled, TurnRecord } from './records.js';

const MAX_OPEN_INTERRUPTS = 64;

/** The root agent, or one invocation of a sub-agent. `at` is a position in the thread's records, here and below. */
export interface Scope {
  readonly id: string | undefined;
  readonly at: number;
  readonly parent?: Scope;
  readonly start?: RecordOf<'agent-start'>;
  readonly said: { readonly at: number; readonly message: Utterance }[];
  end?: Settled;
}

/** One assistant message: a model step, a `run.text` or a call made by code. */
export interface Utterance {
  readonly id: string;
  readonly scope: Scope;
  readonly parts: Part[];
  end?: RecordOf<'model-end'>;
}

export interface Part {
  readonly id: string;
  readonly kind: PartKind;
  text: string;
  open: boolean;
  providerMetadata?: JsonObject | undefined;
  call?: Call;
}

export interface Call {
  readonly id: string;
  readonly name: string;
  readonly scope: Scope;
  readonly messageId: string;
  readonly providerCallId?: string | undefined;
  readonly route?: 'frontend' | 'unknown' | undefined;
  /** The ids of the questions that the tool's body has asked, in order. */
  readonly questions: string[];
  /** How many state and activity changes the tool's body has made. */
  changes: number;
  incomplete?: boolean | undefined;
  checked?: RecordOf<'call'>;
  approvalId?: string;
  approved?: RecordOf<'approved'>;
  /** The body has started, and has neither finished nor stopped at a question. */
  running?: boolean;
  handedOver?: boolean;
  reply?: Reply;
  resultMessageId?: string | undefined;
  result?: { readonly at: number; readonly outcome: Outcome; readonly messageId: string };
}

export interface Ask {
  readonly raised: RecordOf<'interrupt'>;
  answer?: Answer;
  outcome?: Outcome;
}

export interface TurnStart {
  readonly at: number;
  readonly messages: readonly UserMessage[];
  readonly state: unknown;
  readonly context: unknown;
}

/** One answer to the person, across however many runs it takes, folded from its records. */
export class Turn {
  readonly start: TurnStart;
  readonly root: Scope;
  readonly scopes = new Map<string | undefined, Scope>();
  readonly utterances = new Map<string, Utterance>();
  readonly parts = new Map<string, Part>();
  readonly calls = new Map<string, Call>();
  readonly asks = new Map<string, Ask>();
  readonly openModelSteps = new Set<Utterance>();
  readonly openSteps = new Map<string, Scope>();
  readonly activities = new Map<string, { readonly id: string; readonly content: unknown }>();
  readonly frontendTools = new Set<string>();
  limitReached = false;
  ended = false;

  constructor(start: TurnStart) {
    this.start = start;
    this.root = { id: undefined, at: start.at, said: [] };
    this.scopes.set(undefined, this.root);
  }

  scope(id: string | undefined): Scope {
    return required(this.scopes.get(id));
  }

  call(id: string): Call {
    return required(this.calls.get(id));
  }

  /** Any beyond the limit stay back until these are answered. */
  openInterrupts(): OpenInterrupt[] {
    const open: OpenInterrupt[] = [];
    for (const { raised, answer } of this.ended ? [] : this.asks.values()) {
      const { type: _type, nth: _nth, idleMs: _idleMs, callId, ...interrupt } = raised;
      const call = callId === undefined ? undefined : this.call(callId);
      if (answer || call?.result || this.scope(raised.scope).end) continue;
      if (open.push({ ...interrupt, call: call && summaryOf(call) }) === MAX_OPEN_INTERRUPTS) break;
    }
    return open;
  }

  /** Frontend calls that are cleared to run and have no answer. */
  pendingCalls(): Call[] {
    return [...this.calls.values()].filter(
      ({ checked, approved, reply, result }) =>
        checked?.frontend && !checked.refusal && (approved || !checked.gated) && !reply && !result,
    );
  }

  apply(record: TurnRecord, at: number): void {
    switch (record.type) {
      case 'agent-start':
        this.scopes.set(record.id, { id: record.id, at, parent: this.scope(record.scope), start: record, said: [] });
        return;
      case 'agent-end': {
        const scope = this.scope(record.id);
        scope.end = record;
        // An agent used as a tool speaks to its parent only through the call's result.
        if (!scope.start?.callId) for (const { message } of scope.said) scope.parent?.said.push({ at, message });
        return;
      }
      case 'step-start':
        this.openSteps.set(record.id, this.scope(record.scope));
        return;
      case 'step-end':
        this.openSteps.delete(record.id);
        return;
      case 'text': {
        const message = this.#addUtterance(record.id, record.scope);
        message.parts.push({ id: record.id, kind: 'text', text: record.text, open: false });
        message.scope.said.push({ at, message });
        return;
      }
      case 'activity': {
        const key = activityKey(record.scope, record.name);
        const content = applyChange(this.activities.get(key)?.content, record.change);
        this.activities.set(key, { id: record.id, content });
        if (record.callId) this.call(record.callId).changes++;
        return;
      }
      case 'state':
        if (record.callId) this.call(record.callId).changes++;
        return;
      case 'diagnostic':
        if (record.name === 'agui-local.standing' && !record.scope) {
          this.limitReached = record.value.standing === 'limit-reached';
        }
        return;
      case 'model-start':
      case 'part-start':
      case 'delta':
      case 'part-end':
      case 'model-end':
      case 'abandon':
        this.#applyToModelStep(record, at);
        return;
      case 'interrupt':
      case 'answer':
      case 'answered':
        this.#applyToAsk(record);
        return;
      case 'call':
      case 'approved':
      case 'started':
      case 'reply':
      case 'result':
        this.#applyToCall(record, at);
        return;
      case 'once':
      case 'custom':
        return;
      default:
        throw new Error(`A record has the unknown type "${record.type}".`);
    }
  }

  #applyToModelStep(
    record: RecordOf<'model-start' | 'part-start' | 'delta' | 'part-end' | 'model-end' | 'abandon'>,
    at: number,
  ): void {
    if (record.type === 'delta') required(this.parts.get(record.id)).text += record.text;
    else if (record.type === 'part-end') required(this.parts.get(record.id)).open = false;
    else if (record.type === 'part-start') this.#addPart(record);
    else if (record.type === 'model-start') this.openModelSteps.add(this.#addUtterance(record.id, record.scope));
    else {
      const message = required(this.utterances.get(record.id));
      this.openModelSteps.delete(message);
      if (record.type === 'abandon') {
        for (const part of message.parts) this.calls.delete(part.id);
        return;
      }
      message.end = record;
      message.scope.said.push({ at, message });
      for (const part of message.parts) {
        const details = record.details?.[part.id];
        part.text = details?.input ?? part.text;
        part.providerMetadata = details?.providerMetadata;
        if (part.call) part.call.incomplete = details?.incomplete;
      }
    }
  }

  #applyToCall(record: RecordOf<'call' | 'approved' | 'started' | 'reply' | 'result'>, at: number): void {
    if (record.type === 'call' && record.direct) {
      const { id, name, scope, direct } = record;
      const message = this.#addUtterance(direct.messageId, scope);
      const route = record.frontend ? 'frontend' : undefined;
      const part = this.#addPart({ type: 'part-start', kind: 'call', id, name, messageId: message.id, route });
      part.text = JSON.stringify(direct.input);
      part.open = false;
      message.scope.said.push({ at, message });
    }
    const call = this.call(record.id);
    if (record.type === 'call') call.checked = record;
    else if (record.type === 'approved') call.approved = record;
    else if (record.type === 'started') call.running = true;
    else if (record.type === 'reply') call.reply = record;
    else call.result = { at, outcome: record.outcome, messageId: record.messageId };
  }

  #applyToAsk(record: RecordOf<'interrupt' | 'answer' | 'answered'>): void {
    if (record.type === 'interrupt') {
      const call = record.callId === undefined ? undefined : this.call(record.callId);
      if (call && record.kind !== 'question') call.approvalId = record.id;
      else if (call) {
        call.running = false;
        if (!this.asks.has(record.id)) call.questions.push(record.id);
      }
      this.asks.set(record.id, { raised: record });
      return;
    }
    const ask = required(this.asks.get(record.id));
    if (record.type === 'answered') ask.outcome = record.outcome;
    else {
      ask.answer = record;
      if (record.resultMessageId) this.call(required(ask.raised.callId)).resultMessageId = record.resultMessageId;
    }
  }

  #addUtterance(id: string, scope: string | undefined): Utterance {
    const message: Utterance = { id, scope: this.scope(scope), parts: [] };
    this.utterances.set(id, message);
    return message;
  }

  #addPart({ id, kind, name = '', messageId, providerCallId, route }: RecordOf<'part-start'>): Part {
    const message = required(this.utterances.get(messageId));
    const part: Part = { id, kind, text: '', open: true };
    if (kind === 'call') {
      part.call = { id, name, scope: message.scope, messageId, providerCallId, route, questions: [], changes: 0 };
      this.calls.set(id, part.call);
    }
    this.parts.set(id, part);
    message.parts.push(part);
    return part;
  }
}

export function activityKey(scope: string | undefined, name: string): string {
  return `${scope ?? ''}/${name}`;
}

export function isWithin(scope: Scope | undefined, ancestor: Scope): boolean {
  return scope !== undefined && (scope === ancestor || isWithin(scope.parent, ancestor));
}

export function summaryOf({ id, name, scope, messageId, checked, approved }: Call): CallSummary {
  return { id, name, args: approved?.editedArgs ?? checked?.args, messageId, scope: scope.id };
}

export function required<T>(value: T | undefined): T {
  if (value === undefined) throw new Error('A record refers to something that the log does not hold.');
  return value;
}
