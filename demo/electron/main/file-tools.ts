import { defineTool, type Tool } from 'agui-local';
import { z } from 'zod';
import { confinedFolder } from './confined-folder.js';

const path = z.string().min(1).describe('A path relative to the chosen folder.');

export function fileTools(root: string): Tool[] {
  const folder = confinedFolder(root);
  return [
    defineTool({
      name: 'list_files',
      description: "List the person's chosen folder, or a folder in it.",
      input: z.object({ path: path.default('.') }),
      idempotent: true,
      execute: async ({ path }) => (await folder.list(path)).join('\n'),
    }),
    defineTool({
      name: 'read_file',
      description: 'Read a text file.',
      input: z.object({ path }),
      idempotent: true,
      execute: ({ path }) => folder.read(path),
    }),
    defineTool({
      name: 'write_file',
      description: 'Create or replace a text file, in a folder that exists. The person is asked to approve it.',
      input: z.object({ path, text: z.string() }),
      needsApproval: true,
      async execute({ path, text }) {
        await folder.write(path, text);
        return `Wrote ${Buffer.byteLength(text)} bytes.`;
      },
    }),
  ];
}
