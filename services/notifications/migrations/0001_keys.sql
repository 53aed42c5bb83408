-- Inboxes are rewritten all the time. Room on each page lets that happen without touching the index.
ALTER TABLE notifications.inboxes SET (fillfactor = 70);
--> statement-breakpoint

-- A queue is mostly rows that have been replaced. Waiting until a fifth of the whole table is would slow each claim.
ALTER TABLE notifications.deliveries SET (autovacuum_vacuum_scale_factor = 0.02);
--> statement-breakpoint

-- gen_random_uuid() is the one source of strong random bytes that needs no extension.
INSERT INTO notifications.keys (vapid, links)
VALUES (sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())), sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())));
