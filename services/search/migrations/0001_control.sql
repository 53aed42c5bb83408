INSERT INTO search.control DEFAULT VALUES;
--> statement-breakpoint
INSERT INTO search.chores (name, due_at) VALUES ('add', now()), ('merge', now());
--> statement-breakpoint

-- Every result, and every merge, reads a document's text. Compressing it would cost each more than it saves.
ALTER TABLE search.documents ALTER text SET STORAGE EXTERNAL;
