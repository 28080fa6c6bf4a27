// What each kind of record adds to a timeline, or changes in it.
import { argumentRedactor, outputRedactor } from '../engine/events/argument-redactor.js';
import type { UserContent } from '../engine/events/events.js';
import type { Redaction } from '../engine/events/redaction.js';
import type { RecordOf, TurnRecord } from '../engine/log/records.js';
import { failedCall, type Outcome } from '../engine/tools/outcomes.js';
import { filenameOf } from '../shared/files.js';
import { isObject, isString } from '../shared/json.js';
import type { FactItem, TimelineItem, TimelineTurn } from './feed-reply.js';
import { redactedText } from './redacted-text.js';

type ItemOf<Kind> = TimelineItem & { kind: Kind };

/** Where the items go. */
export interface ItemSink {
  /** Adds it to the turn that is open, or to the next if none is. */
  add(item: TimelineItem): void;
  addToNextTurn(item: TimelineItem): void;
  addUsage(usage: TimelineTurn['usage'][number]): void;
}

type Readers = { [Type in TurnRecord['type']]?: (record: RecordOf<Type>, place: Place) => void };

/** `id` is for an item whose record has none. */
type Place = { readonly id: string; readonly depth: number };

/** Gives the function that takes a thread's records, in order, with their positions. Every value is redacted. */
export function itemReader(sink: ItemSink, redaction: Redaction): (record: TurnRecord, at: number) => void {
  const items = new Map<string | undefined, TimelineItem>();
  /** What takes the deltas of each part. */
  const writers = new Map<string, (text: string) => void>();
  const scopes = new Map<string | undefined, { readonly depth: number; readonly agent: string }>();
  let scope: ReturnType<typeof scopes.get>;
  const redactor = () => (redaction.isActive ? argumentRedactor(redaction) : String);
  const json = (value: unknown) => JSON.stringify(redaction.value(value)) ?? '';

  function add(item: TimelineItem): void {
    item.agent = scope?.agent;
    items.set(item.id, item);
    sink.add(item);
  }

  function fact(place: Place, kind: FactItem['kind'], title: string, value?: unknown): void {
    add({ ...place, kind, title: String(title), value: redaction.value(value) });
  }

  function find<Kind extends TimelineItem['kind']>(kind: Kind, id: string | undefined): ItemOf<Kind> | undefined {
    const item = items.get(id);
    return item?.kind === kind ? (item as ItemOf<Kind>) : undefined;
  }

  function change<Kind extends TimelineItem['kind']>(kind: Kind, id: string, fields: Partial<ItemOf<Kind>>): void {
    Object.assign(find(kind, id) ?? {}, fields);
  }

  function settle(callId: string, outcome: Outcome): void {
    // A sub-agent's failure also quotes its calls, which have items of their own.
    const shown = outcome.ok
      ? { ok: true as const, value: redaction.value(outcome.value) }
      : failedCall(outcome.error.kind, outcome.error.message);
    change('call', callId, { outcome: shown });
  }

  const readers: Readers = {
    message: ({ id, content }) => sink.addToNextTurn({ kind: 'message', id, depth: 0, text: messageText(content) }),

    'model-start'({ id, name, model = 'model' }, { depth }) {
      const isSilent = name === 'silent';
      add({ kind: 'model', id, depth, model: name === 'text' ? 'run.text' : model, isSilent, answer: [] });
    },
    'part-start'({ id, kind, name, route, messageId, isOutput }, { depth }) {
      if (kind === 'call') {
        const call: ItemOf<'call'> = { kind, id, depth, name: String(name), route, input: '' };
        const redact = redactor();
        writers.set(id, (text) => (call.input += redact(text)));
        add(call);
      } else {
        const passage = { label: kind, text: '' };
        const redact = isOutput && redaction.isActive ? outputRedactor(redaction) : String;
        writers.set(id, (text) => (passage.text += redact(text)));
        find('model', messageId)?.answer.push(passage);
      }
    },
    delta: ({ id, text }) => writers.get(id)?.(String(text)),
    part({ messageId, content }) {
      const answer = find('model', messageId)?.answer;
      if (content.type === 'source') answer?.push({ label: 'source', text: JSON.stringify(content.source) });
      else if (content.type === 'file') answer?.push({ label: 'file', text: messageText([content.file]) });
      else if (content.type === 'provider-result') {
        settle(content.callId, content.isError ? failedCall('tool-failed') : { ok: true, value: content.result });
      }
    },
    'model-end'({ id, failure, finishReason, usage, answer, details = {} }) {
      change('model', id, { ending: failure ?? finishReason, hasFailed: failure !== undefined, usage });
      if (usage) sink.addUsage(usage);
      find('model', id)?.answer.push(
        ...(answer?.text ? [{ label: 'text', text: redactedText(answer.text, redaction) }] : []),
        ...(answer?.toolCalls ?? []).map(({ name, args }) => ({ label: `call to ${name}`, text: json(args) })),
      );
      // A provider may end with other arguments than it streamed.
      for (const [partId, { input }] of Object.entries(details)) {
        if (input !== undefined) change('call', partId, { input: redactor()(input) });
      }
    },
    abandon: ({ id }) => change('model', id, { ending: 'abandoned' }),
    usage: ({ usage }) => sink.addUsage(usage),

    call({ id, name, direct, frontend, args }, { depth }) {
      if (direct)
        add({ kind: 'call', id, depth, name, route: frontend ? 'frontend' : undefined, input: json(direct.input) });
      change('call', id, { args: redaction.value(args) });
    },
    revise: ({ id, args }) => change('call', id, { args: redaction.value(args) }),
    approved: ({ id, editedArgs }) => change('call', id, { editedArgs: redaction.value(editedArgs) }),
    started: ({ id }) => change('call', id, { hasStarted: true }),
    result: ({ id, outcome }) => settle(id, outcome),

    interrupt({ id, kind, callId, message, schema, error }, { depth }) {
      const call = find('call', callId);
      const about = { id, depth, tool: call?.name, message, error };
      if (kind === 'question') add({ ...about, kind, subject: redaction.schema(schema) });
      else add({ ...about, kind: 'approval', subject: call?.args });
    },
    answer({ id, status, payload: given }) {
      const payload = redaction.value(given);
      const decision = isObject(given) && given.approved === true ? 'approved' : 'denied';
      change('approval', id, { payload, verdict: status === 'resolved' ? decision : status });
      change('question', id, { payload, verdict: status === 'resolved' ? 'answered' : status });
    },

    state(record, { id, depth }) {
      const shown = redaction.change(record.change);
      if (!shown) return;
      const [title, value] =
        'patch' in shown
          ? [[...new Set(shown.patch.map(({ path }) => path))].join(' '), shown.patch]
          : ['set whole', shown.snapshot];
      const item = { kind: 'state', id, depth: items.get(record.callId)?.depth ?? depth, title, value } as const;
      if (record.initial) sink.addToNextTurn(item);
      else add(item);
    },
    'agent-start'({ id, name, input, callId }, { depth }) {
      scopes.set(id, { depth: depth + 1, agent: String(name) });
      if (callId) change('call', callId, { hasStarted: true });
      fact({ id, depth }, 'agent', name, { input: input && redactedText(input, redaction) });
    },
    'agent-end'({ id, value, failure }) {
      Object.assign(find('agent', id)?.value ?? {}, { result: redaction.value(value), failure });
    },
    text: ({ text }, place) => fact(place, 'text', text),
    notice: ({ code, message }, place) => fact(place, 'notice', message, { code, message }),
    limit: (_, place) => fact(place, 'notice', 'The agent stopped at its limit.'),
    once: ({ name, value, failure }, place) => fact(place, 'once', name, { value, failure }),
    custom: ({ name, value }, place) => fact(place, 'event', name, value),
    diagnostic({ name, value }, place) {
      // The model loop's own reports say nothing that its steps do not.
      const isOfLoop = name === 'agui-local.standing' || (name === 'agui-local.route' && 'iteration' in value);
      if (!isOfLoop) fact(place, 'event', name, value);
    },
  };

  return (record, at) => {
    scope = scopes.get('scope' in record ? record.scope : undefined);
    readers[record.type]?.(record as never, { id: `@${at}`, depth: scope?.depth ?? 0 });
  };
}

function messageText(content: UserContent): string {
  if (isString(content)) return content;
  return content.map((part) => (part.type === 'text' ? part.text : `[${filenameOf(part) ?? part.type}]`)).join('\n');
}
