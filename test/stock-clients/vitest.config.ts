import { defineConfig } from 'vitest/config';
import { sourceAliases } from '../../scripts/source-aliases.js';

export default defineConfig({
  resolve: { alias: sourceAliases },
  test: { include: ['*.test.ts'], globalSetup: 'support/build-pages.ts', testTimeout: 60_000, hookTimeout: 60_000 },
});
