-- Paths sort by their bytes, whatever the database's locale, so that what is below a folder is one range.
ALTER TABLE drive.versions ALTER COLUMN path TYPE text COLLATE "C";
--> statement-breakpoint

-- Hashes do not compress, and part of a list that is not compressed can be read without the rest.
ALTER TABLE drive.versions ALTER COLUMN blocks SET STORAGE EXTERNAL;
--> statement-breakpoint

-- These rows are rewritten all the time. Room on each page lets that happen without touching an index.
ALTER TABLE drive.namespaces SET (fillfactor = 50);
