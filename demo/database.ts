// What the page and the worker both keep in IndexedDB, beside the threads that agui-local keeps there.
import { type DBSchema, type IDBPDatabase, openDB } from 'idb';
import { type Order, type OrderStore, sampleOrders } from './agent/orders.js';

/** An OpenAI-compatible API. */
export interface Endpoint {
  readonly baseURL: string;
  readonly model: string;
  readonly apiKey: string;
}

interface Schema extends DBSchema {
  orders: { key: string; value: Order };
  settings: { key: 'endpoint'; value: Endpoint | undefined };
}

/** The page and the worker's script share a folder. Copies of the demo under other paths keep their own data. */
export const STORAGE_NAME = `support-desk:${new URL('.', location.href).pathname}`;

/** Holds no connection between uses, so it never blocks an upgrade or outlives cleared site data. */
async function withDatabase<Result>(use: (database: IDBPDatabase<Schema>) => Promise<Result>): Promise<Result> {
  const database = await openDB<Schema>(STORAGE_NAME, 1, {
    upgrade(created) {
      created.createObjectStore('settings');
      const orders = created.createObjectStore('orders', { keyPath: 'id' });
      for (const order of sampleOrders()) void orders.put(order);
    },
  });
  return use(database).finally(() => database.close());
}

async function write<Result>(change: (database: IDBPDatabase<Schema>) => Promise<Result>): Promise<Result> {
  const result = await withDatabase(change);
  const channel = new BroadcastChannel(STORAGE_NAME);
  channel.postMessage('changed');
  channel.close();
  return result;
}

/** Hears of every write, from the worker or from any tab. Returns the function that stops listening. */
export function onChange(listener: () => void): () => void {
  const channel = new BroadcastChannel(STORAGE_NAME);
  channel.onmessage = listener;
  return () => channel.close();
}

export const storedOrders: OrderStore = {
  list: () => withDatabase((database) => database.getAll('orders')),
  update: (id, change) =>
    write(async (database) => {
      const { store, done } = database.transaction('orders', 'readwrite', { durability: 'strict' });
      const order = await store.get(id);
      const changed = order && change(order);
      await Promise.all([changed && store.put(changed), done]);
      return changed;
    }),
};

export const resetOrders = (): Promise<unknown> =>
  write((database) => {
    const { store, done } = database.transaction('orders', 'readwrite');
    return Promise.all([...sampleOrders().map((order) => store.put(order)), done]);
  });

export const readEndpoint = (): Promise<Endpoint | undefined> =>
  withDatabase((database) => database.get('settings', 'endpoint'));

/** Without an endpoint the script answers, and no key is kept. */
export const saveEndpoint = (endpoint: Endpoint | undefined): Promise<unknown> =>
  write((database) => database.put('settings', endpoint, 'endpoint'));
