import type { Tool } from './definitions.js';
import type { Frame } from './frame.js';
import { passGate, shownArguments } from './gate.js';
import { toJson } from './json.js';
import { failedCall, type Outcome } from './outcomes.js';
import type { StepMark } from './records.js';
import { check } from './schemas.js';
import { thrownOutcome } from './tool-body.js';
import { summaryOf } from './turn.js';

export interface CallRequest {
  /** Undefined if a model named a tool that was not on offer. */
  readonly tool: Tool | undefined;
  /** Undefined if a model's arguments are not JSON. */
  readonly input: unknown;
  /** Present if a model asked for the call. */
  readonly id?: string;
}

/** Where a call stands: ready to run with these arguments, waiting for an answer, or over. */
type Standing = { readonly args: unknown } | 'waiting' | Outcome;

/** Records a call if it is new, and takes it through validation and the gate. */
export async function clearCall(frame: Frame, id: string, request: CallRequest, mark: StepMark): Promise<Standing> {
  const { execution } = frame;
  const { tool, input } = request;
  const known = execution.turn.calls.get(id);
  // A new release may have dropped the tool, or moved it between the host and the page.
  const isGone = !tool || (known?.checked && Boolean(known.checked.frontend) !== (tool.runsIn === 'page'));
  const mayGoOn = !isGone && (tool.runsIn === 'page' || tool.idempotent);
  if (known?.running && !mayGoOn) return failedCall('outcome-unknown');

  let standing = known?.checked ? undefined : await record(frame, id, request, mark);
  if (frame.closed) return 'waiting';
  const call = execution.turn.call(id);
  if (call.checked?.refusal || isGone) return call.checked?.refusal ?? failedCall('unknown-tool');
  try {
    const verdict = call.checked?.gated && !call.approved ? await passGate(frame, call, tool) : 'approved';
    if (verdict !== 'approved') return verdict;
    standing ??= await validate(tool, summaryOf(call).args ?? input);
    return standing;
  } catch (error) {
    return thrownOutcome(execution, error);
  }
}

/** Writes the `call` record, with the gate's verdict. Returns the call's standing, unless it has a gate to pass. */
async function record(
  frame: Frame,
  id: string,
  { tool, input, id: modelCallId }: CallRequest,
  mark: StepMark,
): Promise<Exclude<Standing, 'waiting'> | undefined> {
  const { execution } = frame;
  const frontend = tool?.runsIn === 'page' || undefined;
  let standing: Exclude<Standing, 'waiting'>;
  let gated: true | undefined;
  let args: unknown;
  try {
    standing = tool ? await validate(tool, input) : failedCall('unknown-tool');
    if (tool && 'args' in standing) {
      gated = (await tool.needsApproval(standing.args)) ? true : undefined;
      if (gated || frontend) args = await shownArguments(tool, input, standing.args);
    }
  } catch (error) {
    standing = thrownOutcome(execution, error);
  }
  if (frame.closed) return undefined;
  const direct = modelCallId ? undefined : { messageId: execution.environment.newId('msg'), input };
  const name = tool?.name ?? execution.turn.call(id).name;
  const idempotent = (frontend && tool?.idempotent) || undefined;
  const refusal = 'ok' in standing ? standing : undefined;
  execution.writer.append({ type: 'call', id, name, direct, args, gated, refusal, frontend, idempotent, ...mark });
  return gated ? undefined : standing;
}

async function validate(tool: Tool, input: unknown): Promise<Exclude<Standing, 'waiting'>> {
  if (input === undefined) return failedCall('invalid-arguments', 'The arguments are not complete JSON.');
  const checked = await check(tool.input, toJson(input));
  return checked.ok ? { args: checked.value } : failedCall('invalid-arguments', checked.problem);
}
