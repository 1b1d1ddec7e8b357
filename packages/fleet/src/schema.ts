import { migrationScript } from "@fairlead/internals/postgres";

/** Holds our tables. pg-boss keeps its own in `QUEUE_SCHEMA`. */
const SCHEMA = "fairlead_fleet";
export const QUEUE_SCHEMA = "fairlead_queue";
export const QUEUE = "tasks";
export const TASKS = `${SCHEMA}.tasks`;
export const INBOX = `${SCHEMA}.inbox`;
export const ARCHIVES = `${SCHEMA}.archives`;
export const PIECES = `${SCHEMA}.pieces`;
export const MIGRATIONS_TABLE = `${SCHEMA}.migrations`;

/**
 * Entry N takes the schema from format N to N + 1. Released entries never change.
 * They run once pg-boss has its tables and `QUEUE`. Users' text is stored as JSON text, in which NUL and lone surrogates are escapes.
 */
const MIGRATIONS = [
  `CREATE TABLE ${TASKS} (
     id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
     name text COLLATE "C" NOT NULL UNIQUE,
     spec text NOT NULL,
     status text NOT NULL DEFAULT 'queued',
     job uuid, -- The one job that stands for the task, while it is queued or running.
     attempt int, -- The attempt at that job which last claimed the task.
     worker text,
     failures int NOT NULL DEFAULT 0,
     refused_by text[] NOT NULL DEFAULT '{}',
     problem text,
     result text,
     updated_at timestamptz NOT NULL DEFAULT now()
   );
   -- What is on its way to a journal. A row without text is an abort.
   CREATE TABLE ${INBOX} (
     task bigint REFERENCES ${TASKS} ON DELETE CASCADE,
     seq bigint GENERATED ALWAYS AS IDENTITY,
     id text NOT NULL,
     text text,
     PRIMARY KEY (task, seq)
   );`,
  `ALTER TABLE ${TASKS}
     ADD waits text, -- What it waits for, if that is its status.
     ADD shared_folder text, -- Its workspace, unless it works in a copy.
     ADD base text, -- The snapshot that was submitted.
     ADD first_snapshot text, -- Its copy once that was set up.
     ADD last_snapshot text, -- What the next copy is made from.
     ADD applied text; -- Which snapshot was last brought home, and where.
   UPDATE ${TASKS} SET shared_folder = substring(spec FROM ',"workspace":("(?:[^"\\\\]|\\\\.)*")');
   CREATE INDEX ON ${TASKS} (md5(shared_folder)) WHERE shared_folder IS NOT NULL;
   CREATE INDEX ON ${TASKS} (base) WHERE base IS NOT NULL;
   -- With this, the row is an answer to the wait that its id names.
   ALTER TABLE ${INBOX} ADD is_answer boolean NOT NULL DEFAULT false;
   CREATE TABLE ${ARCHIVES} (
     id uuid PRIMARY KEY,
     seq bigint GENERATED ALWAYS AS IDENTITY,
     task bigint REFERENCES ${TASKS} ON DELETE CASCADE, -- Null for a folder that was submitted.
     snapshot text -- Null until its last piece is there.
   );
   CREATE INDEX ON ${ARCHIVES} (task);
   CREATE UNIQUE INDEX ON ${ARCHIVES} (snapshot) WHERE task IS NULL;
   CREATE TABLE ${PIECES} (
     archive uuid REFERENCES ${ARCHIVES} ON DELETE CASCADE,
     position int,
     bytes bytea NOT NULL,
     PRIMARY KEY (archive, position)
   );
   -- They are compressed already.
   ALTER TABLE ${PIECES} ALTER bytes SET STORAGE EXTERNAL;`,
  // The specs are cut as text, since Postgres's JSON types refuse some of their escapes.
  `ALTER TABLE ${TASKS} ADD claimed_seq float8; -- Where its journal ended when a worker last claimed it.
   UPDATE ${TASKS} SET spec = left(substr(spec, length('{"format2":') + 1), -1) WHERE starts_with(spec, '{"format2":');
   UPDATE ${QUEUE_SCHEMA}.job SET name = '${QUEUE}' WHERE name IN ('sessions', 'sessions-2');
   DELETE FROM ${QUEUE_SCHEMA}.queue WHERE name IN ('sessions', 'sessions-2');`,
  `ALTER TABLE ${TASKS} ADD owner text COLLATE "C";
   CREATE INDEX ON ${TASKS} (owner, id) WHERE owner IS NOT NULL;`,
];

export const FORMAT: number = MIGRATIONS.length;
export const MIGRATE: string = migrationScript(SCHEMA, MIGRATIONS);
