CREATE TABLE "platform"."api_keys" (
	"id" bigint PRIMARY KEY NOT NULL,
	"user_id" bigint NOT NULL,
	"name" text NOT NULL,
	"hash" text NOT NULL,
	"rules" json NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "api_keys_hash" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "platform"."users" (
	"id" bigint PRIMARY KEY NOT NULL,
	"handle" text NOT NULL
);
--> statement-breakpoint
CREATE INDEX "api_keys_of_user" ON "platform"."api_keys" USING btree ("user_id","id");--> statement-breakpoint
CREATE UNIQUE INDEX "users_handle" ON "platform"."users" USING btree (lower("handle"));