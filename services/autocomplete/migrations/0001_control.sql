INSERT INTO autocomplete.control DEFAULT VALUES;
--> statement-breakpoint

-- Every build reads every part. Compressing them would cost each build and each import more than it saves.
ALTER TABLE autocomplete.parts
  ALTER keys SET STORAGE EXTERNAL, ALTER texts SET STORAGE EXTERNAL, ALTER counts SET STORAGE EXTERNAL;
