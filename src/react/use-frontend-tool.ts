import { useCallback, useEffect, useReducer, useRef, useState } from 'react';
import { isSchema, type Schema } from '../runtime/client/frontend-tools/check-arguments.js';
import type {
  ArgsOf,
  FrontendToolHandler,
  FrontendToolRegistration,
  PendingCall,
  ResultOf,
  ToolOfSchema,
  ToolShape,
  UntypedTool,
} from '../runtime/client/types.js';
import { isString } from '../runtime/shared/json.js';
import { type ThreadChoice, useProvided, useThread } from './provider.js';
import { useRegistration } from './use-registration.js';
import { useLatest, useSlice } from './use-slice.js';

export interface FrontendToolOptions extends ThreadChoice, Omit<FrontendToolRegistration, 'name' | 'handler'> {
  /** Offers the tool in every thread of the client, and handles its calls also in threads that are no longer shown. */
  readonly everyThread?: boolean | undefined;
}

type OptionsWithSchema<Parameters> = FrontendToolOptions & { readonly parameters: Parameters };

export interface FrontendToolCalls<Tool extends ToolShape> {
  /** The tool's calls that have no result yet. */
  readonly calls: readonly PendingCall<ArgsOf<Tool>>[];
  /** Answers a call, given as itself or by its id. An `Error` fails it. */
  respond(call: string | { readonly id: string }, result: ResultOf<Tool> | Error): Promise<void>;
}

/** React may be holding renders back, as it does inside a test's `act`. */
const COMMIT_PATIENCE_MS = 50;

/** Offers a tool that a person answers through `respond`. The schema in `parameters` types its arguments. */
export function useFrontendTool<Parameters extends Schema>(
  name: string,
  options: OptionsWithSchema<Parameters>,
): FrontendToolCalls<ToolOfSchema<Parameters>>;
/**
 * Offers a tool that `handler` answers in the page. The schema in `parameters` types its arguments.
 *
 * @example
 * useFrontendTool('setTheme', ({ theme }) => setTheme(theme), {
 *   description: 'Switch the colour theme.',
 *   parameters: z.object({ theme: z.enum(['light', 'dark']) }),
 * });
 */
export function useFrontendTool<Parameters extends Schema>(
  name: string,
  handler: FrontendToolHandler<ToolOfSchema<Parameters>>,
  options: OptionsWithSchema<Parameters>,
): FrontendToolCalls<ToolOfSchema<Parameters>>;
/**
 * Offers a tool while the component is mounted. A person answers its calls, through `respond`.
 *
 * @example
 * const { calls, respond } = useFrontendTool<typeof pickSeat>('pickSeat');
 * return calls.map((call) => <SeatMap key={call.id} onPick={(seat) => respond(call, { seat })} />);
 */
export function useFrontendTool<Tool extends ToolShape = UntypedTool>(
  name: Tool['name'],
  options?: FrontendToolOptions,
): FrontendToolCalls<Tool>;
/**
 * Offers a tool while the component is mounted. The handler of the latest render answers each call, once.
 *
 * @example
 * useFrontendTool<typeof readCart>('readCart', () => cart);
 */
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
  const { client } = useProvided('useFrontendTool');
  const owner = options.everyThread ? client : thread;
  const [registered, setRegistered] = useState<{ owner: object; name: string }>();
  const latest = useLatest(handler);
  const nextCommit = useNextCommit();
  const hasSchema = isSchema(options.parameters);

  const handle = useCallback<FrontendToolHandler<UntypedTool>>(
    async (args, call) => {
      // The call before this one may have set state that has not rendered yet.
      await nextCommit();
      call.signal.throwIfAborted();
      return latest.current?.(args, call);
    },
    [latest, nextCommit],
  );
  useRegistration(owner, { ...options, name, handler: handler && handle });
  useEffect(() => {
    if (hasSchema) setRegistered({ owner, name });
  }, [owner, name, hasSchema]);

  // A call that was waiting before the component mounted has not been through its schema yet.
  const isChecked = !hasSchema || (registered?.owner === owner && registered.name === name);
  const calls = useSlice(thread, ({ pendingCalls }) => pendingCalls.filter((call) => isChecked && call.name === name));
  const respond = useCallback<FrontendToolCalls<UntypedTool>['respond']>(
    (call, result) => thread.respond(isString(call) ? call : call.id, result),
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
