import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import { sourceAliases } from './scripts/source-aliases.js';
// An app imports 'agui-local/vite'. A config file gets no aliases, and a fresh clone has no build.
import { agentWorker } from './src/vite.js';

export default defineConfig({
  root: `${import.meta.dirname}/demo`,
  base: './',
  resolve: { alias: sourceAliases },
  // The desktop example and a built Storybook have pages of their own in this folder.
  optimizeDeps: { entries: ['index.html'] },
  plugins: [react(), agentWorker({ entry: 'worker.ts', precache: true })],
});
