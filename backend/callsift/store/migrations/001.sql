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
    folded_name TEXT NOT NULL UNIQUE,
    taxon       TEXT,
    taxon_group TEXT,
    instructions TEXT,
    removed     INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE examples (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    target      INTEGER NOT NULL REFERENCES targets,
    name        TEXT NOT NULL,
    removed     INTEGER NOT NULL DEFAULT 0,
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
    examples     TEXT NOT NULL,             -- JSON: their ids
    left_out     TEXT NOT NULL,             -- JSON: the annotators who did not count
    PRIMARY KEY (target, number)
);

CREATE TABLE campaigns (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT NOT NULL UNIQUE COLLATE NOCASE,
    plan       TEXT NOT NULL,
    brief      TEXT NOT NULL,               -- JSON: the plan's options
    annotators INTEGER NOT NULL DEFAULT 1,  -- asked about this share of the tasks
    share      REAL NOT NULL DEFAULT 1,
    closed     INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE campaign_targets (
    campaign INTEGER NOT NULL REFERENCES campaigns,
    target   INTEGER NOT NULL REFERENCES targets,
    PRIMARY KEY (campaign, target)
);

-- The list of a plan that freezes one, in the order of asking.
CREATE TABLE questions (
    campaign   INTEGER NOT NULL REFERENCES campaigns,
    target     INTEGER NOT NULL REFERENCES targets,
    recording  INTEGER NOT NULL REFERENCES recordings,
    start_us   INTEGER NOT NULL,
    end_us     INTEGER NOT NULL,
    example    INTEGER NOT NULL REFERENCES examples,
    round      INTEGER NOT NULL,
    confidence REAL NOT NULL,
    merit      REAL NOT NULL,               -- by the frozen scorer; higher is better
    grouping   INTEGER NOT NULL             -- its group, or in an audit its stratum
);
CREATE INDEX questions_by_campaign ON questions (campaign, target);

-- An audit's design. Stratum -1 is the segments that already had labels.
CREATE TABLE strata (
    campaign    INTEGER NOT NULL REFERENCES campaigns,
    target      INTEGER NOT NULL REFERENCES targets,
    number      INTEGER NOT NULL,
    lowest      REAL NOT NULL,              -- merit
    segments    INTEGER NOT NULL,
    probability REAL NOT NULL,              -- of each being drawn
    PRIMARY KEY (campaign, target, number)
);

-- A campaign outlives its Label Studio project, and may have one on each of several servers.
CREATE TABLE projects (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    campaign  INTEGER NOT NULL REFERENCES campaigns,
    studio_id INTEGER NOT NULL,
    created   TEXT NOT NULL,
    server    TEXT,
    current   INTEGER NOT NULL DEFAULT 1
);

-- A row is written before its task is created, and its key goes in the task's data.
CREATE TABLE tasks (
    key        TEXT PRIMARY KEY,
    project    INTEGER NOT NULL REFERENCES projects,
    target     INTEGER NOT NULL REFERENCES targets,
    recording  INTEGER NOT NULL REFERENCES recordings,
    start_us   INTEGER NOT NULL,
    end_us     INTEGER NOT NULL,
    example    INTEGER NOT NULL REFERENCES examples,
    round      INTEGER NOT NULL,
    confidence REAL NOT NULL,
    opinions   INTEGER NOT NULL,            -- how many annotators are asked
    studio_id  INTEGER,
    opened     INTEGER NOT NULL DEFAULT 0,
    answers    INTEGER NOT NULL DEFAULT 0,  -- its standing verdicts, skips and all
    deleted    INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX tasks_by_segment ON tasks (target, recording, start_us);
CREATE INDEX tasks_by_project ON tasks (project, answers);

CREATE TABLE annotators_left_out (name TEXT PRIMARY KEY);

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
    note          TEXT,
    overrides     INTEGER NOT NULL DEFAULT 0, -- given in a review
    campaign      INTEGER REFERENCES campaigns,
    task          TEXT REFERENCES tasks,
    studio_task   INTEGER,
    annotation    INTEGER,
    source        TEXT                      -- the file that it was imported from
);
CREATE INDEX verdicts_by_segment ON verdicts (target, recording, start_us);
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
