CREATE TABLE "platform"."outbox" (
	"service" text NOT NULL,
	"position" bigint GENERATED ALWAYS AS IDENTITY (sequence name "platform"."outbox_position_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"topic" text NOT NULL,
	"key" text NOT NULL,
	"value" text NOT NULL,
	CONSTRAINT "outbox_service_position_pk" PRIMARY KEY("service","position"),
	CONSTRAINT "outbox_event_size" CHECK (octet_length(key) + octet_length(value) <= 900000)
);
--> statement-breakpoint

-- Every row is deleted moments after it is written. Vacuum by count, and never wait for a lock to shrink the file.
ALTER TABLE platform.outbox SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, vacuum_truncate = false);
