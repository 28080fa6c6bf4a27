import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Prompt,
  LanguageModelV3ToolResultPart,
} from '@ai-sdk/provider';
import { GO_ON } from '../../engine/model/prompt/build-prompt.js';
import { standsForFile } from '../../engine/model/prompt/file-parts.js';
import type { CallError } from '../../engine/tools/outcomes.js';
import { isObject, type JsonObject } from '../../shared/json.js';
import type { ScriptResult } from './script.js';
import type { ScriptTurn } from './turn.js';

/** What a prompt alone tells, for a caller such as the AI SDK's `generateText`. */
export function turnInPrompt({ prompt, tools = [] }: LanguageModelV3CallOptions): ScriptTurn {
  const askedAt = prompt.findLastIndex(
    ({ role, content }) => role === 'user' && !content.some((part) => part.type === 'text' && part.text === GO_ON),
  );
  const asked = prompt[askedAt];
  const parts = asked?.role === 'user' ? asked.content : [];
  const since = prompt.slice(askedAt + 1);
  const results = resultsIn(since);
  const rounds = since.filter(({ role }) => role === 'tool').length;
  return {
    input: parts
      .flatMap((part) => (part.type === 'text' && !standsForFile(part) ? part.text : []))
      .join('\n')
      .trim(),
    last: results.at(-1),
    results: () => results,
    rounds,
    hasCalled: rounds > 0,
    tools: new Map(tools.map(({ name }) => [name, undefined])),
    hasAllTools: true,
    hosted: undefined,
    warn: console.warn,
  };
}

function resultsIn(messages: LanguageModelV3Prompt): ScriptResult[] {
  const inputs = new Map<string, unknown>();
  const results: ScriptResult[] = [];
  for (const { content } of messages) {
    for (const part of typeof content === 'string' ? [] : content) {
      if (part.type === 'tool-call') inputs.set(part.toolCallId, part.input);
      if (part.type === 'tool-result') results.push(resultOf(part, inputs.get(part.toolCallId)));
    }
  }
  return results;
}

function resultOf({ toolName: name, output }: LanguageModelV3ToolResultPart, input: unknown): ScriptResult {
  const sent: unknown = 'value' in output ? output.value : undefined;
  const fields = isObject(sent) ? sent : {};
  const edited = 'editedArgs' in fields && 'note' in fields;
  const ok = !/^(error|execution)-/.test(output.type);
  const error = ok ? undefined : (fields.error as CallError | undefined);
  const value = ok ? (edited ? fields.result : sent) : undefined;
  const denied = error?.kind === 'approval-denied' || output.type === 'execution-denied';
  return { name, ok, value, error, denied, edited, args: (edited ? fields.editedArgs : input) as JsonObject };
}
