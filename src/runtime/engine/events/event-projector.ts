import { compact, isObject, type JsonObject } from '../../shared/json.js';
import { replyOutcome } from '../log/closing.js';
import type { Change } from '../log/patch.js';
import { asOptionalText, asText } from '../log/record-checks.js';
import type { LogRecord, RecordOf } from '../log/records.js';
import { expiryOf } from '../log/turn.js';
import { exposedUsage } from '../model/usage.js';
import { failedCall, type Outcome } from '../tools/outcomes.js';
import { argumentRedactor, outputRedactor } from './argument-redactor.js';
import type { CallSummary, Diagnostic, PartStart, RunEvent, RunSettlement } from './events.js';
import type { Redaction } from './redaction.js';

/**
 * The one way from the log to any listener. It picks what may be heard of each record, field by field, and redacts it.
 * It gives each field the type that its event promises, whatever an older release has stored there.
 * An instance serves one reader, in the log's order.
 */
export class EventProjector {
  readonly redaction: Redaction;
  readonly #abandoned: ReadonlySet<string>;
  /** The frontend calls, each with its provider's id. One is a draft until it is handed over, and then announced whole. */
  readonly #frontendCalls = new Map<string, string | undefined>();
  readonly #answeredByPage = new Set<string>();
  readonly #redactors = new Map<string, (text: string) => string>();
  /** The activities whose stored content is not an object. */
  readonly #wrapped = new Set<string>();

  constructor(redaction: Redaction, abandoned: ReadonlySet<string>) {
    this.redaction = redaction;
    this.#abandoned = abandoned;
  }

  events(record: LogRecord | Diagnostic): RunEvent[] {
    if ('id' in record && this.#abandoned.has(record.id)) return [];
    const { redaction } = this;
    switch (record.type) {
      case 'delta': {
        const piece = asText(record.text);
        const text = this.#redactors.get(record.id)?.(piece) ?? piece;
        return text ? [this.#ofPart({ type: 'delta', id: record.id, text })] : [];
      }
      case 'part-start': {
        const { route, isOutput, ...event } = record;
        if (isOutput && redaction.isActive) this.#redactors.set(record.id, outputRedactor(redaction));
        if (record.kind !== 'call') return [event];
        if (route === 'frontend') this.#frontendCalls.set(record.id, record.providerCallId);
        if (redaction.isActive) this.#redactors.set(record.id, argumentRedactor(redaction));
        return [this.#ofPart({ ...event, name: asText(event.name) })];
      }
      case 'part-end':
        this.#redactors.delete(record.id);
        return [this.#ofPart(record)];
      case 'part':
        return this.#wholeContent(record);
      case 'notice':
        return [record];
      case 'text': {
        const { id, scope, text } = record;
        return wholePart({ type: 'part-start', kind: 'text', id, messageId: id, scope }, text);
      }
      case 'call': {
        const { id, name, scope, direct, frontend } = record;
        if (!direct) return [];
        const call = { id, name: asText(name), scope, messageId: direct.messageId, args: direct.input };
        return frontend ? this.#wholeCall(call).map(draft) : this.#wholeCall(call);
      }
      case 'end':
      case 'pause':
        return (record.settlement.calls ?? []).flatMap((call) => this.#wholeCall(call));
      case 'reply': {
        const { id, messageId, scope } = record;
        this.#answeredByPage.add(id);
        return [{ type: 'result', id, messageId, scope, outcome: this.#outcome(replyOutcome(record)), fromPage: true }];
      }
      case 'result': {
        const { hidden, forModel: _forModel, outcome, editedArgs, ...fields } = record;
        if (hidden && this.#answeredByPage.has(record.id)) return [];
        const event = { ...fields, outcome: this.#outcome(outcome), editedArgs: redaction.value(editedArgs) };
        return [hidden ? draft(event) : event];
      }
      case 'message':
        return [{ type: 'message', id: record.id, content: record.content }];
      case 'agent-start': {
        const { type, id, name, description, callId, scope } = record;
        return [{ type, id, name: asText(name), description: asOptionalText(description), callId, scope }];
      }
      case 'agent-end':
        return [{ ...record, value: redaction.value(record.value) }];
      case 'step-start':
        return [{ type: 'step-start', id: record.id, name: asText(record.name), scope: record.scope }];
      case 'turn':
      case 'step-end':
        return [record];
      case 'state': {
        const change = redaction.change(record.change);
        return change ? [{ type: 'state', change }] : [];
      }
      case 'activity': {
        const { type, id, name, scope } = record;
        const change = redaction.change(record.change);
        return change ? [{ type, id, name: asText(name), scope, change: this.#activityChange(id, change) }] : [];
      }
      case 'custom':
        return [
          { type: 'custom', name: asText(record.name), scope: record.scope, value: redaction.value(record.value) },
        ];
      case 'diagnostic': {
        const { type, name, scope, value } = record;
        return [{ type, name: asText(name), scope, value: asObject(redaction.value(value)) }];
      }
      default:
        return [];
    }
  }

  settlement(settlement: RunSettlement): RunSettlement {
    const redactCall = (call: CallSummary) => ({ ...call, args: this.redaction.value(call.args) });
    return compact({
      ...settlement,
      result: this.redaction.value(settlement.result),
      interrupts: settlement.interrupts?.map((item) =>
        compact({
          ...item,
          message: asOptionalText(item.message),
          schema: this.redaction.schema(item.schema),
          editSchema: this.redaction.schema(item.editSchema),
          expiresAt: expiryOf(item),
          call: item.call && redactCall(item.call),
          editedArgs: this.redaction.value(item.editedArgs),
        }),
      ),
      calls: settlement.calls?.map(redactCall),
      usage: settlement.usage?.map(exposedUsage),
    });
  }

  #ofPart(event: Extract<RunEvent, { type: 'part-start' | 'delta' | 'part-end' }>): RunEvent {
    return this.#frontendCalls.has(event.id) ? draft(event) : event;
  }

  #activityChange(id: string, change: Change): Change {
    if ('patch' in change) {
      if (!this.#wrapped.has(id)) return change;
      return { patch: change.patch.map((operation) => ({ ...operation, path: `/value${operation.path}` })) };
    }
    if (isObject(change.snapshot)) this.#wrapped.delete(id);
    else this.#wrapped.add(id);
    return { snapshot: asObject(change.snapshot) };
  }

  #outcome(outcome: Outcome): Outcome {
    return outcome.ok ? { ok: true, value: this.redaction.value(outcome.value) } : outcome;
  }

  #wholeContent({ id, messageId, scope, content }: RecordOf<'part'>): RunEvent[] {
    if (content.type === 'source') return [{ type: 'source', id, messageId, scope, source: content.source }];
    if (content.type === 'file') return [{ type: 'file', id, messageId, scope, file: content.file }];
    if (content.type !== 'provider-result') return [];
    const outcome = content.isError ? failedCall('tool-failed') : this.#outcome({ ok: true, value: content.result });
    return [{ type: 'result', id: content.callId, messageId: id, scope, outcome }];
  }

  #wholeCall({ args, ...call }: CallSummary): RunEvent[] {
    const providerCallId = this.#frontendCalls.get(call.id);
    const start = { type: 'part-start', kind: 'call', providerCallId, ...call } as const;
    return wholePart(start, JSON.stringify(this.redaction.value(args)));
  }
}

const draft = (event: RunEvent): RunEvent => ({ type: 'draft', event });

function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : { value };
}

function wholePart(start: PartStart, text: string): RunEvent[] {
  return [start, { type: 'delta', id: start.id, text }, { type: 'part-end', id: start.id }];
}
