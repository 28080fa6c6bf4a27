import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { start } from './support.js';

const folder = new URL('../../../shared/conformance/recorded/', import.meta.url);

if (!existsSync(folder)) test.skip('the recorded .NET streams are not in ../shared/conformance', () => {});
else {
  const files = readdirSync(folder).sort();
  const conversations = new Set(files.map((name) => name.replace(/-turn\d.*/, '')));

  test.each([...conversations])('the .NET capture %s replays turn by turn', async (name) => {
    const turns = files
      .filter((file) => file.startsWith(name))
      .map((file) => readFileSync(new URL(file, folder), 'utf8'));
    const { thread, now } = await start({ recording: turns.join('\n') });
    for (const events of turns.map((turn) => JSON.parse(turn))) {
      for (const { toolCallName } of events) if (toolCallName) thread.registerTool({ name: toolCallName });
      const { interrupts, pendingCalls } = now();
      const answers = [
        ...interrupts.map(({ id }) =>
          thread.answer({ interruptId: id, status: 'resolved', payload: { approved: true } }),
        ),
        ...pendingCalls.map(({ id }) => thread.respond(id, 'ok')),
      ];
      await (answers.length > 0 ? Promise.all(answers) : thread.send('next'));

      const shown = now().messages.filter(({ role }) => role === 'assistant');
      const written = events.filter(({ type }) => type === 'TEXT_MESSAGE_CONTENT').map(({ delta }) => delta);
      expect(now().error).toBeUndefined();
      expect(shown.map(({ content }) => content).join('')).toContain(written.join(''));
      expect(now().interrupts).toEqual(events.at(-1).outcome?.interrupts ?? []);
    }
  });
}
