import { StorageError } from '../storage-error.js';

/** Each notification is a thread's topic, and then `renewed` or the thread's version, if it has one. */
export const CHANNEL = 'agui_threads';

// Threads and owners are keyed by a digest, because an index entry holds only a few thousand bytes.
// Within a function each statement has a snapshot of its own, so it sees what the one before it had to wait for.
const VERSION_1 = `
  CREATE TABLE IF NOT EXISTS agui_threads (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, key bytea NOT NULL UNIQUE, owner bytea NOT NULL,
    namespace text NOT NULL, principal text NOT NULL, thread_id text COLLATE "C" NOT NULL,
    creation text NOT NULL DEFAULT gen_random_uuid(), count integer NOT NULL, bytes bigint NOT NULL,
    title text NOT NULL, status text NOT NULL, created_at float8 NOT NULL, updated_at float8 NOT NULL);
  CREATE INDEX IF NOT EXISTS agui_threads_by_change ON agui_threads (owner, updated_at DESC);
  CREATE TABLE IF NOT EXISTS agui_chunks (
    thread bigint REFERENCES agui_threads ON DELETE CASCADE, start integer, count integer NOT NULL,
    append_id text NOT NULL, records text NOT NULL, PRIMARY KEY (thread, start));
  CREATE TABLE IF NOT EXISTS agui_files (
    thread bigint REFERENCES agui_threads ON DELETE CASCADE, id text, bytes bytea NOT NULL, PRIMARY KEY (thread, id));
  CREATE TABLE IF NOT EXISTS agui_notes (
    thread bigint REFERENCES agui_threads ON DELETE CASCADE, name text, namespace bytea NOT NULL,
    attempt text NOT NULL, note text NOT NULL, PRIMARY KEY (thread, name));
  CREATE INDEX IF NOT EXISTS agui_notes_by_namespace ON agui_notes (namespace);
  CREATE TABLE IF NOT EXISTS agui_leases (
    key bytea PRIMARY KEY, holder text NOT NULL, host bigint NOT NULL,
    renewed_at timestamptz NOT NULL, lease interval NOT NULL, stall interval NOT NULL);

  CREATE OR REPLACE FUNCTION agui_digest(text) RETURNS bytea LANGUAGE sql STABLE
  AS $f$ SELECT sha256(convert_to($1, 'UTF8')) $f$;

  CREATE OR REPLACE FUNCTION agui_read(_key text, _creation text, _count bigint)
  RETURNS TABLE (creation text, count integer, records text) LANGUAGE plpgsql AS $f$ BEGIN
    RETURN QUERY SELECT t.creation, t.count, c.records FROM agui_threads t
    LEFT JOIN agui_chunks c ON c.thread = t.id
      AND c.start >= CASE WHEN t.creation = _creation AND t.count >= _count THEN _count ELSE 0 END
    WHERE t.key = agui_digest(_key) ORDER BY c.start;
  END $f$;

  CREATE OR REPLACE FUNCTION agui_add_files(_key text, _ids text[], _files bytea[])
  RETURNS boolean LANGUAGE plpgsql AS $f$
  DECLARE _thread bigint; BEGIN
    SELECT id INTO _thread FROM agui_threads WHERE key = agui_digest(_key) FOR NO KEY UPDATE;
    IF NOT FOUND THEN RETURN false; END IF;
    WITH added AS (
      INSERT INTO agui_files SELECT _thread, * FROM unnest(_ids, _files) ON CONFLICT DO NOTHING
      RETURNING octet_length(bytes) AS size)
    UPDATE agui_threads SET bytes = bytes + (SELECT coalesce(sum(size), 0) FROM added) WHERE id = _thread;
    RETURN true;
  END $f$;

  -- The server commits transactions that notify one at a time. So the one that waits for the disk does not notify.
  CREATE OR REPLACE PROCEDURE agui_append(
    _key text, _owner text, _names text[], _topic text, _id text, _creation text, _start bigint, _added integer,
    _records text, _title text, _status text, _time float8, _durable boolean, _file_ids text[], _files bytea[],
    INOUT creation text DEFAULT NULL, INOUT count integer DEFAULT NULL) LANGUAGE plpgsql AS $f$
  DECLARE _thread bigint; BEGIN
    IF _durable AND current_setting('synchronous_commit') = 'off' THEN SET LOCAL synchronous_commit = on; END IF;
    IF _creation IS NULL THEN
      INSERT INTO agui_threads AS t
        (key, owner, namespace, principal, thread_id, count, bytes, title, status, created_at, updated_at)
      VALUES (agui_digest(_key), agui_digest(_owner), _names[1], _names[2], _names[3],
        _added, octet_length(_records), _title, _status, _time, _time)
      ON CONFLICT DO NOTHING RETURNING t.id, t.creation, t.count INTO _thread, creation, count;
    ELSE
      UPDATE agui_threads t SET count = t.count + _added, bytes = t.bytes + octet_length(_records),
        title = coalesce(nullif(t.title, ''), _title), status = _status, updated_at = _time
      WHERE t.key = agui_digest(_key) AND t.creation = _creation AND t.count = _start
      RETURNING t.id, t.creation, t.count INTO _thread, creation, count;
    END IF;
    IF FOUND THEN
      INSERT INTO agui_chunks VALUES (_thread, _start, count, _id, _records);
      IF cardinality(_file_ids) > 0 THEN PERFORM agui_add_files(_key, _file_ids, _files); END IF;
    ELSE
      SELECT t.creation, c.count INTO creation, count FROM agui_threads t JOIN agui_chunks c ON c.thread = t.id
      WHERE t.key = agui_digest(_key) AND t.creation = coalesce(_creation, t.creation)
        AND c.start = _start AND c.append_id = _id;
      IF NOT FOUND THEN RETURN; END IF;
    END IF;
    COMMIT;
    PERFORM pg_notify('${CHANNEL}', concat_ws(' ', _topic, creation, count));
  END $f$;

  -- Nobody could renew while the server was down, and its recovery takes time, so a restart counts as a stall.
  -- So does an overdue lease whose host's listener still has the advisory lock of that host.
  CREATE OR REPLACE FUNCTION agui_is_held(_lease agui_leases) RETURNS boolean LANGUAGE plpgsql AS $f$ BEGIN
    IF _lease.renewed_at + _lease.lease > clock_timestamp() THEN RETURN true; END IF;
    IF _lease.renewed_at < pg_postmaster_start_time() THEN
      RETURN pg_postmaster_start_time() + greatest(_lease.lease, _lease.stall) > clock_timestamp();
    END IF;
    RETURN _lease.renewed_at + _lease.stall > clock_timestamp() AND EXISTS (
      SELECT FROM pg_locks
      WHERE locktype = 'advisory' AND objsubid = 1 AND ((classid::bigint << 32) | objid::bigint) = _lease.host);
  END $f$;

  -- No row means that the lock is taken. A lease need not wait for the disk: the first append under it syncs both.
  CREATE OR REPLACE FUNCTION agui_lock(
    _key text, _holder text, _host bigint, _lease_ms float8, _stall_ms float8, _reads boolean, _creation text, _count bigint)
  RETURNS TABLE (creation text, count integer, records text) LANGUAGE plpgsql AS $f$ BEGIN
    SET LOCAL synchronous_commit = off;
    INSERT INTO agui_leases AS l VALUES (agui_digest(_key), _holder, _host, clock_timestamp(),
      _lease_ms * interval '1 ms', _stall_ms * interval '1 ms')
    ON CONFLICT (key) DO UPDATE SET (holder, host, renewed_at, lease, stall) =
      (excluded.holder, excluded.host, excluded.renewed_at, excluded.lease, excluded.stall)
    WHERE l.host = _host OR NOT agui_is_held(l);
    IF NOT FOUND THEN RETURN; END IF;
    RETURN QUERY SELECT * FROM agui_read(_key, _creation, _count) WHERE _reads;
    IF NOT FOUND THEN RETURN NEXT; END IF;
  END $f$;

  CREATE OR REPLACE FUNCTION agui_unlock(_key text, _holder text, _topic text)
  RETURNS TABLE (id text) LANGUAGE plpgsql AS $f$ BEGIN
    SET LOCAL synchronous_commit = off;
    DELETE FROM agui_leases WHERE key = agui_digest(_key) AND holder = _holder;
    IF FOUND THEN
      PERFORM pg_notify('${CHANNEL}', concat_ws(' ', _topic,
        (SELECT creation || ' ' || count FROM agui_threads WHERE key = agui_digest(_key))));
    END IF;
    RETURN QUERY SELECT f.id FROM agui_files f JOIN agui_threads t ON t.id = f.thread WHERE t.key = agui_digest(_key);
  END $f$;
`;

/**
 * A release only ever adds to this list. One whose step older hosts cannot live with also raises `oldest_version`.
 * Each step must be safe to repeat: whoever empties or drops every table loses the version, and leaves the rest.
 */
const UPGRADES = [VERSION_1];

// It is one transaction. Hosts that start together queue at the lock, and the later ones find nothing left to do.
const UPGRADE = `
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SELECT pg_advisory_xact_lock(hashtext('agui_schema'), 0);
  CREATE TABLE IF NOT EXISTS agui_schema (version integer NOT NULL, oldest_version integer NOT NULL);
  INSERT INTO agui_schema SELECT 0, 1 WHERE NOT EXISTS (SELECT FROM agui_schema);
  DO $upgrade$ BEGIN ${UPGRADES.map(
    (step, from) =>
      `IF (SELECT version FROM agui_schema) = ${from} THEN ${step} UPDATE agui_schema SET version = ${from + 1}; END IF;`,
  ).join('\n')} END $upgrade$`;

type Send = <Row>(text: string) => Promise<Row[]>;

/** When the tables are up to date this only reads, so it needs no right to create anything. */
export async function prepareSchema(send: Send): Promise<void> {
  const [database] = await send<{ encoding: string; found: boolean }>(
    "SELECT current_setting('server_encoding') AS encoding, to_regclass('agui_schema') IS NOT NULL AS found",
  );
  if (database?.encoding !== 'UTF8' && database?.encoding !== 'SQL_ASCII') {
    const message = `A database in ${database?.encoding} cannot hold every character. Create one with ENCODING 'UTF8'.`;
    throw new StorageError('ERR_STORAGE_UNAVAILABLE', message);
  }
  const [schema] = database.found ? await send<{ version: number; oldest_version: number }>('TABLE agui_schema') : [];
  if (schema && schema.oldest_version > UPGRADES.length) {
    throw new StorageError('ERR_FORMAT_TOO_NEW', 'A newer release has upgraded the agui_* tables. Update agui-local.');
  }
  if (!schema || schema.version < UPGRADES.length) await send(UPGRADE);
}
