-- Format 5. Times are milliseconds since 1970, days are UTC, money is whole micro-USD.

-- A process that runs jobs. It is alive while it holds the lock on its file in `owners/`.
CREATE TABLE IF NOT EXISTS owners (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    spent INTEGER NOT NULL DEFAULT 0,
    budget TEXT                       -- the name of a `--max-usd` that it shares with others
) STRICT;

-- What each shared `--max-usd` has spent. It outlives the owners.
CREATE TABLE budgets (
    name TEXT PRIMARY KEY,
    spent INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT,                      -- null for `run`, whose ids may repeat
    id TEXT NOT NULL,
    capability TEXT NOT NULL,
    sha256 TEXT,                      -- of the content; for an unreadable job, of its JSON or null
    state TEXT NOT NULL CHECK (state IN ('queued', 'running', 'ok', 'failed')),
    owner INTEGER,                    -- while running; for `run`, until it ends
    starts INTEGER NOT NULL DEFAULT 0,
    asked INTEGER NOT NULL DEFAULT 0, -- how many requests that can be billed may have left
    received INTEGER NOT NULL,
    finished INTEGER,
    code TEXT,
    erased INTEGER NOT NULL DEFAULT 0, -- 1 while its texts are being deleted, 2 once they are gone
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    spent INTEGER NOT NULL DEFAULT 0,
    delivery TEXT CHECK (delivery IN ('pending', 'delivered', 'parked')),
    delivery_error TEXT,
    answer BLOB,                      -- the key of a checked answer, while that can be reused
    model TEXT,                       -- the provider's id of the model that gave it
    prompt_bytes INTEGER,
    author TEXT,                      -- what a self-hosted server had loaded under that id
    used INTEGER,                     -- when the answer was last reused; `retention` counts from then
    recognition BLOB,                 -- the key of the document whose pictures OCR has read for it
    question BLOB,                    -- stands for the model, the prompt and the schema, for estimates
    unconfirmed INTEGER NOT NULL DEFAULT 0 -- the part of `spent` that is reservations without a usage
) STRICT;

CREATE UNIQUE INDEX jobs_by_id ON jobs (id, source);
CREATE INDEX jobs_by_source ON jobs (source, received) WHERE source IS NOT NULL;
CREATE INDEX jobs_running ON jobs (owner) WHERE state = 'running';
CREATE INDEX jobs_queued ON jobs (source) WHERE state = 'queued';
CREATE INDEX jobs_pending ON jobs (source) WHERE delivery = 'pending';
CREATE INDEX jobs_parked ON jobs (source) WHERE delivery = 'parked';
CREATE INDEX jobs_kept ON jobs (ifnull(used, finished)) WHERE erased = 0 AND finished IS NOT NULL;
CREATE INDEX jobs_by_answer ON jobs (answer) WHERE answer IS NOT NULL;
CREATE INDEX jobs_by_recognition ON jobs (recognition) WHERE recognition IS NOT NULL;
CREATE INDEX jobs_erasing ON jobs (number) WHERE erased = 1;

-- In pieces of 32 KiB. The kinds: 0 and 1 a source's content as text and as bytes, 2 the whole result
-- line, 3 the detail of a failure, 4 the reply or result that was rejected, 5 the reply that a program
-- got, 6 the texts of its handles, as a JSON object, 7 what OCR has found, as lines of JSON,
-- 8 the replies to its parts.
CREATE TABLE texts (
    key INTEGER PRIMARY KEY,          -- job << 24 | kind << 20 | piece
    spacer BLOB NOT NULL,             -- zeros; `texts.rs` says why
    bytes BLOB NOT NULL
) STRICT;

-- The checked reply to each part of a long document. It is stored at once, and erased with its job.
CREATE TABLE parts (
    job INTEGER NOT NULL,
    piece INTEGER NOT NULL,           -- where its reply starts among the job's texts of kind 8
    pieces INTEGER NOT NULL,
    answer BLOB NOT NULL,             -- these are as in `jobs`
    author TEXT,
    question BLOB NOT NULL,
    finished INTEGER NOT NULL,
    prompt_bytes INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    spent INTEGER NOT NULL,
    PRIMARY KEY (job, piece)
) STRICT, WITHOUT ROWID;

CREATE INDEX parts_by_answer ON parts (answer);

CREATE TABLE handles (
    handle TEXT PRIMARY KEY,
    job INTEGER NOT NULL,
    source TEXT NOT NULL              -- empty for `run`; for another local door, its name in brackets
) STRICT, WITHOUT ROWID;

-- Open reservations only. Settling one moves it into `spend`.
CREATE TABLE reservations (
    number INTEGER PRIMARY KEY,
    job INTEGER NOT NULL,
    owner INTEGER NOT NULL,
    day TEXT NOT NULL,
    source TEXT NOT NULL,             -- empty for `run`
    model TEXT NOT NULL,
    amount INTEGER NOT NULL,
    is_held INTEGER NOT NULL          -- set aside for a document's parts that have not left
) STRICT;

CREATE TABLE spend (
    day TEXT NOT NULL,
    source TEXT NOT NULL,             -- empty for `run`
    model TEXT NOT NULL,
    requests INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    spent INTEGER NOT NULL,
    unconfirmed INTEGER NOT NULL,     -- the part of `spent` that is reservations without a usage
    PRIMARY KEY (day, source, model)
) STRICT, WITHOUT ROWID;

PRAGMA application_id = 0x53434a4c;
PRAGMA user_version = 5;
