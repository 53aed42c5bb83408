-- These rows are rewritten all the time. Room on each page lets that happen without touching an index.
ALTER TABLE chat.conversations SET (fillfactor = 50);
--> statement-breakpoint
ALTER TABLE chat.inboxes SET (fillfactor = 50);
--> statement-breakpoint
ALTER TABLE chat.heartbeats SET (fillfactor = 50);
--> statement-breakpoint
ALTER TABLE chat.members SET (fillfactor = 80);
