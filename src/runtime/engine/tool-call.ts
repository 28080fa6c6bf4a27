import { replyOutcome, resultRecord } from './closing.js';
import { parseArguments } from './conversation.js';
import type { Agent, FrontendTool, ModelCall, Tool } from './definitions.js';
import { RunFailure } from './failures.js';
import type { Frame } from './frame.js';
import { passGate, shownArguments } from './gate.js';
import { signatureOf } from './journal.js';
import { toJson } from './json.js';
import { failedCall, type Outcome } from './outcomes.js';
import type { RecordOf, Reply, StepMark } from './records.js';
import { parked } from './scheduling.js';
import { check } from './schemas.js';
import { runToolBody, thrownOutcome } from './tool-body.js';
import { required, summaryOf } from './turn.js';

export type RunSubAgent = (frame: Frame, agent: Agent, input: string, callId: string) => Promise<unknown>;

interface CallRequest {
  /** Undefined if a model named a tool that was not on offer. */
  readonly tool: Tool | undefined;
  /** Undefined if a model's arguments are not JSON. */
  readonly input: unknown;
  /** Present if a model asked for the call. */
  readonly id?: string;
}

/** Where a call stands: ready to run with these arguments, waiting for an answer, or over. */
type Standing = { readonly args: unknown } | 'waiting' | Outcome;

/** `run.call(tool, args)` */
export function callTool(frame: Frame, tool: Tool, args: unknown, runSubAgent: RunSubAgent): Promise<Outcome> {
  if (tool.runsIn === 'page' && !frame.agent.tools.includes(tool)) {
    throw new TypeError(`Add the frontend tool "${tool.name}" to the \`tools\` of the agent "${frame.agent.name}".`);
  }
  const input = toJson(args ?? {});
  return callStep(frame, signatureOf('call', tool.name, input), { tool, input }, runSubAgent);
}

/** `run.call(modelCall)`. A second `run.call` for it shares the first one's result. */
export function answerModelCall(frame: Frame, { id }: ModelCall, runSubAgent: RunSubAgent): Promise<Outcome> {
  const asked = frame.modelCalls.get(id);
  if (!asked)
    throw new TypeError("`run.call` takes a tool and its arguments, or a call from this agent's `run.model`.");
  const { text, call } = required(frame.execution.turn.parts.get(id));
  const input = call?.incomplete ? undefined : parseArguments(text)?.value;
  asked.outcome ??= callStep(frame, signatureOf('call', id), { tool: asked.tool, input, id }, runSubAgent);
  return asked.outcome;
}

async function callStep(
  frame: Frame,
  signature: string,
  request: CallRequest,
  runSubAgent: RunSubAgent,
): Promise<Outcome> {
  const { execution } = frame;
  const { journal, turn } = execution;
  const { tool } = request;
  const mark = frame.mark(signature);
  const entry = journal.request(signature, mark);
  const id = (entry?.record as RecordOf<'call'> | undefined)?.id ?? request.id ?? execution.environment.newId('call');
  const outcomeOnceReceived = async (finished: Promise<void>) => {
    await frame.receive(finished);
    return toJson(required(turn.call(id).result).outcome);
  };
  const finish = (outcome: Outcome): Promise<void> => {
    const call = turn.calls.get(id);
    if (execution.sealed || !call) return parked();
    if (call.result) return journal.finish(call.result.at, Promise.resolve());
    return execution.finish(resultRecord(call, outcome, execution.environment.newId));
  };
  if (entry?.finished) return outcomeOnceReceived(entry.finished.promise);

  // A sub-agent that had started has steps of its own in the journal, so it cannot wait for the journal to be consumed.
  const isReplaying = tool?.runsIn === 'agent' && [...turn.scopes.values()].some(({ start }) => start?.callId === id);
  if (!isReplaying) await frame.live();

  const step = await execution.work(async () => {
    const standing = await clear(frame, id, request, mark);
    if (standing === 'waiting' || frame.closed) return undefined;
    if ('ok' in standing) return { finished: finish(standing) };
    if (tool?.runsIn === 'agent') return { agent: tool.agent, input: () => tool.prompt(standing.args) };
    const call = turn.call(id);
    const working =
      tool?.runsIn === 'host' ? runToolBody(frame, call, tool, standing.args) : takeReply(required(tool), call.reply);
    return execution.protect(
      frame.scope,
      working.then((outcome) => (outcome === 'waiting' ? undefined : { finished: finish(outcome) })),
    );
  });
  if (!step) return execution.wait();
  if (step.finished) return outcomeOnceReceived(step.finished);

  let outcome: Outcome;
  try {
    outcome = { ok: true, value: await runSubAgent(frame, step.agent, step.input(), id) };
  } catch (error) {
    outcome = error instanceof RunFailure ? failedCall('tool-failed') : thrownOutcome(execution, error);
  }
  await frame.live();
  return outcomeOnceReceived(finish(outcome));
}

/** Records a call if it is new, and takes it through validation and the gate. */
async function clear(frame: Frame, id: string, request: CallRequest, mark: StepMark): Promise<Standing> {
  const { execution } = frame;
  const { tool, input } = request;
  const known = execution.turn.calls.get(id);
  if (known?.result) return known.result.outcome;
  if (known?.running && !known.checked?.frontend && !tool?.idempotent) return failedCall('outcome-unknown');

  let standing = known?.checked ? undefined : await record(frame, id, request, mark);
  if (frame.closed) return 'waiting';
  const call = execution.turn.call(id);
  if (call.checked?.refusal || !tool) return call.checked?.refusal ?? failedCall('unknown-tool');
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

async function takeReply(tool: Tool, reply: Reply | undefined): Promise<Outcome | 'waiting'> {
  if (!reply) return 'waiting';
  const { output } = tool as FrontendTool;
  const outcome = replyOutcome(reply);
  if (!outcome.ok || !output) return outcome;
  try {
    const checked = await check(output, outcome.value);
    // A bare string such as `42` may have been read as JSON.
    const accepted = checked.ok ? checked : await check(output, reply.content);
    if (accepted.ok) return { ok: true, value: toJson(accepted.value) };
    return failedCall('invalid-output', checked.ok ? undefined : checked.problem);
  } catch {
    return failedCall('invalid-output');
  }
}
