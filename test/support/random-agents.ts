import { conditional, defineAgent, defineAgentTool, loop, parallel, sequence } from 'agui-local';
import fc from 'fast-check';
import * as z from 'zod';

/** Trees of every composition, up to three deep, over the named kinds of leaf. */
export function agentShapes(leafKinds) {
  return fc.letrec((tie) => ({
    shape: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...leafKinds),
      ...['sequence', 'parallel', 'tolerant', 'conditional', 'loop', 'tool'].map((kind) =>
        fc.record({ kind: fc.constant(kind), children: fc.array(tie('shape'), { minLength: 1, maxLength: 3 }) }),
      ),
    ),
  })).shape;
}

/** Builds a shape. `leaves` maps each kind of leaf to a function from a name to an agent. */
export function buildAgent(shape, leaves, name = 'a') {
  if (typeof shape === 'string') return leaves[shape](name);
  const agents = shape.children.map((child, i) => buildAgent(child, leaves, `${name}${i}`));
  const [agent] = agents;
  const tool = defineAgentTool({ name: 'inner', description: 'Delegate.', input: z.object({}), agent });
  return {
    sequence: () => sequence({ name, agents }),
    parallel: () => parallel({ name, agents }),
    tolerant: () => parallel({ name, agents, tolerant: true }),
    conditional: () => conditional({ name, branches: { agent }, choose: () => 'agent' }),
    loop: () => loop({ name, agent, until: ({ iteration }) => iteration === 2 }),
    tool: () => defineAgent({ name, tools: [tool], run: (run) => run.call(tool, {}) }),
  }[shape.kind]();
}
