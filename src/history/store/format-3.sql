-- A waiver now holds its problem's message, so no fingerprint is followed back to an earlier one. Both tables were worked
-- out from `evidence`, which stays whole.
DROP TABLE former_fingerprints;
DROP TABLE renames;

-- What `backtest` would have advised for an attempt, by one revision of the program and one config.
CREATE TABLE replays (
    repo INTEGER NOT NULL,
    run INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    revision TEXT NOT NULL,
    replay TEXT NOT NULL,
    PRIMARY KEY (repo, run, attempt)
) WITHOUT ROWID;

-- The name of a self-hosted runner.
ALTER TABLE jobs ADD COLUMN machine TEXT;
