import { registerRoute } from 'workbox-routing';

registerRoute('/who', async () => new Response('workbox'));
self.addEventListener('install', () => self.skipWaiting());
self.addEventListener('activate', (event) => event.waitUntil(self.clients.claim()));
