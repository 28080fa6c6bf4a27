import { sameJson, toJson } from '../../shared/json.js';
import { isAsyncIterable } from '../../shared/waiting.js';
import type { Agent, MaybePromise, ModelCall, ModelRequest, Run, Tool } from '../definitions.js';
import { RunFailure } from '../failures.js';
import type { RecordOf, Settled, StepKey, TurnRecord } from '../log/records.js';
import { scopeMessages, textOf } from '../model/conversation.js';
import { bytesOf } from '../model/files.js';
import { modelStep } from '../model/model-step.js';
import { textStep } from '../model/text-step.js';
import { parked } from '../scheduling.js';
import { answerModelCall, callTool } from '../tools/tool-call.js';
import { AgentInvocation } from './agent-invocation.js';
import { redoStateChanges } from './agent-state.js';
import { type Entry, signatureOf } from './journal.js';
import { askStep } from './questions.js';
import { activityRecord, stateRecord } from './shared-values.js';

type Attempt = Settled & { readonly cause?: unknown };

/** Runs an invocation's agent function. Its ending counts only once the journal is consumed: an earlier one has diverged. */
export async function runAgentFunction(invocation: AgentInvocation): Promise<Attempt> {
  let ending: () => unknown;
  try {
    const value = await invocation.agent.run(runHandle(invocation));
    ending = () => value;
  } catch (error) {
    ending = () => Promise.reject(error);
  }
  await invocation.live();
  return attempt(invocation, ending);
}

function runHandle(invocation: AgentInvocation): Run {
  const { execution, scope } = invocation;
  const { thread, turn, journal, runContext } = execution;
  const messages = () => scopeMessages(thread.history, turn, scope, journal.cursor);
  const call = (tool: Tool | ModelCall, args?: unknown) =>
    'runsIn' in tool ? callTool(invocation, tool, args, agentStep) : answerModelCall(invocation, tool, agentStep);

  return {
    signal: invocation.signal,
    context: turn.start.context,
    thread: runContext.thread,
    get input() {
      const asked = messages().findLast((message) => message.role === 'user');
      return textOf(asked?.content ?? '');
    },
    get state() {
      return execution.seenState;
    },
    get locals() {
      return runContext.locals();
    },
    messages,
    call: call as Run['call'],
    model: ((request: ModelRequest) => modelStep(invocation, request)) as Run['model'],
    ask: (question) => askStep(invocation, question) as never,
    agent: (agent, input) => agentStep(invocation, agent, input),
    once: (name, compute) => onceStep(invocation, name, compute),
    step: (name, work) => visibleStep(invocation, name, work),
    text: ((text) =>
      isAsyncIterable<string>(text) ? textStep(invocation, text) : say(invocation, String(text))) as Run['text'],
    readFile: (attachment) => bytesOf(attachment, runContext.files),
    custom(name, value) {
      const json = toJson(value) ?? null;
      emit(invocation, 'custom', name, (stepKey) => ({ type: 'custom', name, value: json, ...stepKey }));
    },
    report(name, value) {
      const json = toJson(value);
      emit(invocation, 'diagnostic', name, (stepKey) => ({ type: 'diagnostic', name, value: json, ...stepKey }));
    },
    markLimitReached: () => emit(invocation, 'limit', '', (stepKey) => ({ type: 'limit', ...stepKey })),
    setState: (next) => setState(invocation, next),
    activity(name, content) {
      const json = toJson(content);
      emit(invocation, 'activity', name, (stepKey) => ({ ...activityRecord(invocation, name, json), ...stepKey }));
    },
  };
}

function say(invocation: AgentInvocation, text: string): void {
  const { execution } = invocation;
  emit(invocation, 'text', '', (stepKey) => ({
    type: 'text',
    id: execution.runContext.newId('msg'),
    text,
    ...stepKey,
  }));
  execution.countOutput(text.length + 1);
}

/** A step that returns nothing: written once, and passed over in a replay. */
function emit(
  invocation: AgentInvocation,
  type: TurnRecord['type'],
  name: string,
  build: (stepKey: StepKey) => TurnRecord,
): void {
  const { stepKey, entry } = passOverOrWrite(invocation, signatureOf(type, name), build);
  if (!entry || entry.writtenAt > invocation.answerChangedAt || invocation.closed) return;
  const record = build(stepKey);
  if (!sameJson(gistOf(record), gistOf(entry.record))) invocation.execution.writer.append(record);
}

function setState(invocation: AgentInvocation, next: unknown): void {
  const build = (stepKey: StepKey) => ({ ...stateRecord(invocation.execution, next), ...stepKey });
  const { stepKey, entry } = passOverOrWrite(invocation, signatureOf('state'), build);
  if (!entry) return;
  const change = { at: entry.at, next, stepKey };
  if (entry.at < invocation.answerChangedAt) redoStateChanges(invocation, [change]);
  else invocation.replayedChanges.push(change);
}

function passOverOrWrite(
  invocation: AgentInvocation,
  signature: string,
  build: (stepKey: StepKey) => TurnRecord,
): { readonly stepKey: StepKey; readonly entry: Entry | undefined } {
  const { journal, writer, thread } = invocation.execution;
  const stepKey = invocation.stepKey(signature);
  const entry = journal.find(signature, stepKey);
  if (entry) journal.advanceTo(entry.at);
  else {
    invocation.whenLive(() => {
      const lead = stepKey.scope === undefined ? undefined : journal.leadAt(thread.records.length);
      writer.append(build({ ...stepKey, lead }));
      journal.advanceTo(thread.records.length - 1);
    });
  }
  return { stepKey, entry };
}

function gistOf(record: TurnRecord): unknown {
  if ('text' in record) return record.text;
  return 'change' in record ? record.change : 'value' in record && record.value;
}

async function visibleStep<Value>(
  invocation: AgentInvocation,
  name: string,
  work: () => MaybePromise<Value>,
): Promise<Value> {
  const { journal, writer, turn, runContext } = invocation.execution;
  const signature = signatureOf('step-start', name);
  const stepKey = invocation.stepKey(signature);
  const recorded = journal.find(signature, stepKey)?.record as RecordOf<'step-start'> | undefined;
  const id = recorded?.id ?? runContext.newId('step');
  if (!recorded) invocation.whenLive(() => writer.append({ type: 'step-start', id, name, ...stepKey }));
  try {
    return await work();
  } finally {
    if (!recorded || turn.openSteps.has(id)) invocation.whenLive(() => writer.append({ type: 'step-end', id }));
  }
}

async function onceStep<Value>(
  invocation: AgentInvocation,
  name: string,
  compute: () => MaybePromise<Value>,
): Promise<Value> {
  const { execution } = invocation;
  const signature = signatureOf('once', name);
  const stepKey = invocation.stepKey(signature);
  const entry = execution.journal.request(signature, stepKey);
  if (entry?.finished) {
    await invocation.receive(entry.finished.promise);
    return unwrap(entry.record as RecordOf<'once'>);
  }
  await invocation.live();
  const { cause, ...settled } = await execution.work(() => attempt(invocation, compute));
  await invocation.receive(
    invocation.closed ? parked() : execution.finish({ type: 'once', name, ...stepKey, ...settled }),
  );
  return unwrap({ ...settled, cause });
}

async function agentStep<Result>(
  invocation: AgentInvocation,
  agent: Agent<Result>,
  input?: string,
  callId?: string,
): Promise<Result> {
  const { execution } = invocation;
  const { journal, writer, turn, runContext } = execution;
  const signature = signatureOf('agent-start', callId ?? agent.name);
  const stepKey = invocation.stepKey(signature);
  const entry = journal.request(signature, stepKey);
  const id = (entry?.record as RecordOf<'agent-start'> | undefined)?.id ?? runContext.newId('agent');
  if (entry?.finished) {
    await invocation.receive(entry.finished.promise);
    return unwrap(turn.scope(id).end ?? {});
  }
  // In a replay too the caller's code goes on first, and the sub-agent reads what its siblings had done by then.
  await (entry ?? invocation.live());
  if (invocation.closed) return parked();
  journal.advanceTo(entry?.sees ?? 0);
  writer.adoptPolicy(agent.redact);
  if (!entry) {
    const { name, description } = agent;
    writer.append({ type: 'agent-start', id, name, description, input, callId, ...stepKey });
  }

  const scope = turn.scope(id);
  const { cause, ...settled } = await runAgentFunction(new AgentInvocation(execution, scope, agent));
  await execution.work(() => execution.stopScope(scope));
  if (invocation.closed) return parked();
  await invocation.receive(execution.finish(...execution.closingRecords(scope), { type: 'agent-end', id, ...settled }));
  return unwrap({ ...settled, cause });
}

async function attempt(invocation: AgentInvocation, work: () => unknown): Promise<Attempt> {
  try {
    return { value: toJson(await work()) };
  } catch (error) {
    const failure = invocation.failureOf(error);
    return { failure: failure.code, cause: failure.cause };
  }
}

function unwrap<Value>({ value, failure, cause }: Attempt): Value {
  if (failure) throw new RunFailure(failure, { cause });
  return toJson(value) as Value;
}
