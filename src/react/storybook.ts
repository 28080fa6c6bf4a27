import { type ComponentType, createElement, type ReactElement, useEffect, useLayoutEffect, useState } from 'react';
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

/**
 * A decorator that gives each story a test agent of its own, and a new one whenever its args change.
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

/** The story's test agent, for a play function. It resolves once the story has mounted on it. */
export async function testAgentOf({ id, canvasElement }: AgentStoryContext): Promise<TestAgent> {
  const stories = [...mounted].filter(({ context }) => context.id === id);
  const story = stories.find(({ context }) => context.canvasElement === canvasElement) ?? stories.at(-1);
  if (!story) throw new Error(`The story "${id}" has no test agent. Add withAgent(...) to its \`decorators\`.`);
  return story.ready;
}

function StoryHost({ Story, context, setup }: HostProps): ReactElement | null {
  const [args, setArgs] = useState(context.args);
  if (!shallowEqual(args, context.args)) setArgs(context.args);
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
    };

    async function start(): Promise<TestAgent> {
      // StrictMode undoes its first effect at once, and the history's tools must not run for it.
      await undefined;
      signal.throwIfAborted();
      const { send, ...options } = { ...optionsOf(setup, args), ...optionsOf(context.parameters.agUi, args) };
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
  if ('error' in shown) throw shown.error;
  const { client, thread } = shown.test;
  return createElement(AgUiProvider, { client, threadId: thread.threadId }, createElement(Story));
}

function optionsOf(setup: unknown, args: unknown): AgentStory | undefined {
  return typeof setup === 'function' ? setup(args) : (setup as AgentStory | undefined);
}
