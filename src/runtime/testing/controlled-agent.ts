import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { Agent, HostTool, ModelCall, ModelRequest, Run, Tool, ToolSource } from '../engine/definitions.js';
import { RunFailure } from '../engine/failures.js';
import type { LanguageModel } from '../engine/model/language-model.js';
import { ToolError } from '../engine/tools/outcomes.js';
import { isSource } from '../engine/tools/tool-sources.js';
import { overriding } from '../shared/overriding.js';
import { sleep } from '../shared/waiting.js';
import { fieldOf, phraseEnd } from './points.js';
import { type TestControls, type ToolExecution, wordMs } from './test-controls.js';

/** A tool takes as long as this many words. */
const WORDS_PER_TOOL = 10;

export class InjectedError extends Error {
  override readonly name = 'InjectedError';
}

/** The same agent, with every model and tool that it or its sub-agents use paced, paused and watched by the test. */
export function controlledAgent(root: Agent, controls: TestControls): Agent {
  const { hold, faults } = controls;
  // A run lists a source once, and knows it by its identity.
  const sources = new WeakMap<ToolSource, ToolSource>();
  // Models and tools wait, and never the agent function: the engine takes a replay that stalls for one that diverged.
  async function wait(words: number, signal: AbortSignal | undefined): Promise<void> {
    const ms = words * wordMs(controls.pace);
    if (ms > 0) await sleep(ms, signal);
    await hold.whileAgentPaused(signal);
  }

  function agent<Result>(given: Agent<Result>): Agent<Result> {
    return {
      ...given,
      tools: given.tools.map(tool),
      toolSources: given.toolSources.map(source),
      run: (run) => given.run(handle(run, given.name)),
    };
  }

  function handle(run: Run, agentName: string): Run {
    const call = (called: Tool | ModelCall, args?: unknown) =>
      'runsIn' in called ? run.call(tool(called), args) : run.call(called);
    return overriding(run, {
      call: call as Run['call'],
      agent: (inner, input) => run.agent(agent(inner), input),
      model: ((request: ModelRequest) => {
        const tools = request.tools?.map((item) => (isSource(item) ? source(item) : tool(item)));
        return run.model({ ...request, model: model(request.model, agentName), tools });
      }) as Run['model'],
    });
  }

  function tool(given: Tool): Tool {
    if (given.runsIn === 'agent') return { ...given, agent: agent(given.agent) };
    return given.runsIn === 'host' ? { ...given, execute: watched(given) } : given;
  }

  function source(given: ToolSource): ToolSource {
    const controlled = sources.get(given) ?? {
      listTools: () => given.listTools().then(({ tools, errors }) => ({ tools: tools.map(tool), errors })),
    };
    sources.set(given, controlled);
    return controlled;
  }

  function watched(given: HostTool): HostTool['execute'] {
    const { name } = given;
    return async (args, context) => {
      const { callId, signal } = context;
      if (fieldOf(hold.point, 'args') === name && !hold.shownCalls.has(callId)) hold.pauseAgent();
      await wait(WORDS_PER_TOOL, signal);
      if (signal.aborted) throw new ToolError('The run was stopped before the tool ran.');
      const execution: ToolExecution = { name, args, callId };
      controls.executions.push(execution);
      try {
        if (faults.take('tool-error', (fault) => (fault.tool ?? name) === name)) {
          throw new InjectedError(`The tool "${name}" failed.`);
        }
        execution.result = await given.execute(args, context);
        return execution.result;
      } catch (error) {
        execution.error = error;
        throw error;
      } finally {
        if (fieldOf(hold.point, 'result') === name) await hold.pauseAgentHere(signal);
      }
    };
  }

  function model(given: LanguageModel, agentName: string): LanguageModel {
    function noted(options: LanguageModelV3CallOptions): LanguageModelV3CallOptions {
      const { prompt, tools = [], abortSignal: _, ...rest } = options;
      // The engine's own symbols are no settings.
      const settings = Object.fromEntries(Object.entries(rest));
      controls.modelCalls.push({ agent: agentName, model: given.modelId, prompt, tools, settings });
      return options;
    }
    const doGenerate = (options: LanguageModelV3CallOptions) => (given as LanguageModelV3).doGenerate(noted(options));
    async function doStream(options: LanguageModelV3CallOptions) {
      const result = await (given as LanguageModelV3).doStream(noted(options));
      let text = '';
      const pacing = new TransformStream<LanguageModelV3StreamPart, LanguageModelV3StreamPart>({
        async transform(part, controller) {
          await wait(part.type.endsWith('-delta') ? 1 : 0, options.abortSignal);
          options.abortSignal?.throwIfAborted();
          if (part.type === 'text-delta') {
            if (phraseEnd(hold.point, text, part.delta)) hold.pauseAgent();
            text += part.delta;
          }
          controller.enqueue(part);
        },
      });
      return { ...result, stream: result.stream.pipeThrough(pacing) };
    }
    return overriding(given, { doStream: given.doStream && doStream, doGenerate: given.doGenerate && doGenerate });
  }

  function failIfDue(): void {
    const fault = faults.take('run-error');
    if (fault) throw new RunFailure(fault.code ?? 'ERR_RUN_FAILED');
  }

  const controlled = agent(root);
  return {
    ...controlled,
    async run(run) {
      if (hold.point === 'start') hold.pauseAgent();
      try {
        if (!controls.isResuming) failIfDue();
        const result = await controlled.run(run);
        failIfDue();
        return result;
      } finally {
        // The run of a queued message would otherwise go ahead behind the held ending.
        if (hold.point === 'end') await hold.pauseAgentHere(run.signal);
      }
    },
  };
}
