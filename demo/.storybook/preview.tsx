import type { Preview } from '@storybook/react-vite';
import '../styles/index.css';

const preview: Preview = {
  parameters: { layout: 'fullscreen' },
  decorators: [
    (Story, { viewMode }) => (
      <div style={{ height: viewMode === 'docs' ? '22rem' : '100dvh' }}>
        <Story />
      </div>
    ),
  ],
};

export default preview;
