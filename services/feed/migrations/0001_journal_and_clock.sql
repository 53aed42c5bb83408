SELECT platform.journal_changes('feed.posts', 'id');
--> statement-breakpoint

SELECT platform.journal_changes('feed.people', 'id');
--> statement-breakpoint

-- Every write updates its users' rows. Room on each page lets that happen without touching the index.
ALTER TABLE feed.people SET (fillfactor = 70);
--> statement-breakpoint

-- Rows here last for moments, and every read looks at them.
ALTER TABLE feed.pending SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, vacuum_truncate = false);
--> statement-breakpoint

INSERT INTO feed.clock DEFAULT VALUES;
