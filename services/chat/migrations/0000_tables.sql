CREATE SCHEMA "chat";
--> statement-breakpoint
CREATE TABLE "chat"."conversations" (
	"id" bigint PRIMARY KEY NOT NULL,
	"title" text,
	"owner_id" bigint,
	"pair" bigint[],
	"large" boolean DEFAULT false NOT NULL,
	"size" integer DEFAULT 0 NOT NULL,
	"version" integer DEFAULT 0 NOT NULL,
	"seq" integer DEFAULT 0 NOT NULL,
	"announced" integer DEFAULT 0 NOT NULL,
	"active_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "chat"."entries" (
	"conversation_id" bigint NOT NULL,
	"user_id" bigint NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"version" integer NOT NULL,
	"seq" integer,
	"type" text NOT NULL,
	"client_id" text,
	"text" text,
	"edited" text,
	"folded" text,
	"members" json,
	CONSTRAINT "entries_conversation_id_version_pk" PRIMARY KEY("conversation_id","version")
);
--> statement-breakpoint
CREATE TABLE "chat"."heartbeats" (
	"user_id" bigint NOT NULL,
	"device_id" bigint NOT NULL,
	"seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"online_until" timestamp (3) with time zone NOT NULL,
	"expires_at" timestamp (3) with time zone DEFAULT now() + interval '30 days' NOT NULL,
	CONSTRAINT "heartbeats_user_id_device_id_pk" PRIMARY KEY("user_id","device_id")
);
--> statement-breakpoint
CREATE TABLE "chat"."inboxes" (
	"user_id" bigint PRIMARY KEY NOT NULL,
	"position" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "chat"."members" (
	"conversation_id" bigint NOT NULL,
	"user_id" bigint NOT NULL,
	"delivered" integer NOT NULL,
	"read" integer NOT NULL,
	CONSTRAINT "members_conversation_id_user_id_pk" PRIMARY KEY("conversation_id","user_id")
);
--> statement-breakpoint
CREATE TABLE "chat"."pointers" (
	"user_id" bigint NOT NULL,
	"position" bigint NOT NULL,
	"conversation_id" bigint NOT NULL,
	"expires_at" timestamp (3) with time zone DEFAULT now() + interval '30 days' NOT NULL,
	"version" integer NOT NULL,
	"count" integer NOT NULL,
	"follow" boolean NOT NULL,
	"receipt" json,
	CONSTRAINT "pointers_user_id_position_pk" PRIMARY KEY("user_id","position")
);
--> statement-breakpoint
CREATE UNIQUE INDEX "conversations_of_pair" ON "chat"."conversations" USING btree ("pair") WHERE pair is not null;--> statement-breakpoint
CREATE INDEX "large_conversations" ON "chat"."conversations" USING btree ("id") WHERE large;--> statement-breakpoint
CREATE INDEX "entries_of_message" ON "chat"."entries" USING btree ("conversation_id","seq");--> statement-breakpoint
CREATE UNIQUE INDEX "entries_of_client" ON "chat"."entries" USING btree ("conversation_id","user_id","client_id","type");--> statement-breakpoint
CREATE INDEX "conversations_of_user" ON "chat"."members" USING btree ("user_id","conversation_id");--> statement-breakpoint
CREATE INDEX "pointers_by_age" ON "chat"."pointers" USING brin ("expires_at") WITH (autosummarize=true);