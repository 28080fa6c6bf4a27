import { expect, test, vi } from 'vitest';
import { sizeOf } from './bundle-size.js';
import { chatSize } from './chat-size.js';

// Otherwise Vite compiles JSX for development, with the place of each element in its file.
vi.stubEnv('NODE_ENV', 'production');

test('the chat with its hooks and its stylesheet stays within its size', async () => {
  const kilobytes = await chatSize();
  expect(kilobytes).toBeGreaterThan(50);
  expect(kilobytes).toBeLessThanOrEqual(70);
});

test('the thread list alone brings no Markdown parser', async () => {
  expect(await sizeOf("export { ThreadList } from 'agui-local/ui';")).toBeLessThan(10);
});
