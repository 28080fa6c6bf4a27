import { createRequire } from 'node:module';
import type { StorybookConfig } from '@storybook/react-vite';

const config: StorybookConfig = {
  framework: {
    name: '@storybook/react-vite',
    options: { strictMode: true, builder: { viteConfigPath: `${import.meta.dirname}/vite.config.ts` } },
  },
  stories: ['../stories/*.stories.tsx'],
  addons: ['@storybook/addon-docs'],
  // Only for the story that runs beside MSW. The agent needs no worker.
  staticDirs: [
    { from: createRequire(import.meta.url).resolve('msw/mockServiceWorker.js'), to: 'mockServiceWorker.js' },
  ],
  core: { disableTelemetry: true, disableWhatsNewNotifications: true },
};

export default config;
