-- A waiver now holds its problem's message, so no fingerprint is followed back to an earlier one. Both tables were worked
-- out from `evidence`, which stays whole.
DROP TABLE former_fingerprints;
DROP TABLE renames;
