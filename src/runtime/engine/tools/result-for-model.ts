import { kindOf, toJson } from '../../shared/json.js';
import type { Tool, ToolModelContent } from '../definitions.js';
import type { Attachment } from '../events/events.js';
import { WITHHELD } from '../log/closing.js';
import type { ResultForModel } from '../log/records.js';
import type { Call } from '../log/turn.js';
import { keepFile } from '../model/files.js';
import type { AgentInvocation } from '../replay/agent-invocation.js';
import type { ThreadFiles } from '../run-context.js';

/** What a tool's `toModelOutput` makes of its result. */
export async function resultForModel(
  invocation: AgentInvocation,
  call: Pick<Call, 'id' | 'name'>,
  tool: Tool,
  input: unknown,
  output: unknown,
): Promise<ResultForModel> {
  try {
    const given = await tool.toModelOutput?.({ toolCallId: call.id, input, output: toJson(output) });
    switch (given?.type) {
      case 'text':
      case 'error-text':
        return { type: given.type, value: String(given.value) };
      case 'json':
      case 'error-json':
        return { type: given.type, value: toJson(given.value) ?? null };
      case 'execution-denied':
        return { type: 'error-text', value: given.reason ?? 'The call was denied.' };
      case 'content': {
        const { files } = invocation.execution.runContext;
        return { type: 'content', value: await Promise.all(given.value.map((part) => contentPart(part, files))) };
      }
      default:
        throw new TypeError(
          `\`toModelOutput\` must return { type: 'text' | 'json' | 'content', value }, but it returned ${kindOf(given)}.`,
        );
    }
  } catch (error) {
    invocation.report(error, call);
    return WITHHELD;
  }
}

async function contentPart(
  part: ToolModelContent,
  files: ThreadFiles,
): Promise<{ type: 'text'; text: string } | Attachment> {
  if (part.type === 'text') return { type: 'text', text: String(part.text) };
  const file = await keepFile(part, files);
  if (file) return file;
  throw new TypeError(`\`toModelOutput\` gave a part of the type "${part.type}". Give text, a file's data or its URL.`);
}
