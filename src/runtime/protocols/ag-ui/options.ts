import type { AdapterHost } from '../../host/http/adapter.js';
import type { SseFraming } from '../../host/http/framing.js';
import { assertBooleans, assertEach, assertKnownOptions } from '../../shared/option-checks.js';
import type { AgUiEvent } from './ag-ui-event.js';
import type { InputRules } from './input-filter.js';
import type { Disclosure } from './serializer.js';

export interface AgUiOptions extends Disclosure, InputRules {}

export function assertAgUiOptions(options: AgUiOptions): void {
  const { accept = {}, unlisted, reasoning } = options;
  assertKnownOptions('agUi()', options, ['accept', 'unlisted', 'custom', 'toolErrors', 'reasoning']);
  assertKnownOptions('`accept`', accept, ['state', 'context']);
  assertEach(
    '`accept`',
    accept,
    'a function, such as (sent) => schema.parse(sent)',
    (value) => typeof value === 'function',
  );
  assertEach('agUi()', { unlisted }, "'ignore' or 'refuse'", (value) => value === 'ignore' || value === 'refuse');
  assertBooleans('agUi()', { reasoning });
}

/** What the adapter needs in order to answer one request. */
export interface Exchange {
  readonly host: AdapterHost;
  readonly options: AgUiOptions;
  readonly framing: SseFraming<AgUiEvent>;
}
