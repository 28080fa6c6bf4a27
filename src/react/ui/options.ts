import { createContext, useContext, useMemo, useRef } from 'react';
import { shallowEqual } from '../../runtime/client/publisher.js';
import type { ToolShape, UntypedTool } from '../../runtime/client/types.js';
import { compact } from '../../runtime/shared/json.js';
import { defaultLabels, type Labels } from './labels.js';
import type { ActivityRenderers, ChatComponents, FrontendToolRenderers, ToolRenderers } from './renderers.js';

/** Each is on unless it is set to false. */
export interface ChatActions {
  readonly copy?: boolean;
  readonly edit?: boolean;
  readonly regenerate?: boolean;
  readonly attach?: boolean;
}

export interface ChatOptions<Tool extends ToolShape = UntypedTool> {
  /** By tool name, the card of a call. */
  readonly tools?: NoInfer<ToolRenderers<Tool>> | undefined;
  /** By tool name, the form of a frontend tool that a person answers. The chat offers these tools to the agent. */
  readonly frontendTools?: NoInfer<FrontendToolRenderers<Tool>> | undefined;
  /** By activity type. */
  readonly activities?: ActivityRenderers | undefined;
  readonly components?: ChatComponents | undefined;
  readonly labels?: Partial<Labels> | undefined;
  readonly actions?: ChatActions | undefined;
  /** Images load without a click only from these, such as `https://cdn.example.com`. `/` is the page's own origin. */
  readonly imageOrigins?: readonly string[] | undefined;
}

interface Options extends ChatOptions {
  readonly labels: Labels;
  readonly components: ChatComponents;
  readonly actions: ChatActions;
}

export const OptionsContext = /* @__PURE__ */ createContext<Options>({
  labels: defaultLabels,
  components: {},
  actions: {},
});

export const useOptions = (): Options => useContext(OptionsContext);
export const useLabels = (): Labels => useOptions().labels;

/** Apps write these options inline, and a new object with the same entries must not render every message again. */
export function useResolvedOptions(given: ChatOptions): Options {
  const last = useRef(given);
  const names = Object.keys({ ...last.current, ...given }) as (keyof ChatOptions)[];
  if (!names.every((name) => shallowEqual(last.current[name], given[name]))) last.current = given;
  const options = last.current;
  return useMemo(() => {
    const { labels = {}, components = {}, actions = {} } = options;
    return { ...options, components, actions, labels: { ...defaultLabels, ...compact(labels) } };
  }, [options]);
}
