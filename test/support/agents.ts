import { defineAgent, defineTool } from 'agui-local';
import * as z from 'zod';
import { testHost } from './host.js';

/** A host tool that takes any object. */
export const toolOf = (name, execute, more = {}) =>
  defineTool({ name, description: `The ${name} tool.`, input: z.looseObject({}), execute, ...more });

export const codeAgent = (name, run, more = {}) => defineAgent({ name, run, ...more });

/** A host for an agent that is one function. */
export const hostRunning = (run, options = {}) => testHost({ agent: codeAgent('main', run), ...options });

/** A host for an agent that a model drives. */
export const hostWithModel = (model, agentOptions = {}, options = {}) =>
  testHost({ agent: defineAgent({ name: 'main', model, ...agentOptions }), ...options });

/** The outputs of the tool results in a model's latest request. */
export const resultsSeenBy = (model) =>
  model.requests
    .at(-1)
    .prompt.flatMap(({ role, content }) => (role === 'tool' ? content.map((part) => part.output) : []));

export const kindsOf = ({ results }) => results.map((result) => result?.error?.kind ?? 'ok');
