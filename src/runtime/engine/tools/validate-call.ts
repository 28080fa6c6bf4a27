import { sameJson } from '../../shared/json.js';
import { pictureOf } from '../../shared/picture.js';
import type { CallFacts, Tool, ToolSource } from '../definitions.js';
import type { StepKey } from '../log/records.js';
import { hasBegun } from '../log/turn.js';
import type { AgentInvocation } from '../replay/agent-invocation.js';
import { type CallState, checkApproval } from './approval.js';
import { validate } from './arguments.js';
import { callFacts } from './call-facts.js';
import { failedCall, type Outcome } from './outcomes.js';
import { thrownOutcome } from './tool-body.js';

export interface CallRequest {
  readonly name: string;
  /** Undefined if a model named a tool that was not on offer. */
  readonly tool: Tool | undefined;
  /** All that was on offer, if the tool is still to be found in a source. */
  readonly offered?: readonly (Tool | ToolSource)[] | undefined;
  /** Present if a recorded call needs no tool to say where it stands. */
  readonly settled?: 'waiting' | Outcome | undefined;
  /** Undefined if a model's arguments are not JSON. */
  readonly input: unknown;
  /** Present if a model asked for the call. */
  readonly id?: string;
  /** Present if the model's answer ended in a way that lets none of its calls run. */
  readonly refusal?: Outcome | undefined;
}

/** Records a call if it is new, and takes it through validation and the gate. */
export async function validateCall(
  invocation: AgentInvocation,
  id: string,
  request: CallRequest,
  stepKey: StepKey,
): Promise<CallState> {
  const { turn } = invocation.execution;
  const isNew = !turn.calls.get(id)?.checked;
  const callState =
    (isNew && (await record(invocation, id, request, stepKey))) || (await validateRecorded(invocation, id, request));
  // Every refusal says that nothing ran, which is not true of a call that had begun before.
  const isRefused = callState !== 'waiting' && 'ok' in callState;
  return isRefused && hasBegun(turn.call(id)) ? failedCall('outcome-unknown') : callState;
}

async function validateRecorded(
  invocation: AgentInvocation,
  id: string,
  { tool, input }: CallRequest,
): Promise<CallState> {
  if (invocation.closed) return 'waiting';
  const call = invocation.execution.turn.call(id);
  if (call.checked?.refusal) return call.checked.refusal;
  // A new release may have dropped the tool, or moved it between the host and the page.
  if (!tool || Boolean(call.checked?.frontend) !== (tool.runsIn === 'page')) return failedCall('unknown-tool');
  // The page or the sub-agent has its arguments already.
  if (call.awaitingClient || (call.agent && tool.runsIn === 'agent')) return { args: call.args };
  if (call.running && !tool.idempotent) return failedCall('outcome-unknown');
  try {
    return await checkApproval({ invocation, call, tool, input });
  } catch (error) {
    return thrownOutcome(invocation, call, error);
  }
}

/** Writes the `call` record, with the gate's verdict. Returns the call's state, unless it has a gate to pass. */
async function record(
  invocation: AgentInvocation,
  id: string,
  request: CallRequest,
  stepKey: StepKey,
): Promise<CallState | undefined> {
  const { execution } = invocation;
  const { name, tool, input } = request;
  const { callState, gated, args } = await judge(request, callFacts(invocation, id)).catch(
    (error: unknown): Judgement => ({ callState: thrownOutcome(invocation, { id, name }, error) }),
  );
  if (invocation.closed) return 'waiting';
  const direct = request.id ? undefined : { messageId: execution.runContext.newId('msg'), input };
  const frontend = tool?.runsIn === 'page' || undefined;
  const idempotent = (frontend && tool?.idempotent) || undefined;
  const converts = frontend && tool?.toModelOutput && true;
  const refusal = 'ok' in callState ? callState : undefined;
  const verdict = { args, gated, refusal, frontend, idempotent, converts, origin: tool?.origin };
  execution.writer.append({ type: 'call', id, name, direct, ...verdict, ...stepKey });
  return gated ? undefined : callState;
}

interface Judgement {
  readonly callState: Exclude<CallState, 'waiting'>;
  readonly gated?: true | undefined;
  /** The picture to record. */
  readonly args?: unknown;
}

async function judge({ tool, input, refusal }: CallRequest, facts: CallFacts): Promise<Judgement> {
  if (refusal || !tool) return { callState: refusal ?? failedCall('unknown-tool') };
  const checked = await validate(tool, input);
  if (!checked.ok) return { callState: failedCall('invalid-arguments', checked.problem) };
  const callState = { args: checked.value };
  const gated = (await tool.needsApproval(checked.value, facts)) ? true : undefined;
  if (gated || tool.runsIn === 'page') return { callState, gated, args: pictureOf(checked.value, input) };

  // Nobody is shown the arguments, so a picture is needed only to run again with the same ones.
  const mayRunAgain = tool.runsIn === 'host' && (tool.idempotent || tool.prepare);
  const args = mayRunAgain ? pictureOf(checked.value, input) : input;
  return { callState, args: sameJson(args, input) ? undefined : args };
}
