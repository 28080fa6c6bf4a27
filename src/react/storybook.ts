import {
  type ComponentType,
  createContext,
  createElement,
  type ReactElement,
  useContext,
  useEffect,
  useLayoutEffect,
  useState,
} from 'react';
import { shallowEqual } from '../runtime/client/publisher.js';
import { startTestAgent, type TestAgent, type TestAgentOptions } from '../runtime/testing/test-agent.js';
import { AgUiProvider } from './provider.js';

/** What the decorator takes, and what a story's `parameters.agUi` adds to it. */
export interface AgentStory extends Omit<TestAgentOptions, 'signal'> {
  /** A message that is sent as soon as the story has mounted. */
  readonly send?: string | undefined;
}

/** The parts of Storybook's context that are read. */
export interface AgentStoryContext<Args = unknown> {
  readonly id: string;
  readonly args: Args;
  readonly parameters: { readonly [name: string]: unknown };
  readonly canvasElement?: unknown;
  /** The story as it was written. */
  readonly moduleExport?: unknown;
}

type Setup<Args> = AgentStory | ((args: Args) => AgentStory);

interface HostProps {
  readonly Story: ComponentType;
  readonly context: AgentStoryContext;
  readonly setup: Setup<never>;
}

interface Mounted {
  readonly context: AgentStoryContext;
  readonly ready: Promise<TestAgent>;
}

/** A Docs page mounts many stories at once, and its first story twice. */
const mounted = /* @__PURE__ */ new Set<Mounted>();

const OpenThread = /* @__PURE__ */ createContext<((threadId: string) => void) | undefined>(undefined);

/**
 * Makes a Storybook decorator that gives each story its own test agent and `<AgUiProvider>`. A story adds or replaces
 * options in `parameters.agUi`. If the options are a function of the args, the agent restarts when the args change.
 *
 * @example
 * export default { component: Chat, decorators: [withAgent({ agent: support })] };
 * export const Paused = { parameters: { agUi: { history: ['Please refund order o-7'] } } };
 */
export function withAgent<Args>(
  setup: Setup<Args> = {},
): (Story: ComponentType, context: AgentStoryContext) => ReactElement {
  return (Story, context) => createElement(StoryHost, { key: context.id, Story, context, setup });
}

/**
 * Returns a story's test agent to its play function, once the story has mounted.
 *
 * @example
 * export const RunsNothing = {
 *   async play({ context }) {
 *     const { executions } = await testAgentOf(context);
 *     await expect(executions).toEqual([]);
 *   },
 * };
 */
export async function testAgentOf({ id, canvasElement }: AgentStoryContext): Promise<TestAgent> {
  const stories = [...mounted].filter(({ context }) => context.id === id);
  const story = stories.find(({ context }) => context.canvasElement === canvasElement) ?? stories.at(-1);
  if (!story) throw new Error(`The story "${id}" has no test agent. Add withAgent(...) to its \`decorators\`.`);
  return story.ready;
}

/**
 * Returns a function that switches the story to another thread of its test agent.
 *
 * @example
 * export const List = { render: () => <ThreadList onOpen={useOpenThread()} /> };
 */
export function useOpenThread(): (threadId: string) => void {
  const open = useContext(OpenThread);
  if (!open) throw new Error("useOpenThread needs a test agent. Add withAgent(...) to the story's `decorators`.");
  return open;
}

function StoryHost({ Story, context, setup }: HostProps): ReactElement | null {
  const setups = setupsOf(setup, context);
  const [firstArgs] = useState(context.args);
  const [args, setArgs] = useState(firstArgs);
  const readsArgs = setups.some((each) => typeof each === 'function');
  if (readsArgs && !shallowEqual(args, context.args)) setArgs(context.args);
  const [openedId, open] = useState<string>();
  const [shown, show] = useState<{ test: TestAgent; onMounted(): void } | { error: unknown }>();

  // Storybook starts the play function before passive effects have run.
  // biome-ignore lint/correctness/useExhaustiveDependencies: Storybook makes a new context for every render.
  useLayoutEffect(() => {
    const unmounted = new AbortController();
    const { signal } = unmounted;
    const story = { context, ready: start() };
    mounted.add(story);
    story.ready.catch((error) => signal.aborted || show({ error }));
    return () => {
      mounted.delete(story);
      unmounted.abort();
      show(undefined);
      open(undefined);
    };

    async function start(): Promise<TestAgent> {
      // StrictMode undoes its first effect at once, and the history's tools must not run for it.
      await undefined;
      signal.throwIfAborted();
      const { send, ...options } = optionsOf(setups, args);
      const test = await startTestAgent({ ...options, signal });
      await new Promise<void>((onMounted) => show({ test, onMounted }));
      if (send) void test.thread.send(send);
      return test;
    }
  }, [args]);

  // After the story's own effects, so that its frontend tools and context go with the first message.
  useEffect(() => {
    if (shown && 'test' in shown) shown.onMounted();
  }, [shown]);

  if (!shown) return null;
  if ('error' in shown) {
    if (args === firstArgs) throw shown.error;
    // Storybook does not render a story again once it has thrown, so its control could not be set right.
    return createElement('p', { role: 'alert' }, `The test agent did not start with these args. ${shown.error}`);
  }
  const { client, thread } = shown.test;
  const story = createElement(OpenThread.Provider, { value: open }, createElement(Story));
  return createElement(AgUiProvider, { client, threadId: openedId ?? thread.threadId }, story);
}

interface WrittenStory {
  readonly parameters?: { readonly agUi?: unknown };
  /** A story that `meta.story()` has made keeps what was written here. */
  readonly input?: WrittenStory;
}

/**
 * From the most general to the story's own. Storybook merges a story's parameters into its meta's at every depth, which
 * makes one `hold`, `fault` or `agent` of two. So the story's own come once more, as they were written.
 */
function setupsOf(setup: unknown, { parameters, moduleExport }: AgentStoryContext): unknown[] {
  const written = moduleExport as WrittenStory | undefined;
  const own = (written?.input ?? written)?.parameters?.agUi;
  return own === parameters.agUi ? [setup, own] : [setup, parameters.agUi, own];
}

/** Each option replaces an earlier one whole. An `agent` and a `recording` replace each other too. */
function optionsOf(setups: readonly unknown[], args: unknown): AgentStory {
  return setups.reduce<AgentStory>((earlier, setup) => {
    const options: AgentStory | undefined = typeof setup === 'function' ? setup(args) : setup;
    const { agent, recording, ...rest } = earlier;
    return { ...(options?.agent || options?.recording ? rest : earlier), ...options };
  }, {});
}
