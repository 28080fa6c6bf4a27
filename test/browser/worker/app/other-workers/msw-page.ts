import { HttpResponse, http } from 'msw';
import { setupWorker } from 'msw/browser';

window.startMsw = async (url) => {
  const mocks = setupWorker(http.get('/who', () => HttpResponse.text('msw')));
  await mocks.start({ serviceWorker: { url }, quiet: true, onUnhandledRequest: 'bypass' });
};
