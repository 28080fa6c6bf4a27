import { ToolError } from 'agui-local';
import type { Order, OrderStore } from './orders.js';

export type BackOffice = ReturnType<typeof backOffice>;

/** The tools' way to the orders. Each visit takes `latencyMs`, as a real back office's would. */
export function backOffice(store: OrderStore, latencyMs: number) {
  const travel = () => latencyMs > 0 && new Promise((resolve) => setTimeout(resolve, latencyMs));

  async function list(): Promise<readonly Order[]> {
    await travel();
    return store.list();
  }

  async function missing(id: string): Promise<never> {
    const known = (await store.list()).map((order) => order.id);
    throw new ToolError(`There is no order ${id}. The orders on file are ${known.join(', ')}.`);
  }

  return {
    list,
    find: async (id: string) => (await list()).find((order) => order.id === id) ?? missing(id),
    async update(id: string, change: (order: Order) => Order) {
      await travel();
      return (await store.update(id, change)) ?? missing(id);
    },
  };
}
