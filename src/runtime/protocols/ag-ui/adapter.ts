import { invalidInput } from '../../host/host-error.js';
import type { ProtocolAdapter } from '../../host/http/adapter.js';
import { answerCommand } from './commands.js';
import { idsWithUnknownParts, readAgUiRunInput } from './input.js';
import { isFileInInput } from './message-files.js';
import { answerOperation, isOperation } from './operations.js';
import { type AgUiOptions, assertAgUiOptions } from './options.js';
import { agUiSse } from './sse.js';
import { answerStockRun } from './stock-run.js';

/**
 * The adapter for the AG-UI 1.0 protocol. Every handler uses it by default, so call it only to set its options.
 *
 * @example
 * serveAgent({ agent, adapter: agUi({ reasoning: true }) });
 */
export function agUi(options: AgUiOptions = {}): ProtocolAdapter {
  assertAgUiOptions(options);
  return {
    servesToolErrors: options.toolErrors === 'served',
    async handle(_request, host) {
      // An import is a whole thread, so all that follows an `op` counts as files do. Other operations are tiny.
      let isImport = false;
      const body = await host.readJson((path) => {
        isImport ||= host.allowsImport && path[0] === 'op';
        return isImport || isFileInInput(path);
      });
      const exchange = { host, options, framing: host.binaryFraming ?? agUiSse() };
      if (host.keepsThreads && isOperation(body)) return answerOperation(exchange, body);
      if (isImport) throw invalidInput('op', 'is not a field of a RunAgentInput');
      const input = readAgUiRunInput(body);
      if (input.agUiLocal) return answerCommand(exchange, input, input.agUiLocal);
      return answerStockRun(exchange, input, idsWithUnknownParts(body));
    },
  };
}
