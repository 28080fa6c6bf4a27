import { isObject } from '../../shared/json.js';
import { parseAsStored } from '../json.js';
import { type Call, type Part, required } from '../log/turn.js';
import { failedCall, type Outcome, type StartedCall } from './outcomes.js';

const MAX_CALLS = 30;
const MAX_VALUE_LENGTH = 500;
const TOO_LONG = '[Too long to repeat.]';

/** The failure of an agent tool whose agent had started tools. A page may read it, so it holds only their names. */
export function unfinishedAgent(call: Call, kind: 'outcome-unknown' | 'tool-failed'): Outcome | undefined {
  const counts = new Map<string, number>();
  for (const part of call.agent?.startedCalls ?? []) {
    const { name } = required(part.call);
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  if (counts.size === 0) return undefined;
  const names = [...counts].map(([name, count]) => (count > 1 ? `${name} (${count} times)` : name)).join(', ');
  const ending = kind === 'tool-failed' ? 'failed' : 'was stopped';
  return failedCall(kind, `The agent ${ending} after it had started these tools: ${names}. Nothing has been undone.`);
}

/** A call's outcome as its caller reads it. The page saw a sub-agent's calls as they ran, and does not get this list. */
export function outcomeForCaller(call: Call): Outcome {
  const { outcome } = required(call.result);
  const started = call.agent?.startedCalls ?? [];
  if (outcome.ok || started.length === 0) return outcome;
  return { ok: false, error: { ...outcome.error, calls: started.slice(-MAX_CALLS).map(startedCall) } };
}

/** A model reads this, so a result is given as its tool's `toModelOutput` made it. */
function startedCall(part: Part): StartedCall {
  const { name, args = parseAsStored(part.text)?.value ?? {}, result } = required(part.call);
  const outcome = result?.outcome ?? failedCall('outcome-unknown');
  return {
    name,
    args: bounded(args),
    outcome: outcome.ok
      ? { ok: true, value: bounded((result?.forModel ?? outcome).value) }
      : failedCall(outcome.error.kind, outcome.error.message.slice(0, MAX_VALUE_LENGTH)),
  };
}

/** Whole fields are left out, and nothing becomes text, so that redaction by a field's name still works. */
function bounded(value: unknown): unknown {
  const fits = (item: unknown) => (JSON.stringify(item) ?? '').length <= MAX_VALUE_LENGTH;
  if (fits(value)) return value;
  const fields = isObject(value) && Object.entries(value).map(([key, item]) => [key, fits(item) ? item : TOO_LONG]);
  const shortened = fields && Object.fromEntries(fields);
  return shortened && fits(shortened) ? shortened : TOO_LONG;
}
