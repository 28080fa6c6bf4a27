import { type ConversationMessage, turnMessages } from './conversation.js';
import type { RunSettlement, TokenUsage } from './events.js';
import { deepFreeze } from './json.js';
import { applyChange } from './patch.js';
import type { RecordOf, TurnRecord } from './records.js';
import { required, Turn } from './turn.js';
import { applyToTurn } from './turn-fold.js';

/** A run's records. A run that takes up a dead one shares its span. */
export interface RunSpan {
  readonly from: number;
  readonly usage: TokenUsage[];
  /** The id of the latest run to use the span. */
  id: string;
  end?: { readonly at: number; readonly settlement: RunSettlement };
}

/** The records of a thread that no rewind has undone, and what they add up to. */
export class Thread {
  readonly records: TurnRecord[] = [];
  /** The conversation before the current turn. */
  readonly history: ConversationMessage[] = [];
  readonly runs = new Map<string, RunSpan>();
  readonly callIds = new Set<string>();
  /** A provider's call id goes back to it only the first time that it is used. */
  readonly providerCallIds = new Set<string>();
  /** The ids of model steps that were cut short and run again, and of their parts. */
  readonly abandoned = new Set<string>();
  queued: RecordOf<'message'>[] = [];
  lastMessageId: string | undefined;
  lastRun: RunSpan | undefined;
  turn: Turn | undefined;
  state: unknown;
  stateChangedAt = -1;
  /** The frontend tools that the latest run's page declared. */
  frontendTools: readonly string[] = [];
  #beforeInitialState: { readonly state: unknown } | undefined;

  get openTurn(): Turn | undefined {
    return this.turn?.ended ? undefined : this.turn;
  }

  /** The run that has no ending: live if the turn lock is taken, otherwise dead. */
  get unendedRun(): RunSpan | undefined {
    return this.lastRun?.end ? undefined : this.lastRun;
  }

  push(record: TurnRecord): void {
    const at = this.records.push(record) - 1;
    switch (record.type) {
      case 'run':
        this.lastRun = this.unendedRun ?? { id: record.id, from: (this.lastRun?.end?.at ?? -1) + 1, usage: [] };
        this.lastRun.id = record.id;
        this.runs.set(record.id, this.lastRun);
        this.frontendTools = record.frontendTools;
        this.#declareFrontendTools();
        return;
      case 'end':
        required(this.lastRun).end = { at, settlement: record.settlement };
        for (const { id } of record.settlement.calls ?? []) required(this.turn).call(id).handedOver = true;
        if (this.turn && record.settlement.kind !== 'paused') this.turn.ended = true;
        return;
      case 'message':
        this.queued.push(record);
        this.lastMessageId = record.id;
        this.#beforeInitialState = undefined;
        return;
      case 'turn':
        this.#startTurn(at);
        return;
      case 'state':
        this.#beforeInitialState = record.initial ? { state: this.state } : undefined;
        // Frozen, so that changing it in place throws instead of going unrecorded.
        this.state = deepFreeze(applyChange(this.state, record.change));
        this.stateChangedAt = at;
        if (this.turn) applyToTurn(this.turn, record, at);
        return;
      case 'abandon':
        this.abandoned.add(record.id);
        for (const part of required(this.turn?.utterances.get(record.id)).parts) this.abandoned.add(part.id);
        break;
      case 'model-end':
        if (record.usage) required(this.lastRun).usage.push(record.usage);
        break;
      case 'part-start':
        if (record.providerCallId) this.providerCallIds.add(record.providerCallId);
        break;
      case 'result':
        this.callIds.add(record.id);
        break;
    }
    applyToTurn(required(this.turn), record, at);
  }

  #startTurn(at: number): void {
    for (const message of this.turn ? turnMessages(this.turn) : []) this.history.push(message);
    const { queued: messages, state } = this;
    const acceptedState = (this.#beforeInitialState ?? this).state;
    this.turn = new Turn({ at, messages, state, acceptedState, context: messages.at(-1)?.context });
    this.queued = [];
    this.#beforeInitialState = undefined;
    this.#declareFrontendTools();
  }

  #declareFrontendTools(): void {
    for (const name of this.frontendTools) this.turn?.frontendTools.add(name);
  }
}
