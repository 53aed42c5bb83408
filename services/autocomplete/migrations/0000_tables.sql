CREATE SCHEMA "autocomplete";
--> statement-breakpoint
CREATE TABLE "autocomplete"."blocked" (
	"folded" text PRIMARY KEY NOT NULL,
	"text" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "autocomplete"."control" (
	"blocklist" bigint DEFAULT 0 NOT NULL,
	"wanted" bigint DEFAULT 0 NOT NULL,
	"asked_at" timestamp with time zone DEFAULT now() NOT NULL,
	"held_until" timestamp with time zone DEFAULT '-infinity' NOT NULL,
	"failure" text
);
--> statement-breakpoint
CREATE TABLE "autocomplete"."counts" (
	"key" text NOT NULL,
	"day" integer NOT NULL,
	"text" text NOT NULL,
	"users" integer NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	CONSTRAINT "counts_key_day_text_pk" PRIMARY KEY("key","day","text")
);
--> statement-breakpoint
CREATE TABLE "autocomplete"."heaviest" (
	"id" uuid PRIMARY KEY NOT NULL,
	"minute" integer NOT NULL,
	"locale" text NOT NULL,
	"keys" json NOT NULL,
	"expires_at" timestamp with time zone DEFAULT now() + interval '15 minutes' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "autocomplete"."imports" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"position" bigint GENERATED ALWAYS AS IDENTITY (sequence name "autocomplete"."imports_position_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"name" text NOT NULL,
	"locale" text NOT NULL,
	"rows" integer,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp with time zone DEFAULT now() + interval '1 day'
);
--> statement-breakpoint
CREATE TABLE "autocomplete"."parts" (
	"import_id" uuid NOT NULL,
	"number" integer NOT NULL,
	"size" integer NOT NULL,
	"keys" text[] NOT NULL,
	"texts" text[] NOT NULL,
	"counts" double precision[] NOT NULL,
	CONSTRAINT "parts_import_id_number_pk" PRIMARY KEY("import_id","number")
);
--> statement-breakpoint
CREATE TABLE "autocomplete"."replicas" (
	"id" uuid PRIMARY KEY NOT NULL,
	"blocklist" bigint NOT NULL,
	"snapshot" bigint NOT NULL,
	"expires_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "autocomplete"."snapshots" (
	"version" bigint PRIMARY KEY NOT NULL,
	"blob" text NOT NULL,
	"bytes" bigint NOT NULL,
	"sha256" text NOT NULL,
	"phrases" integer NOT NULL,
	"built_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "autocomplete"."votes" (
	"key" text NOT NULL,
	"voter" text NOT NULL,
	"text" text NOT NULL,
	"minute" integer NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	CONSTRAINT "votes_key_voter_pk" PRIMARY KEY("key","voter")
);
--> statement-breakpoint
ALTER TABLE "autocomplete"."parts" ADD CONSTRAINT "parts_import_id_imports_id_fk" FOREIGN KEY ("import_id") REFERENCES "autocomplete"."imports"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "counts_expiry" ON "autocomplete"."counts" USING btree ("expires_at");--> statement-breakpoint
CREATE INDEX "votes_recent" ON "autocomplete"."votes" USING btree ("key","minute");--> statement-breakpoint
CREATE INDEX "votes_expiry" ON "autocomplete"."votes" USING btree ("expires_at");