import type { ReactElement } from 'react';
import type { PendingCall } from '../../../client.js';
import { useRegistration } from '../../use-registration.js';
import { useChat } from '../chat-context.js';
import { useOptions } from '../options.js';
import { entryOf, type FrontendToolProps, type FrontendToolRenderer } from '../renderers.js';

function useRenderer(name: string): FrontendToolRenderer {
  const entry = entryOf(useOptions().frontendTools, name) ?? {};
  return ('component' in entry ? entry : { component: entry }) as FrontendToolRenderer;
}

function Offer({ name }: { readonly name: string }): null {
  const { description, parameters } = useRenderer(name);
  useRegistration(useChat().memory.thread, { name, description, parameters });
  return null;
}

/** Offers the agent each of the chat's `frontendTools`. */
export function FrontendToolOffers(): ReactElement[] {
  const { frontendTools = {} } = useOptions();
  return Object.entries(frontendTools).flatMap(([name, entry]) => (entry ? <Offer key={name} name={name} /> : []));
}

export function FrontendToolForm({ call }: { readonly call: PendingCall }): ReactElement {
  const { component: Component } = useRenderer(call.name);
  const { thread } = useChat().memory;
  return <Component call={call as FrontendToolProps['call']} respond={(result) => thread.respond(call.id, result)} />;
}
