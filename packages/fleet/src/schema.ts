/** Holds our tables. pg-boss keeps its own in `QUEUE_SCHEMA`. */
const SCHEMA = "fairlead_fleet";
export const QUEUE_SCHEMA = "fairlead_queue";
/** Workers of format 1 do not poll this queue. They would run a task without its copy and its approvals. */
export const QUEUE = "sessions-2";
/** A task that was submitted in format 1 stays in its queue, where a worker of that release may hold it. */
export const OLD_QUEUE = "sessions";
/** Older tasks first. */
export const QUEUES: readonly string[] = [OLD_QUEUE, QUEUE];
export const TASKS = `${SCHEMA}.tasks`;
export const INBOX = `${SCHEMA}.inbox`;
export const ARCHIVES = `${SCHEMA}.archives`;
export const PIECES = `${SCHEMA}.pieces`;
export const MIGRATIONS_TABLE = `${SCHEMA}.migrations`;

/**
 * Entry N takes the schema from format N to N + 1. Released entries never change.
 * Users' text is stored as JSON text, in which NUL and lone surrogates are escapes.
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
];

export const FORMAT: number = MIGRATIONS.length;

/** One transaction, sent whole, so that a client that freezes cannot keep the lock. */
export const MIGRATE: string = `
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SELECT pg_advisory_xact_lock(hashtext('fairlead migrations'), hashtext('${SCHEMA}'));
  DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '${SCHEMA}') THEN CREATE SCHEMA ${SCHEMA}; END IF;
    CREATE TABLE IF NOT EXISTS ${MIGRATIONS_TABLE} (format int PRIMARY KEY, applied_at timestamptz DEFAULT now());
    ${MIGRATIONS.map(
      (migration, index) => `
      IF NOT EXISTS (SELECT FROM ${MIGRATIONS_TABLE} WHERE format > ${index}) THEN
        ${migration}
        INSERT INTO ${MIGRATIONS_TABLE} (format) VALUES (${index + 1});
      END IF;`,
    ).join("")}
  END $$`;
