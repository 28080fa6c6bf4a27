import { useCallback, useEffect, useReducer, useRef } from 'react';
import type {
  ArgsOf,
  FrontendToolRegistration,
  PendingCall,
  ResultOf,
  ToolShape,
  UntypedTool,
} from '../runtime/client/types.js';
import { type ThreadChoice, useThread } from './provider.js';
import { useLatest, useSlice } from './use-slice.js';

export type FrontendToolHandler<Tool extends ToolShape> = (
  args: ArgsOf<Tool>,
  call: { readonly callId: string; readonly signal: AbortSignal },
) => ResultOf<Tool> | Promise<ResultOf<Tool>>;

export interface FrontendToolOptions extends ThreadChoice, Omit<FrontendToolRegistration, 'name' | 'handler'> {}

export interface FrontendToolCalls<Tool extends ToolShape> {
  /** The tool's calls that have no result yet. */
  readonly calls: readonly PendingCall<ArgsOf<Tool>>[];
  /** Answers a call, given as itself or by its id. An `Error` fails it. */
  respond(call: string | { readonly id: string }, result: ResultOf<Tool> | Error): Promise<void>;
}

/** React may be holding renders back, as it does inside a test's `act`. */
const COMMIT_PATIENCE_MS = 50;

/** Offers a tool while the component is mounted. A person answers its calls, through `respond`. */
export function useFrontendTool<Tool extends ToolShape = UntypedTool>(
  name: Tool['name'],
  options?: FrontendToolOptions,
): FrontendToolCalls<Tool>;
/** Offers a tool while the component is mounted. The handler of the latest render answers each call, once. */
export function useFrontendTool<Tool extends ToolShape = UntypedTool>(
  name: Tool['name'],
  handler: FrontendToolHandler<Tool>,
  options?: FrontendToolOptions,
): FrontendToolCalls<Tool>;
export function useFrontendTool(
  name: string,
  second?: FrontendToolHandler<UntypedTool> | FrontendToolOptions,
  third?: FrontendToolOptions,
): FrontendToolCalls<UntypedTool> {
  const handler = typeof second === 'function' ? second : undefined;
  const options = (typeof second === 'function' ? third : (second ?? third)) ?? {};
  const thread = useThread('useFrontendTool', options);
  const latest = useLatest({ ...options, handler });
  const nextCommit = useNextCommit();
  const hasHandler = handler !== undefined;

  useEffect(() => {
    const handle: FrontendToolHandler<UntypedTool> = async (args, call) => {
      // The call before this one may have set state that has not rendered yet.
      await nextCommit();
      call.signal.throwIfAborted();
      return latest.current.handler?.(args, call);
    };
    return thread.registerTool({
      name,
      handler: hasHandler ? handle : undefined,
      get description() {
        return latest.current.description;
      },
      get parameters() {
        return latest.current.parameters;
      },
      get idempotent() {
        return latest.current.idempotent;
      },
    });
  }, [thread, name, hasHandler, latest, nextCommit]);

  const calls = useSlice(thread, ({ pendingCalls }) => pendingCalls.filter((call) => call.name === name));
  const respond = useCallback<FrontendToolCalls<UntypedTool>['respond']>(
    (call, result) => thread.respond(typeof call === 'string' ? call : call.id, result),
    [thread],
  );
  return { calls: calls as FrontendToolCalls<UntypedTool>['calls'], respond };
}

/** Returns a function that renders the component, and resolves once that has committed. */
function useNextCommit(): () => Promise<void> {
  const [renders, render] = useReducer((count: number) => count + 1, 0);
  const waiting = useRef<(() => void)[]>([]);
  useEffect(() => {
    if (renders > 0) for (const resolve of waiting.current.splice(0)) resolve();
  }, [renders]);
  return useCallback(
    () =>
      new Promise((resolve) => {
        waiting.current.push(resolve);
        setTimeout(resolve, COMMIT_PATIENCE_MS);
        render();
      }),
    [],
  );
}
