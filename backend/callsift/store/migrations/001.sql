-- Times that end in _us are microseconds of the original audio. Vectors are little-endian.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE sites (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    latitude    REAL,
    longitude   REAL,
    timezone    TEXT,
    region      TEXT,
    clock       TEXT                        -- what its new recordings inherit
);

-- How the files in a folder were given their sites, so that later ones are given them alike.
CREATE TABLE site_rules (
    folder  TEXT PRIMARY KEY,
    site    TEXT,
    pattern TEXT
) WITHOUT ROWID;

CREATE TABLE recordings (
    id          INTEGER PRIMARY KEY,
    fingerprint TEXT UNIQUE,                -- SHA-256 of the file
    path        TEXT NOT NULL,
    site        INTEGER NOT NULL REFERENCES sites,
    start       TEXT,                       -- ISO 8601 as found, with an offset only if it had one
    clock       TEXT,                       -- the zone of a start without an offset, if not local
    sample_rate INTEGER,
    duration_us INTEGER NOT NULL DEFAULT 0, -- as far as it has been read
    complete    INTEGER NOT NULL DEFAULT 0,
    covered     TEXT NOT NULL DEFAULT '[]', -- JSON spans of segment numbers that need no more work
    role        TEXT NOT NULL,
    damage      TEXT
);
CREATE INDEX recordings_by_path ON recordings (path);
CREATE INDEX recordings_by_start ON recordings (start);
CREATE INDEX recordings_set_aside ON recordings (id) WHERE role != 'archive';

-- What each path held when last read. Copies of a recording are several files.
CREATE TABLE files (
    path        TEXT PRIMARY KEY,
    size        INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    glimpse     TEXT NOT NULL,              -- a digest of its first and last bytes
    recording   INTEGER NOT NULL REFERENCES recordings
) WITHOUT ROWID;
CREATE INDEX files_by_recording ON files (recording);
CREATE INDEX files_by_glimpse ON files (glimpse);

CREATE TABLE unreadable_files (
    path   TEXT PRIMARY KEY,
    site   TEXT NOT NULL,
    reason TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE shards (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    file     TEXT NOT NULL UNIQUE,
    segments INTEGER NOT NULL,
    unit_sum BLOB NOT NULL                  -- float64: its embeddings at unit length, summed
);

-- Consecutive segments of one recording, in consecutive rows of one shard.
CREATE TABLE runs (
    recording INTEGER NOT NULL REFERENCES recordings,
    number    INTEGER NOT NULL,             -- of the first, which starts at number * step
    end_us    INTEGER NOT NULL,
    shard     INTEGER NOT NULL REFERENCES shards,
    first_row INTEGER NOT NULL,
    segments  INTEGER NOT NULL,
    PRIMARY KEY (recording, number)
) WITHOUT ROWID;
CREATE INDEX runs_by_shard ON runs (shard);

CREATE TABLE targets (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE
);

CREATE TABLE examples (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    target      INTEGER NOT NULL REFERENCES targets,
    source      TEXT NOT NULL,
    start_us    INTEGER NOT NULL,
    sample_rate INTEGER NOT NULL,
    digest      TEXT NOT NULL,              -- SHA-256 of the samples
    embedding   BLOB NOT NULL,              -- float32
    samples     BLOB NOT NULL,              -- float32, so that the source file need not be kept
    UNIQUE (target, digest)
);

CREATE TABLE rounds (
    target       INTEGER NOT NULL REFERENCES targets,
    number       INTEGER NOT NULL,
    weights      BLOB NOT NULL,             -- float32
    bias         REAL NOT NULL,             -- with the archive's mean folded in
    seed         INTEGER NOT NULL,
    last_verdict INTEGER NOT NULL,
    basis        TEXT NOT NULL,
    PRIMARY KEY (target, number)
);

CREATE TABLE campaigns (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    plan            TEXT NOT NULL,
    metric          TEXT NOT NULL,
    project         INTEGER NOT NULL,
    project_created TEXT NOT NULL,
    superseded      INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE campaign_targets (
    campaign INTEGER NOT NULL REFERENCES campaigns,
    target   INTEGER NOT NULL REFERENCES targets,
    PRIMARY KEY (campaign, target)
);

-- A row is written before its task is created, and its key goes in the task's data.
CREATE TABLE tasks (
    key        TEXT PRIMARY KEY,
    campaign   INTEGER NOT NULL REFERENCES campaigns,
    target     INTEGER NOT NULL REFERENCES targets,
    recording  INTEGER NOT NULL REFERENCES recordings,
    start_us   INTEGER NOT NULL,
    end_us     INTEGER NOT NULL,
    example    INTEGER NOT NULL REFERENCES examples,
    round      INTEGER NOT NULL,
    confidence REAL NOT NULL,
    studio_id  INTEGER,
    opened     INTEGER NOT NULL DEFAULT 0,
    deleted    INTEGER NOT NULL DEFAULT 0,
    UNIQUE (campaign, target, recording, start_us)
);

-- A changed or deleted annotation adds a row that supersedes its earlier ones.
CREATE TABLE verdicts (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    target        INTEGER NOT NULL REFERENCES targets,
    recording     INTEGER NOT NULL REFERENCES recordings,
    start_us      INTEGER NOT NULL,
    end_us        INTEGER NOT NULL,
    answer        TEXT NOT NULL,
    annotator     TEXT NOT NULL,
    given_at      TEXT NOT NULL,
    seconds_spent REAL,
    campaign      INTEGER REFERENCES campaigns,
    task          TEXT REFERENCES tasks,
    studio_task   INTEGER,
    annotation    INTEGER,
    source        TEXT                      -- the file that it was imported from
);
CREATE INDEX verdicts_by_target ON verdicts (target);
CREATE INDEX verdicts_by_task ON verdicts (task, annotation);

CREATE TRIGGER verdicts_are_never_changed BEFORE UPDATE ON verdicts
BEGIN SELECT RAISE(ABORT, 'verdicts are append-only'); END;
CREATE TRIGGER verdicts_are_never_deleted BEFORE DELETE ON verdicts
BEGIN SELECT RAISE(ABORT, 'verdicts are append-only'); END;

CREATE VIEW standing_verdicts AS
SELECT * FROM verdicts AS v
WHERE answer != 'withdrawn' AND NOT EXISTS (
    SELECT 1 FROM verdicts AS later
    WHERE later.task = v.task AND later.annotation = v.annotation AND later.id > v.id
);
