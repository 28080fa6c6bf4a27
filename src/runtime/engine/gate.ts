import type { ApprovalVerdict } from './approvals.js';
import type { Tool } from './definitions.js';
import type { Frame } from './frame.js';
import { isObject, type JsonObject, sameJson, toJson } from './json.js';
import { deniedCall, failedCall, type Outcome } from './outcomes.js';
import { editIn, raise, raiseAgain } from './questions.js';
import { type Checked, check } from './schemas.js';
import type { Ask, Call } from './turn.js';

/**
 * Takes a gated call one step towards its verdict. `approved` is recorded here and nowhere else, and only on the port's
 * decision about the arguments that the call's record holds.
 */
export async function passGate(frame: Frame, call: Call, tool: Tool): Promise<'approved' | 'waiting' | Outcome> {
  const { execution } = frame;
  const ask = execution.turn.asks.get(call.approvalId ?? '');
  if (!ask) return requestApproval(frame, call, tool);
  if (!ask.answer) return 'waiting';
  const { status, payload } = ask.answer;
  if (status === 'expired') return failedCall('approval-expired');
  if (status === 'cancelled' || !isObject(payload) || payload.approved !== true) {
    return deniedCall(isObject(payload) && payload.reason);
  }

  const guessed = guessedFields(frame, tool, payload.editedArgs);
  if (guessed.length > 0) {
    raiseAgain(execution, ask, cannotEdit(tool, guessed));
    return 'waiting';
  }

  const verdict = await consultPort(frame, call, ask, payload);
  const args = call.checked?.args;
  const edit =
    typeof verdict === 'object' && verdict.approved ? await checkEdit(tool, args, verdict.editedArgs) : undefined;
  if (frame.closed || verdict === undefined) return 'waiting';
  if (verdict === 'defer') return requestApproval(frame, call, tool, ask);
  if (!edit) return deniedCall(verdict.reason);
  if (!edit.ok) {
    raiseAgain(execution, ask, edit.problem);
    return 'waiting';
  }
  execution.writer.append({ type: 'approved', id: call.id, editedArgs: edit.value });
  return 'approved';
}

function requestApproval({ execution, scope }: Frame, call: Call, tool: Tool, putOff?: Ask): 'waiting' {
  const id = execution.environment.newId('int');
  const kind = tool.runsIn === 'page' ? 'confirmation' : 'approval';
  const deferral = putOff && { deferred: true, editedArgs: editIn(putOff) };
  raise(execution, { id, kind, callId: call.id, scope: scope.id, editable: tool.editable, ...deferral });
  return 'waiting';
}

/** Undefined if the port threw: the call then stays paused. */
async function consultPort(
  frame: Frame,
  call: Call,
  ask: Ask,
  sent: JsonObject,
): Promise<ApprovalVerdict | 'defer' | undefined> {
  const { execution } = frame;
  const { decide, thread } = execution.environment;
  const args = call.checked?.args;
  const payload = { ...sent, editedArgs: execution.writer.log.redaction.restore(sent.editedArgs ?? undefined, args) };
  try {
    const decision = await decide(toJson({ ...thread, call: { id: call.id, name: call.name, args }, payload }));
    if (decision === 'defer') return decision;
    // Nothing but `true` itself approves, whatever an untyped port returns.
    const verdict = typeof decision === 'object' ? decision : { approved: decision };
    return { ...verdict, approved: verdict?.approved === true };
  } catch (error) {
    execution.pauseFailure = execution.failureOf(error, 'ERR_APPROVAL_FAILED').code;
    if (!frame.closed) raiseAgain(execution, ask);
    return undefined;
  }
}

/** On success, the edited arguments; undefined if they change nothing. */
async function checkEdit(tool: Tool, args: unknown, editedArgs: unknown): Promise<Checked> {
  if (editedArgs === undefined) return { ok: true, value: undefined };
  const edited = await check(tool.input, toJson(editedArgs));
  if (!edited.ok) return edited;
  const shown = await shownArguments(tool, toJson(editedArgs), edited.value);
  const [before, after] = [args, shown] as [JsonObject, JsonObject];
  const changed = Object.keys({ ...before, ...after }).filter((field) => !sameJson(before[field], after[field]));
  const fixed = changed.filter((field) => !tool.editable.includes(field));
  if (fixed.length === 0) return { ok: true, value: changed.length > 0 ? shown : undefined };
  return { ok: false, problem: cannotEdit(tool, fixed) };
}

/** Fixed fields sent with a value in place of a placeholder. Comparing them would tell a page if it had guessed right. */
function guessedFields({ execution }: Frame, tool: Tool, editedArgs: unknown): string[] {
  if (!isObject(editedArgs)) return [];
  const redacted = execution.writer.log.redaction.value(editedArgs);
  return Object.keys(editedArgs).filter(
    (field) => !tool.editable.includes(field) && !sameJson(editedArgs[field], redacted[field]),
  );
}

function cannotEdit({ editable }: Tool, fields: string[]): string {
  return `${fields.join(', ')} cannot be edited. Editable: ${editable.join(', ') || 'nothing'}.`;
}

/**
 * The JSON that a person approves and that the call later runs from. It is the validated form, with defaults filled
 * in, unless validating that again would change it.
 */
export async function shownArguments(tool: Tool, input: unknown, validated: unknown): Promise<unknown> {
  try {
    const shown = toJson(validated);
    const again = await check(tool.input, toJson(shown));
    return again.ok && sameJson(toJson(again.value), shown) ? shown : input;
  } catch {
    return input;
  }
}
