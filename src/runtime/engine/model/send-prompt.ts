import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { sleep } from '../../shared/waiting.js';
import type { AgentInvocation } from '../replay/agent-invocation.js';
import { toolChoiceOf } from './language-model.js';
import { ModelStream } from './model-stream.js';
import { classifyFault } from './provider-faults.js';
import type { ResolvedRequest } from './resolve-request.js';

export type Prompt = LanguageModelV3CallOptions['prompt'];

const DEFAULT_IDLE_TIMEOUT_MS = 5 * 60_000;

/** Sends a prompt until the model begins to answer: again after a passing fault, and whole if it cannot stream. */
export async function sendPrompt(
  invocation: AgentInvocation,
  request: Omit<ResolvedRequest, 'messages' | 'instructions'>,
  prompt: Prompt,
): Promise<ModelStream> {
  const { execution, scope, signal } = invocation;
  const { model, idleTimeoutMs = DEFAULT_IDLE_TIMEOUT_MS, retry: { times = 2, delayMs = 500 } = {} } = request;
  const { toolChoice, ...settings } = request.settings ?? {};
  const tools = request.tools.map(({ name, description, parameters, forProvider }) => ({
    type: 'function',
    name,
    description,
    inputSchema: parameters,
    ...forProvider?.(execution.runContext.locals()),
  }));
  const offer = tools.length > 0 && { tools, ...(toolChoice && { toolChoice: toolChoiceOf(toolChoice) }) };
  const options = { ...settings, ...offer, prompt } as LanguageModelV3CallOptions;
  let streams = request.stream !== false && model.doStream !== undefined;

  for (let retries = 0; ; ) {
    try {
      return await ModelStream.open(invocation, { model, options, streams, idleTimeoutMs, origin: request.origin });
    } catch (error) {
      const { kind, code, retryAfterMs } = classifyFault(error);
      if (streams && kind === 'no-streaming') streams = false;
      else if (invocation.closed || retryAfterMs === undefined || retries >= times) throw error;
      else {
        const waitMs = Math.max(retryAfterMs, Math.round(delayMs * 2 ** retries++ * (0.75 + Math.random() / 2)));
        const value = { attempt: retries, maxAttempts: times, waitMs, code };
        execution.writer.announce({ type: 'diagnostic', name: 'agui-local.retry', scope: scope.id, value });
        await sleep(waitMs, signal, execution.runContext.timers);
      }
    }
  }
}
