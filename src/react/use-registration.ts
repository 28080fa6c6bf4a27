import { useEffect } from 'react';
import { isSchema } from '../runtime/client/frontend-tools/check-arguments.js';
import type { AgUiThread, FrontendToolRegistration } from '../runtime/client/types.js';
import { useLatest } from './use-slice.js';

/** Offers a tool while the component is mounted. Apps write its description and schema inline, so the latest are read. */
export function useRegistration(owner: Pick<AgUiThread, 'registerTool'>, tool: FrontendToolRegistration): void {
  const { name, handler } = tool;
  const latest = useLatest(tool);
  const hasSchema = isSchema(tool.parameters);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the calls that are waiting must go through a schema that comes late
  useEffect(
    () =>
      owner.registerTool({
        name,
        handler,
        get description() {
          return latest.current.description;
        },
        get parameters() {
          return latest.current.parameters;
        },
        get idempotent() {
          return latest.current.idempotent;
        },
      }),
    [owner, name, handler, hasSchema, latest],
  );
}
