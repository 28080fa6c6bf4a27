// What an app's own components are given.
import type { ComponentType, ReactNode } from 'react';
import type { Message, PendingCall, ToolCallView } from '../../client.js';
import type { ArgsOf, ResultOf, ToolShape, UntypedTool } from '../../runtime/client/types.js';
import { itemAt } from '../../runtime/shared/picture.js';
import type { FrontendToolOptions, InterruptHandle } from '../index.js';

export interface ToolCardProps<Tool extends ToolShape = UntypedTool> {
  readonly call: ToolCallView<Tool>;
  /** The approval that the call is waiting for. */
  readonly interrupt?: InterruptHandle<Tool> | undefined;
  /** How an approval was answered. Only a denial is known outside the tab that answered. */
  readonly decision?: 'approved' | 'edited' | 'denied' | undefined;
}

export interface FrontendToolProps<Tool extends ToolShape = UntypedTool> {
  readonly call: PendingCall<ArgsOf<Tool>>;
  /** An `Error` fails the call. */
  respond(result: ResultOf<Tool> | Error): Promise<void>;
}

export interface InterruptCardProps<Tool extends ToolShape = UntypedTool> {
  readonly interrupt: InterruptHandle<Tool>;
}

export interface ActivityProps<Content = Readonly<Record<string, unknown>>> {
  readonly type: string;
  readonly content: Content;
}

export interface MessageProps {
  readonly message: Message;
  readonly isStreaming?: boolean | undefined;
}

export interface CodeProps {
  readonly code: string;
  readonly language: string | undefined;
  readonly isStreaming: boolean;
}

export interface MathProps {
  readonly tex: string;
  readonly isBlock: boolean;
}

export interface Suggestion {
  readonly prompt: string;
  readonly description?: string | undefined;
}

export interface WelcomeProps {
  readonly suggestions: readonly (string | Suggestion)[];
}

export interface ChatComponents {
  /** For each tool that has no entry in `tools`. */
  readonly ToolCard?: ComponentType<ToolCardProps>;
  readonly ApprovalCard?: ComponentType<InterruptCardProps>;
  readonly QuestionCard?: ComponentType<InterruptCardProps>;
  readonly UserMessage?: ComponentType<MessageProps>;
  readonly AssistantMessage?: ComponentType<MessageProps>;
  readonly Welcome?: ComponentType<WelcomeProps>;
  /** Draws the inside of a code block: the place for a highlighter. */
  readonly Code?: ComponentType<CodeProps>;
  /** Without it, no text is read as a formula. */
  readonly Math?: ComponentType<MathProps>;
}

/** A method's parameter may be narrower than declared, so a component for one tool fits where any tool's may stand. */
type Renderer<Props> = { render(props: Props): ReactNode }['render'];

export type ToolRenderers<Tool extends ToolShape = UntypedTool> = {
  readonly [Each in Tool as Each['name']]?: Renderer<ToolCardProps<Each>>;
};

export interface FrontendToolRenderer<Tool extends ToolShape = UntypedTool>
  extends Pick<FrontendToolOptions, 'description' | 'parameters'> {
  readonly component: Renderer<FrontendToolProps<Tool>>;
}

export type FrontendToolRenderers<Tool extends ToolShape = UntypedTool> = {
  readonly [Each in Tool as Each['name']]?: Renderer<FrontendToolProps<Each>> | FrontendToolRenderer<Each>;
};

export type ActivityRenderers = Readonly<Record<string, Renderer<ActivityProps> | ComponentType<ActivityProps<never>>>>;

/** Reads own properties only: a model chooses the name, and may choose "constructor". */
export function entryOf<Entry>(entries: Readonly<Record<string, Entry>> | undefined, name: string): Entry | undefined {
  return itemAt(entries, name) as Entry | undefined;
}
