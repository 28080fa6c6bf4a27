import { defineConfig } from 'vite';
import { sourceAliases } from '../../scripts/source-aliases.js';

// The demo's own config would add its Service Worker.
export default defineConfig({
  resolve: { alias: sourceAliases },
  // Found only when a story first imports them, they would reload the page under it.
  optimizeDeps: { entries: ['stories/*.stories.tsx'] },
});
