import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

const SOCKET = '.s.PGSQL.5432';
const READY_FOR_QUERY = Buffer.from('Z\0\0\0\x05I');

/** Calls `onMessage` with the type and the bytes of each message from a client. The first has no type. */
function messageReader(onMessage) {
  let [unread, offset] = [Buffer.alloc(0), 0];
  return (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    while (unread.length >= offset + 4 && unread.length >= offset + unread.readInt32BE(offset)) {
      const end = offset + unread.readInt32BE(offset);
      onMessage(unread.toString('latin1', 0, offset), unread.subarray(0, end));
      [unread, offset] = [unread.subarray(end), 1];
    }
  };
}

/** Stands between a host and its database, to count round trips on the wire and to break them. */
export async function startProxy(config) {
  const folder = mkdtempSync(join(tmpdir(), 'agui-local-'));
  const links = new Set();
  let losing;
  let silencing;
  let isCut = false;

  const proxy = {
    config: { ...config, host: folder },
    /** The text of each statement. */
    roundTrips: [],
    /** Lets the next statement that holds `text` commit, and breaks its connection in place of the reply. */
    loseReplyTo: (text, { staysCut = false } = {}) =>
      new Promise((resolve) => {
        losing = { text, staysCut, resolve };
      }),
    /** The next connection that sends `text` stays open, and gets no reply from then on. */
    silenceAt: (text) =>
      new Promise((resolve) => {
        silencing = { text, resolve };
      }),
    cut() {
      isCut = true;
      for (const { client } of links) client.destroy();
    },
    mend() {
      isCut = false;
    },
    /** The connections that listen stay open, and nothing more reaches their clients. */
    silenceListeners() {
      for (const link of links) link.isSilent = link.listens;
    },
  };

  const server = createServer((client) => {
    if (isCut) return client.destroy();
    const database = connect(join(config.host, SOCKET));
    const link = { client };
    links.add(link);
    let loss;
    const readMessages = messageReader((type, message) => {
      if (type === 'P' || type === 'Q') proxy.roundTrips.push(message.toString('utf8', 5).replaceAll('\0', '').trim());
      link.listens ||= type === 'Q' && message.includes('LISTEN');
      if (silencing && message.includes(silencing.text)) {
        link.isSilent = true;
        silencing.resolve();
        silencing = undefined;
      }
      if (losing && message.includes(losing.text)) [loss, losing] = [losing, undefined];
    });
    client.on('data', readMessages).pipe(database);
    database.on('data', (bytes) => {
      if (!loss) return link.isSilent || client.write(bytes);
      if (!bytes.includes(READY_FOR_QUERY)) return;
      if (loss.staysCut) proxy.cut();
      client.destroy();
      loss.resolve();
    });
    database.on('error', () => {}).on('close', () => client.end());
    client
      .on('error', () => {})
      .on('close', () => {
        links.delete(link);
        database.destroy();
      });
  });
  await once(server.listen(join(folder, SOCKET)), 'listening');
  onTestFinished(() => {
    proxy.cut();
    server.close();
    rmSync(folder, { recursive: true });
  });
  return proxy;
}
