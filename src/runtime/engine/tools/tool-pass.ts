import { toJson } from '../../shared/json.js';
import { deferred } from '../../shared/waiting.js';
import type { HostTool, PrepareContext } from '../definitions.js';
import { type Ask, type Call, required } from '../log/turn.js';
import type { AgentInvocation } from '../replay/agent-invocation.js';
import { type AnyQuestion, askInTool } from '../replay/questions.js';
import { changesAt, RepeatedChanges } from '../replay/repeated-changes.js';
import { activityRecord, stateRecord } from '../replay/shared-values.js';
import { parked } from '../scheduling.js';
import { callFacts } from './call-facts.js';
import type { Outcome } from './outcomes.js';

/** Why a tool's code was left: a question waits for the person, `execute` asked one and may not, or time ran out. */
export type Halt = 'waiting' | 'may-not-ask' | 'timed-out';

/** One pass through a host tool's `prepare` and `execute`, and the context that both are given. */
export class ToolPass {
  phase: 'preparing' | 'executing' | 'over' = 'preparing';
  readonly #invocation: AgentInvocation;
  readonly #call: Call;
  readonly #tool: HostTool;
  readonly #unasked: Ask[];
  readonly #repeats: RepeatedChanges;
  readonly #halted = deferred<Halt>();
  readonly #asking: Promise<unknown>[] = [];
  readonly #timeout: AbortController | undefined;

  constructor(invocation: AgentInvocation, call: Call, tool: HostTool) {
    const { execution } = invocation;
    this.#invocation = invocation;
    this.#call = call;
    this.#tool = tool;
    if (tool.timeoutMs !== undefined) {
      this.#timeout = new AbortController();
      invocation.onClose(() => this.#timeout?.abort(invocation.signal.reason));
    }
    this.#unasked = call.questions.map((id) => required(execution.turn.asks.get(id)));
    const keptChanges = call.changes.filter((at) => at !== undefined);
    this.#repeats = new RepeatedChanges(execution, changesAt(execution, keptChanges));
  }

  get hasAsked(): boolean {
    return this.#asking.length > 0;
  }

  /** Runs the tool's code until it returns or is parked. A question that it did not await parks it too. */
  run(code: () => unknown): Promise<{ readonly value: unknown } | Halt> {
    const returned = (async () => {
      const value = await code();
      if (this.phase === 'preparing') await Promise.allSettled(this.#asking);
      return { value };
    })();
    const ended = Promise.race([this.#halted.promise, returned]);
    const { timeoutMs } = this.#tool;
    if (timeoutMs === undefined) return ended;
    return ended.finally(this.#invocation.execution.runContext.timers.after(timeoutMs, () => this.#timeOut()));
  }

  #timeOut(): void {
    this.#halted.resolve('timed-out');
    this.#timeout?.abort(new DOMException('The tool has reached its `timeoutMs`.', 'TimeoutError'));
  }

  context(): PrepareContext {
    const { execution, scope, signal } = this.#invocation;
    const { writer } = execution;
    const { id: callId, name: toolName } = this.#call;
    const repeats = this.#repeats;
    return {
      ...callFacts(this.#invocation, callId),
      signal: this.#timeout?.signal ?? signal,
      get state() {
        return repeats.state;
      },
      setState: (next) => this.#setState(next),
      activity: (name, content) => {
        if (!this.#isOver) writer.append({ ...activityRecord(this.#invocation, name, content), callId });
      },
      progress: (payload) => {
        if (this.#isOver) return;
        const value = { toolCallId: callId, toolName, payload: toJson(payload) };
        writer.announce({ type: 'diagnostic', name: 'agui-local.tool_progress', scope: scope.id, value });
      },
      ask: (question) => {
        const asking = this.#ask(question);
        this.#asking.push(asking);
        return asking.then((outcome) => (outcome as never) ?? parked());
      },
    };
  }

  get #isOver(): boolean {
    return this.phase === 'over' || this.#invocation.execution.phase === 'sealed' || this.#call.result !== undefined;
  }

  #setState(next: unknown): void {
    if (this.#isOver) return;
    const { execution } = this.#invocation;
    const { id: callId, changes } = this.#call;
    const base = typeof next === 'function' ? execution.thread.state : this.#repeats.state;
    const overwritten = this.#repeats.take(next);
    if (!overwritten) return;
    if (overwritten.length > 0) {
      // A record of its own, so that the next pass finds the state that this change was built on.
      const positions = new Set<unknown>(overwritten.map(({ at }) => at));
      const withdraws = changes.flatMap((at, nth) => (positions.has(at) ? nth : []));
      execution.writer.append({ ...stateRecord(execution, base), callId, withdraws });
    }
    execution.writer.append({ ...stateRecord(execution, next), callId });
  }

  async #ask(question: AnyQuestion): Promise<Outcome | undefined> {
    if (this.phase === 'executing' && !this.#tool.idempotent) {
      this.#halted.resolve('may-not-ask');
      return undefined;
    }
    const answer = this.#isOver ? undefined : await askInTool(this.#invocation, this.#call, this.#unasked, question);
    if (answer) this.#repeats.forgetBefore(answer.ask.place);
    else this.#halted.resolve('waiting');
    return answer?.outcome;
  }
}
