import { defineConfig } from 'vitest/config';
import { sourceAliases } from './scripts/source-aliases.js';

const project = (name: string, include: string[], testTimeout: number) => ({
  resolve: { alias: sourceAliases },
  test: { name, include, testTimeout, hookTimeout: 4 * testTimeout },
});

export default defineConfig({
  test: {
    projects: [
      project(
        'node',
        ['test/{storage,runtime,durability,client,react,testing,electron,types,budgets}/**/*.test.{ts,tsx}'],
        20_000,
      ),
      project('browser', ['test/browser/**/*.test.ts'], 60_000),
      project('package', ['test/package/**/*.test.ts'], 120_000),
    ],
  },
});
