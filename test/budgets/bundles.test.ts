import { expect, test } from 'vitest';
import { pageSize, workerSize } from './bundle-size.js';

// The floors catch a build that has lost its contents.
test('the client, the start-up of the worker and every hook stay within their size', async () => {
  const kilobytes = await pageSize();
  expect(kilobytes).toBeGreaterThan(10);
  expect(kilobytes).toBeLessThanOrEqual(35);
});

test('a worker with zod and IndexedDB stays within its size', async () => {
  const kilobytes = await workerSize();
  expect(kilobytes).toBeGreaterThan(40);
  expect(kilobytes).toBeLessThanOrEqual(126);
});
