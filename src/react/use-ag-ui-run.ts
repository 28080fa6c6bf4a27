import type { Context } from '@ag-ui/core';
import { useEffect } from 'react';
import type {
  AgUiThread,
  CustomEvent,
  ThreadActions,
  ThreadOptions,
  ThreadSnapshot,
  ToolShape,
  UntypedTool,
} from '../runtime/client/types.js';
import { type ThreadChoice, useThread } from './provider.js';
import { useLatest, useSlice } from './use-slice.js';

export interface RunOptions<State = unknown> extends ThreadChoice, ThreadOptions {
  readonly initialState?: State;
  /** Sent with each request while this component is mounted. */
  readonly context?: readonly Context[] | undefined;
  readonly onCustomEvent?: ((event: CustomEvent) => void) | undefined;
}

export interface AgUiRun<State = unknown, Tool extends ToolShape = UntypedTool>
  extends ThreadSnapshot<State, Tool>,
    ThreadActions<State> {
  readonly threadId: string;
}

const sendByThread = /* @__PURE__ */ new WeakMap<AgUiThread, ThreadActions['send']>();

/**
 * Returns a thread's messages, state and status, and the actions on it. The actions keep their identity.
 *
 * @example
 * const { messages, status, send } = useAgUiRun();
 * return (
 *   <button disabled={status === 'running'} onClick={() => send('Hello')}>
 *     Send ({messages.length} so far)
 *   </button>
 * );
 */
export function useAgUiRun<State = unknown, Tool extends ToolShape = UntypedTool>(
  options?: RunOptions<State>,
): AgUiRun<State, Tool>;
/**
 * Returns only what `select` picks, so that the component renders only when that changes.
 *
 * @example
 * const isRunning = useAgUiRun((run) => run.status === 'running');
 */
export function useAgUiRun<Slice, State = unknown, Tool extends ToolShape = UntypedTool>(
  select: (run: AgUiRun<State, Tool>) => Slice,
  options?: RunOptions<State>,
): Slice;
export function useAgUiRun(first?: RunOptions | ((run: AgUiRun) => unknown), second?: RunOptions): unknown {
  const options = (typeof first === 'function' ? second : first) ?? {};
  const thread = useThread('useAgUiRun', options);
  const latest = useLatest(options);
  useEffect(() => thread.provideContext(() => latest.current.context), [thread, latest]);
  useEffect(() => thread.onCustomEvent((event) => latest.current.onCustomEvent?.(event)), [thread, latest]);
  return useSlice(thread, (snapshot) => {
    const run = { ...snapshot, ...actionsOf(thread) };
    return typeof first === 'function' ? first(run) : run;
  });
}

function actionsOf(thread: AgUiThread): ThreadActions & { threadId: string } {
  const { threadId, withdraw, stop, retry, regenerate, edit, setState } = thread;
  const send = sendByThread.get(thread) ?? oncePerTick(thread.send);
  sendByThread.set(thread, send);
  return { threadId, send, withdraw, stop, retry, regenerate, edit, setState };
}

/** StrictMode runs an effect twice, so the same message twice in one tick is one message. */
function oncePerTick(send: ThreadActions['send']): ThreadActions['send'] {
  const sent = new Map<string, Promise<void>>();
  const numbers = new WeakMap<Blob, number>();
  let count = 0;
  const numberOf = (blob: Blob) => numbers.get(blob) ?? numbers.set(blob, count++).get(blob);
  return (content, options) => {
    const attachments = [...(options?.attachments ?? [])];
    // An effect may make its file anew each time. Without a name, a size is too little to tell two files apart.
    const key = JSON.stringify([
      content,
      attachments.map((item) => ('size' in item ? [item.size, (item as File).name ?? numberOf(item)] : item)),
    ]);
    if (sent.size === 0) queueMicrotask(() => sent.clear());
    const sending = sent.get(key) ?? send(content, options?.attachments && { attachments });
    sent.set(key, sending);
    return sending;
  };
}
