-- A label that the recogniser disputes is asked about again, and each hearing is its own opinion.
ALTER TABLE tasks ADD COLUMN hearing INTEGER NOT NULL DEFAULT 1;
ALTER TABLE verdicts ADD COLUMN hearing INTEGER NOT NULL DEFAULT 1;

-- Whether there were enough labels to place the round's threshold. Format 1 never placed one.
ALTER TABLE rounds ADD COLUMN is_threshold_placed INTEGER NOT NULL DEFAULT 0;

-- How much a target's table of detections changed over a campaign's latest verdicts.
CREATE TABLE table_changes (
    campaign     INTEGER NOT NULL REFERENCES campaigns,
    target       INTEGER NOT NULL REFERENCES targets,
    round        INTEGER NOT NULL,          -- The round and the verdict at which it was measured.
    last_verdict INTEGER NOT NULL,
    detections   INTEGER NOT NULL,
    share        REAL NOT NULL,             -- Over the last 25 verdicts.
    long_window  INTEGER NOT NULL,          -- The verdicts for which it must be steady to settle.
    long_share   REAL NOT NULL,             -- Over those.
    is_settled   INTEGER NOT NULL,
    PRIMARY KEY (campaign, target)
);
