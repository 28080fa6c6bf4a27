import type { HostTool, ToolContext } from './definitions.js';
import type { Execution } from './execution.js';
import type { Frame } from './frame.js';
import { toJson } from './json.js';
import { failedCall, type Outcome, ToolError } from './outcomes.js';
import { askInTool } from './questions.js';
import { deferred, parked } from './scheduling.js';
import { activityRecord, stateRecord } from './shared-values.js';
import type { Call } from './turn.js';

/** Runs a host tool's body, once its start is in the store. */
export async function runToolBody(
  frame: Frame,
  call: Call,
  tool: HostTool,
  args: unknown,
): Promise<Outcome | 'waiting'> {
  const { execution } = frame;
  if (call.questions.some((id) => !execution.turn.asks.get(id)?.answer)) return 'waiting';
  const wasRunning = call.running;
  await execution.writer.store({ type: 'started', id: call.id });
  if (frame.closed) return failedCall(wasRunning ? 'outcome-unknown' : 'cancelled');

  const asking = deferred<'waiting'>();
  let isOver = false;
  const context = toolContext(
    frame,
    call,
    () => isOver || execution.sealed || call.result !== undefined,
    () => asking.resolve('waiting'),
  );
  let value: unknown;
  try {
    const running = Promise.resolve(tool.execute(args, context)).then((result) => [result]);
    const finished = await Promise.race([running, asking.promise]);
    if (finished === 'waiting') return finished;
    [value] = finished;
  } catch (error) {
    // A request that was aborted may still have arrived. Only a ToolError says that nothing was done.
    const wasCutShort = frame.closed && !(error instanceof ToolError);
    return wasCutShort ? failedCall('outcome-unknown') : thrownOutcome(execution, error);
  } finally {
    isOver = true;
  }
  try {
    return { ok: true, value: toJson(value) };
  } catch (error) {
    execution.environment.onError(error);
    return failedCall('invalid-output', 'The tool ran, but its result is not JSON.');
  }
}

export function thrownOutcome({ environment }: Execution, error: unknown): Outcome {
  if (error instanceof ToolError) return failedCall('rejected', error.message);
  environment.onError(error);
  // Withheld text is not even stored: a model could repeat it, and in a browser the page can read the log.
  if (!environment.servesToolErrors) return failedCall('tool-failed');
  return failedCall('tool-failed', error instanceof Error ? error.message : String(error));
}

function toolContext(frame: Frame, call: Call, isOver: () => boolean, onAsk: () => void): ToolContext {
  const { execution, scope } = frame;
  const { writer, thread, turn, environment } = execution;
  // A body that runs again after a question or a crash makes its earlier changes again: they are in the log already.
  let changesToSkip = call.changes;
  let questions = 0;
  const change = (build: () => ReturnType<typeof stateRecord | typeof activityRecord>) => {
    const record = isOver() || changesToSkip-- > 0 ? undefined : build();
    if (record) writer.append({ ...record, callId: call.id });
  };
  return {
    callId: call.id,
    signal: frame.controller.signal,
    context: turn.start.context,
    thread: environment.thread,
    get state() {
      return thread.state;
    },
    setState: (next) => change(() => stateRecord(execution, next)),
    activity: (name, content) => change(() => activityRecord(frame, name, content)),
    progress(payload) {
      if (isOver()) return;
      const value = { toolCallId: call.id, toolName: call.name, payload: toJson(payload) };
      writer.announce({ type: 'diagnostic', name: 'agui-local.tool_progress', scope: scope.id, value });
    },
    async ask(question) {
      const outcome = isOver() ? undefined : await askInTool(frame, call, questions++, question);
      if (outcome) return outcome as never;
      onAsk();
      return parked();
    },
  };
}
