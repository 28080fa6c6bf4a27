import { onAbort } from '../shared/waiting.js';
import type { Agent } from './definitions.js';
import type { RunSettlement } from './events/events.js';
import { failureCodeOf } from './failures.js';
import { closingRecords } from './log/closing.js';
import type { TurnRecord } from './log/records.js';
import { required } from './log/turn.js';
import { notice } from './model/notices.js';
import { totalUsage } from './model/usage.js';
import { AgentInvocation } from './replay/agent-invocation.js';
import { Execution } from './replay/execution.js';
import { runAgentFunction } from './replay/run-handle.js';
import type { RunContext } from './run-context.js';
import { refusalAfter } from './tools/outcomes.js';
import { type Accepted, closeScope, startTurn, type TurnPlan } from './turn-plan.js';

export interface RunPlan {
  readonly action: TurnPlan['action'];
  /** The agent for the turn that is open. Undefined if its factory failed or was given up on. */
  readonly agent: Agent | undefined;
  /** Gives the agent for a later turn. */
  agentFor(accepted: Accepted): Promise<Agent>;
  readonly signal: AbortSignal;
}

/** Takes an admitted run to its ending: the open turn first, then a turn for any messages that came with its answers. */
export class RunDriver {
  /** Resolves once the ending is stored. */
  readonly ended: Promise<RunSettlement>;
  readonly #context: RunContext;
  readonly #plan: RunPlan;
  #execution: Execution | undefined;

  constructor(context: RunContext, plan: RunPlan) {
    this.#context = context;
    this.#plan = plan;
    this.ended = this.#drive().catch((error): RunSettlement => {
      context.onError(error);
      return { kind: 'failed', failure: 'ERR_RUN_FAILED' };
    });
  }

  /** An answer that is appended now will be acted on, after `wake`. */
  get takesInput(): boolean {
    return this.#execution?.phase === 'running';
  }

  wake(): void {
    this.#execution?.wake();
  }

  async #drive(): Promise<RunSettlement> {
    const context = this.#context;
    const { action, agent, agentFor, signal } = this.#plan;
    const { thread } = context.writer.log;
    if (action === 'wait') return required(thread.lastRun?.end).settlement;

    let settlement = await this.#executeTurn(agent);
    while (thread.queued.length > 0 && settlement.kind === 'finished' && !signal.aborted) {
      const ended = thread.openTurn;
      try {
        const next = await agentFor({ state: thread.state, context: thread.queued.at(-1)?.context });
        if (ended) closeScope(context, ended);
        startTurn(context, next);
        settlement = await this.#executeTurn(next);
      } catch (error) {
        if (!signal.aborted) context.onError(error);
        settlement = signal.aborted ? { kind: 'cancelled' } : { kind: 'failed', failure: failureCodeOf(error) };
      }
    }
    // The protocol counts a limit that the host imposes as a deliberate stop.
    const wasCutShort = settlement.kind === 'finished' && thread.openTurn?.limitReached;
    if (wasCutShort) noteLimit(context);
    const wasStopped = settlement.kind === 'paused' && signal.aborted;
    const records = endingRecords(context, wasCutShort || wasStopped ? { kind: 'cancelled' } : settlement);
    await context.writer.store(...records);
    return required(thread.lastRun?.end).settlement;
  }

  async #executeTurn(agent: Agent | undefined): Promise<RunSettlement> {
    const { signal } = this.#plan;
    if (signal.aborted) return { kind: 'cancelled' };
    if (!agent) return { kind: 'failed', failure: 'ERR_RUN_FAILED' };
    const execution = new Execution(this.#context, agent);
    this.#execution = execution;
    const undo = onAbort(signal, () => void execution.end({ kind: 'cancelled' }));
    void runAgentFunction(new AgentInvocation(execution, execution.turn.root, agent)).then(({ value, failure }) =>
      execution.end(failure ? { kind: 'failed', failure } : { kind: 'finished', result: value }),
    );
    return execution.ended.finally(undo);
  }
}

/** Without a notice, the run would look as if the user had stopped it. An answer that ended badly is another cause. */
function noteLimit({ writer }: RunContext): void {
  const finishReason = writer.log.thread.openTurn?.root.messages.at(-1)?.message.end?.finishReason;
  if (finishReason && refusalAfter(finishReason)) return;
  writer.append({ type: 'notice', ...notice('limit-reached', undefined) });
}

/** Begins to end a dead run or a pause as cancelled, without running anything. The caller stores what it returns. */
export function cancelOpenWork(context: RunContext, runId: string): TurnRecord[] {
  const { writer, now } = context;
  if (!writer.log.thread.unendedRun) writer.append({ type: 'run', id: runId, time: now(), frontendTools: [] });
  return endingRecords(context, { kind: 'cancelled' });
}

/** A run's ending and, unless it is a pause, the close of its turn. */
function endingRecords({ writer, newId }: RunContext, ending: RunSettlement): TurnRecord[] {
  const { openTurn: turn, lastRun } = writer.log.thread;
  const settlement = { ...ending, usage: totalUsage(required(lastRun).usage) };
  const closing = turn && ending.kind !== 'paused' ? closingRecords(turn, turn.root, newId) : [];
  return [...closing, { type: 'end', settlement }];
}
